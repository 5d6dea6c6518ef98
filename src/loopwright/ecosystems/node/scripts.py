"""A package's scripts, and the packages of a workspace."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from loopwright.ecosystems.commands import Command, commands_in, plain, without
from loopwright.ecosystems.project import Project, table, texts
from loopwright.models.yaml_text import parse_yaml
from loopwright.policy.globs import exactly

MANAGERS = "(?:npm|pnpm|yarn|bun)"
_CALL = re.compile(
    rf"(?:{MANAGERS}(?: -s| --silent)?(?: run(?:-script)?(?: -s| --silent| --if-present)*)?|node --run)"
    r" ([\w:.-]+)(?: |$)"
)
_EXECUTES = re.compile(r"(?:npx|bunx|(?:npm|pnpm|yarn) exec)(?: --?[\w-]*)* ")
_DEEPEST = 8


def manifest_in(folder: str) -> str:
    return posixpath.normpath(f"{folder}/package.json")


def scripts_in(project: Project, folder: str) -> dict[str, str]:
    return {name: str(text) for name, text in table(project.data(manifest_in(folder)), "scripts").items()}


def script_called(project: Project, command: Command) -> str | None:
    found = _CALL.match(command.text)
    is_own = found and not re.search(r" (?:-w|-r|--workspaces?|--filter|--recursive)\b", command.text)
    return found[1] if found and is_own and found[1] in scripts_in(project, command.cwd) else None


def flattened(project: Project, command: Command, depth: int = 0) -> list[Command]:
    """The programs that a command runs in the end, through any scripts, in order."""
    scripts = scripts_in(project, command.cwd)
    if depth > _DEEPEST:
        return [command]
    if name := script_called(project, command):
        caller = replace(command, source=manifest_in(command.cwd))
        before, own, after = (
            commands_in(scripts.get(f"{when}{name}", ""), caller) for when in ("pre", "", "post")
        )
        options, given = _options_and_arguments(command, name)
        own[-1:] = [last.with_words(*last.words, *given) for last in own[-1:]]
        inner = own if "--ignore-scripts" in options else [*before, *own, *after]
    elif command.matches("run-[sp]|npm-run-all2?"):
        wanted = map(plain, without(command.words[1:], "-.*"))
        inner = [
            command.with_words("npm", "run", name)
            for each in wanted
            for name in scripts
            if fnmatchcase(name, each)
        ]
    elif prefix := _EXECUTES.match(command.text) or re.match(
        r"(?:yarn|pnpm) (?=(?:vitest|jest|mocha|tsc|eslint)\b)", command.text
    ):
        inner = [command.with_words(*command.words[len(prefix[0].split()) :])]
    else:
        return [command]
    return [leaf for each in inner for leaf in flattened(project, each, depth + 1)]


def _options_and_arguments(command: Command, script: str) -> tuple[list[str], list[str]]:
    """The manager's own options, and the script's arguments. Only npm keeps options before `--`."""
    words = list(command.words[command.words.index(script) + 1 :])
    end = words.index("--") if "--" in words else len(words)
    options = [word for word in words[:end] if command.words[0] == "npm" and word.startswith("-")]
    return options, [*(word for word in words[:end] if word not in options), *words[end + 1 :]]


def members(project: Project) -> dict[str, str]:
    """The folder of each package of the workspace, by the package's name."""
    declared = project.data("package.json").get("workspaces")
    globs = texts(table(declared).get("packages", declared))
    if text := project.text("pnpm-workspace.yaml"):
        globs += texts(table(parse_yaml(text.encode(), "pnpm-workspace.yaml").data).get("packages"))
    is_in, is_out = (
        exactly([manifest_in(each.lstrip("!")) for each in globs if each.startswith("!") == is_negated])
        for is_negated in (False, True)
    )
    manifests = [name for name in project.matching(r".+/package\.json") if is_in(name) and not is_out(name)]
    return {str(project.data(name).get("name", name)): posixpath.dirname(name) for name in manifests}


def needed_members(project: Project, folder: str, known: dict[str, str], seen: set[str]) -> Iterator[str]:
    """The folders of the members that a package depends on, each after those that it needs itself."""
    package = project.data(manifest_in(folder))
    for name in (name for kind in ("dependencies", "devDependencies") for name in table(package, kind)):
        if name in known and known[name] not in seen:
            seen.add(known[name])
            yield from needed_members(project, known[name], known, seen)
            yield known[name]
