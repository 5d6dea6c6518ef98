"""One MCP server, through the official SDK. Each request connects anew, so nothing goes stale."""

import json
import logging
import threading
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import anyio
import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, EmbeddedResource, TextContent, TextResourceContents
from mcp.types import Tool as RemoteTool

from loopwright.errors import Cancelled, LoopError
from loopwright.models.connectors import Connector
from loopwright.models.values import duration
from loopwright.text.console import cut, printable
from loopwright.text.secrets import Secrets

T = TypeVar("T")

# The SDK would log what a server sent, unredacted, to the job's log.
for _logger in map(logging.getLogger, ("mcp.client", "mcp.shared", "client")):
    _logger.addHandler(logging.NullHandler())
    _logger.propagate = False


@dataclass(frozen=True)
class Endpoint:
    name: str
    connector: Connector
    headers: Mapping[str, str] = field(repr=False)
    secrets: Secrets
    stop: threading.Event

    def cleaned(self, text: str) -> str:
        """A server can echo its token, as in an error. It is removed before anything could cut it in two."""
        return self.secrets.redact(printable(text))

    def tools(self) -> dict[str, RemoteTool]:
        async def every_page(client: Client) -> dict[str, RemoteTool]:
            pages = [await client.list_tools()]
            while cursor := pages[-1].next_cursor:
                pages.append(await client.list_tools(cursor=cursor))
            return {tool.name: tool for page in pages for tool in page.tools}

        return self._ask(every_page, float("inf"))

    def call(self, tool: str, arguments: Mapping[str, object], seconds: float) -> tuple[str, bool]:
        """The result as text, and whether it is an error."""
        result = self._ask(lambda client: client.call_tool(tool, dict(arguments)), seconds)
        return self.cleaned(_as_text(result)), result.is_error

    def _ask(self, request: Callable[[Client], Awaitable[T]], seconds: float) -> T:
        seconds = min(seconds, duration(self.connector.timeout).total_seconds())
        statuses: list[int] = []
        try:
            answers = anyio.run(self._until_stopped, request, seconds, statuses)
        except Exception as error:
            why = f"HTTP {statuses[-1]}" if statuses and statuses[-1] >= 400 else _innermost(error)
        else:
            if answers:
                return answers[0]
            why = f"no answer in {seconds:.0f} s"
        if self.stop.is_set():
            raise Cancelled
        raise LoopError(
            f"The connector {self.name} failed: {cut(self.cleaned(why), 500)}.",
            f"Check `url` and `secret` under `connectors.{self.name}` in loop.yaml, and the server.",
        )

    async def _until_stopped(
        self, request: Callable[[Client], Awaitable[T]], seconds: float, statuses: list[int]
    ) -> list[T]:
        """The answer, or none if time runs out or the job is stopped."""
        answers: list[T] = []

        async def note_status(response: httpx2.Response) -> None:
            # The SDK's errors do not tell a refused token from a wrong address.
            if response.request.method == "POST":
                statuses.append(response.status_code)

        async def ask() -> None:
            hooks = {"response": [note_status]}
            async with httpx2.AsyncClient(headers=self.headers, timeout=None, event_hooks=hooks) as http:
                transport = streamable_http_client(self.connector.url, http_client=http)
                # With no callbacks, a server can ask for no model call, file or input.
                async with Client(transport, validate_tool_results=False) as client:
                    answers.append(await request(client))
            group.cancel_scope.cancel()

        with anyio.move_on_after(seconds):
            async with anyio.create_task_group() as group:
                group.start_soon(ask)
                while not self.stop.is_set():
                    await anyio.sleep(0.1)
                group.cancel_scope.cancel()
        return answers


def _innermost(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error).rstrip(".") or type(error).__name__


def _as_text(result: CallToolResult) -> str:
    parts = []
    for block in result.content:
        if isinstance(block, TextContent):
            parts.append(block.text)
        elif isinstance(block, EmbeddedResource) and isinstance(block.resource, TextResourceContents):
            parts.append(block.resource.text)
        else:
            parts.append(f"[Left out: content of the type {block.type}.]")
    if not parts and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(parts)
