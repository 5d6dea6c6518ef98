"""The first loop.yaml."""

import sys
from collections.abc import Mapping, Sequence
from itertools import groupby
from textwrap import indent
from typing import Any

import yaml

from loopwright.ecosystems.project import Sourced
from loopwright.models.base import StrictModel
from loopwright.scaffold.adopt import Adoption
from loopwright.scaffold.suggestions import Suggested
from loopwright.text.console import printable


def config_text(
    adoption: Adoption, suggested: Suggested, repo: str | None = None, is_local: bool = False
) -> str:
    at_l2 = (
        "makes a branch for each task" if is_local else "opens pull requests, and needs loopwright-loop.yml"
    )
    sections = [
        "version: 1\n",
        _section("repo", repo, "Commands at the terminal act on this repository on GitHub.") if repo else "",
        _suggestions("toolchains", suggested.toolchains, "Versions. One that is not installed is downloaded.")
        if suggested.toolchains
        else "",
        _suggestions(
            "setup",
            suggested.setup,
            "Prepares a fresh checkout, with the network. Only it and $HOME are writable.",
        ),
        _suggestions("services", suggested.services, "Servers, on a loopback that only the task reaches.")
        if suggested.services
        else "",
        _suggestions(
            "verify", suggested.verify, "Must pass, with no network. {junit} is a file for per-test results."
        ),
        _suggestions("env", suggested.env, "For every command. $PATH, $HOME and $PWD are expanded.")
        if suggested.env
        else "",
        _section(
            "budget",
            adoption.budget.model_dump(exclude_none=True),
            "Caps for the whole repository, in US dollars.",
        ),
        f"# The token limits of loop-budget.md are given in dollars, at\n# {adoption.price}.\n"
        if adoption.price
        else "",
        _section("loops", adoption.loops, f"L1 reports. L2 also {at_l2}."),
    ]
    return "\n".join(filter(None, sections))


class _PrettierDumper(yaml.SafeDumper):
    """Indents and quotes as Prettier does by default, since many projects' CI checks every file with it."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def write_single_quoted(self, text: str, split: bool = True) -> None:
        if '"' in text or "\\" in text:
            super().write_single_quoted(text, split)
        else:
            self.write_double_quoted(text, split)


def _dumped(value: object) -> str:
    return yaml.dump(value, Dumper=_PrettierDumper, sort_keys=False, width=sys.maxsize)


def _section(key: str, value: object, comment: str) -> str:
    return f"# {comment}\n{_dumped({key: value})}"


def _suggestions(key: str, values: Sequence[Sourced[Any]] | Mapping[str, Sourced[str]], comment: str) -> str:
    """A section that names the file which each run of entries came from."""
    if isinstance(values, Mapping):
        entries: list[Sourced[object]] = [
            Sourced({name: each.value}, each.source) for name, each in values.items()
        ]
    else:
        entries = [Sourced([_plain(each.value)], each.source) for each in values]
    text = ""
    for source, run in groupby(sorted(entries, key=lambda each: bool(each.source)), lambda each: each.source):
        # A file's name may hold a line break.
        text += f"# From {' '.join(printable(source).split())}\n" if source else ""
        text += "".join(_dumped(each.value) for each in run)
    return f"# {comment}\n{key}:\n{indent(text, '  ')}" if text else _section(key, [], comment)


def _plain(value: object) -> object:
    """An entry without its defaults, and as one string if only its command is left."""
    if not isinstance(value, StrictModel):
        return value
    settings = value.model_dump(exclude_defaults=True)
    return settings if settings.keys() - {"run"} else settings["run"]
