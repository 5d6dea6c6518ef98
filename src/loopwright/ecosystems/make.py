"""A Makefile: the commands behind its targets, and its `test` or `check` where nothing else is known."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from loopwright.ecosystems.base import Ecosystem
from loopwright.ecosystems.commands import Command, commands_in, plain, without
from loopwright.ecosystems.project import Project, Suggestion, step_of
from loopwright.ecosystems.regions import Region, with_regions_of

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_MOST_TARGETS, _DEEPEST_VARIABLE = 100, 4
_ABOUT_CHECKS = re.compile(r"(?i)test|check|lint|verify|cov|\bci\b")

_MAKE_ENTRY = re.compile(
    r"(?m)^(?:export +)?([^\s#:=?+][^\n:=?+]*)[:?+]*[:=](?:.*\\\n)*.*\n?(?:\t(?:.*\\\n)*.*\n?)*"
)


class Make(Ecosystem):
    is_fallback = True

    def suggest(self, project: Project) -> Suggestion | None:
        steps = [step_of(command, command.text) for command in self.usual_commands(project)]
        return Suggestion("make", [], steps) if steps else None

    def usual_commands(self, project: Project) -> list[Command]:
        name = _makefile(project, ".")
        rules, _ = _read(project.text(name))
        return [Command(("make", target), name, name) for target in ("test", "check") if target in rules][:1]

    def expand(self, project: Project, command: Command) -> list[Command] | None:
        if not command.matches("make"):
            return None
        folder = command.path(shlex.quote("".join(command.values_of("-C")) or "."))
        if not (name := _makefile(project, folder)):
            return None
        rules, variables = _read(project.text(name))
        words = list(map(plain, without(command.words[1:], "-.*", "-C")))
        variables |= {word.partition("=")[0]: word.partition("=")[2] for word in words if "=" in word}
        targets = [word for word in words if "=" not in word] or list(rules)[:1]
        caller = replace(command, source=name, cwd=folder)
        # Each line of a recipe has a shell of its own.
        lines = (_filled(line, variables) for line in _recipes(rules, targets, set()))
        return [each for line in lines for each in commands_in(line, caller)]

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


def _makefile(project: Project, folder: str) -> str:
    return next(filter(project.has, (posixpath.normpath(f"{folder}/{name}") for name in _MAKEFILES)), "")


def _read(text: str) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Each target's prerequisites and then the lines of its recipe, and each variable's first value."""
    rules: dict[str, list[str]] = {}
    variables: dict[str, str] = {"MAKE": "make"}
    for entry in _MAKE_ENTRY.finditer(text):
        first, *recipe = entry[0].replace("\\\n", " ").splitlines()
        if assignment := re.match(r"(?:export +)?(\w+)\s*[:?+]*=\s*([^#]*)", first):
            variables.setdefault(assignment[1], assignment[2].strip())
        else:
            for target in (name for name in entry[1].split() if not name.startswith(".")):
                rules[target] = [first.partition(":")[2].partition("#")[0], *recipe]
    return rules, variables


def _recipes(rules: Mapping[str, list[str]], targets: Iterable[str], seen: set[str]) -> Iterator[str]:
    for target in targets:
        if target in rules and target not in seen and len(seen) < _MOST_TARGETS:
            seen.add(target)
            prerequisites, *lines = rules[target]
            yield from _recipes(rules, prerequisites.split(), seen)
            # A leading `-` has make ignore the line's failure.
            yield from (line.lstrip("\t @+") for line in lines if not re.match(r"[\s@]*-", line))


def _filled(line: str, variables: Mapping[str, str]) -> str:
    for _ in range(_DEEPEST_VARIABLE):
        line = re.sub(r"(?<!\$)\$[({](\w+)[)}]", lambda found: variables.get(found[1], found[0]), line[:9999])
    return line.replace("$$", "$")
