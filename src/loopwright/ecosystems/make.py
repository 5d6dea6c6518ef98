"""A Makefile with a `test` or `check` target."""

import re

from loopwright.ecosystems.base import Ecosystem
from loopwright.ecosystems.project import Project, Suggestion
from loopwright.ecosystems.regions import Region, with_regions_of

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_ABOUT_CHECKS = re.compile(r"(?i)test|check|lint|verify|cov|\bci\b")

_MAKE_ENTRY = re.compile(
    r"(?m)^(?:export +)?([^\s#:=?+][^\n:=?+]*)[:?+]*[:=](?:.*\\\n)*.*\n?(?:\t(?:.*\\\n)*.*\n?)*"
)


class Make(Ecosystem):
    is_fallback = True

    def suggest(self, project: Project) -> Suggestion | None:
        text = "\n".join(map(project.text, _MAKEFILES))
        target = next(
            (name for name in ("test", "check") if re.search(rf"(?m)^{name} *:(?!:?=)", text)), None
        )
        return Suggestion("make", [], [f"make {target}"]) if target else None

    def with_checks_of(self, name: str, text: str | None, donor: str | None, commands: str) -> str | None:
        if name not in _MAKEFILES:
            return None
        return with_regions_of(text, donor, lambda version: _check_rules(version, set(commands.split())))


def _check_rules(text: str, called: set[str]) -> list[Region]:
    """The rules and variables that are named for a check, or that `verify` calls."""
    return [
        Region(entry[1].strip(), *entry.span())
        for entry in _MAKE_ENTRY.finditer(text)
        if _ABOUT_CHECKS.search(entry[1]) or called.intersection(entry[1].split())
    ]
