"""The registries that packages come from without anyone's consent, and the files that name others."""

import re

from loopwright.ecosystems.dependencies.declared import Declared, FileFormat

USUAL = frozenset(
    {
        "https://registry.npmjs.org",
        "https://registry.yarnpkg.com",
        "https://pypi.org/simple",
        "https://files.pythonhosted.org",
        "registry+https://github.com/rust-lang/crates.io-index",
        "sparse+https://index.crates.io",
    }
)
"""What lock files write for each toolchain's default registry."""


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
