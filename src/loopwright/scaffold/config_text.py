"""The first loop.yaml."""

import sys
from collections.abc import Sequence

import yaml

from loopwright.ecosystems.project import Suggestion
from loopwright.scaffold.adopt import Adoption


def config_text(adoption: Adoption, suggestions: Sequence[Suggestion], repo: str | None = None) -> str:
    setup = [command for found in suggestions for command in found.setup]
    verify = [step for found in suggestions for step in found.verify]
    env = {name: value for found in suggestions for name, value in found.env.items()}
    sections = [
        "version: 1\n",
        _section("repo", repo, "Commands at the terminal act on this repository on GitHub.") if repo else "",
        _section(
            "setup", setup, "Prepares a fresh checkout, with the network. Only it and $HOME are writable."
        ),
        _section("verify", verify, "Must pass, with no network. {junit} is a file for per-test results."),
        _section("env", env, "For every command. $PATH, $HOME and $PWD are expanded.") if env else "",
        _section(
            "budget",
            adoption.budget.model_dump(exclude_none=True),
            "Caps for the whole repository, in US dollars.",
        ),
        f"# The token limits of loop-budget.md are given in dollars, at\n# {adoption.price}.\n"
        if adoption.price
        else "",
        _section(
            "loops", adoption.loops, "L1 reports. L2 also opens pull requests, and needs loopwright-loop.yml."
        ),
    ]
    return "\n".join(filter(None, sections))


class _IndentingDumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _section(key: str, value: object, comment: str) -> str:
    text = yaml.dump({key: value}, Dumper=_IndentingDumper, sort_keys=False, width=sys.maxsize)
    return f"# {comment}\n{text}"
