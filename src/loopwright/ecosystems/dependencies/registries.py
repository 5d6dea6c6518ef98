"""The settings files that name registries."""

import re

from loopwright.ecosystems.dependencies.declared import Declared, FileFormat


def addresses_in(text: str) -> set[str]:
    return {address.rstrip("/") for address in re.findall(r"""[\w+]+://[^\s"',\]}]+""", text)}


def _read(text: str) -> Declared:
    return Declared(sources=addresses_in(re.sub(r"(?m)^\s*[#;].*", "", text)))


FORMATS = (
    FileFormat(
        ("**/{.npmrc,.yarnrc,.yarnrc.yml,bunfig.toml,pip.conf,uv.toml}", "**/.cargo/config{,.toml}"),
        _read,
        is_settings=True,
    ),
)
