"""The MCP servers that agents may use."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, model_validator

from loopwright.models.base import Several, StrictModel, Text
from loopwright.models.values import Duration, SecretName

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def _is_endpoint(url: str) -> str:
    parts = urlsplit(url)
    is_private = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)
    if not is_private or not parts.hostname or parts.port == 0 or not re.fullmatch(r"[!-~]+", url):
        raise ValueError("write the server's https:// address; http:// is only for localhost")
    if "@" in parts.netloc:
        raise ValueError("take the credentials out of the address, and name them in `secret`")
    return url


def _is_tool_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_./-]+", name):
        raise ValueError("give each tool's exact name a line of its own; there are no wildcards")
    return name


def _is_header(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9-]+", name):
        raise ValueError("write only the header's name, such as X-Api-Key")
    return name


class Connector(StrictModel):
    url: Annotated[Text, AfterValidator(_is_endpoint)]
    """The server's address, for MCP's Streamable HTTP transport."""
    tools: Several[Annotated[Text, AfterValidator(_is_tool_name)]]
    """The only tools that can be called."""
    secret: SecretName | None = None
    """The name of the secret that holds its token, which is sent as `Authorization: Bearer`."""
    header: Annotated[Text, AfterValidator(_is_header)] | None = None
    """A header whose whole value the secret is, in place of that."""
    timeout: Duration = "60s"
    """How long one call may take."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.tools:
            raise ValueError("list the tools that agents may call under `tools`")
        if self.header and not self.secret:
            raise ValueError("add `secret`, or remove `header`")
        return self
