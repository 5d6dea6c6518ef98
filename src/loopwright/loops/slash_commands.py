"""A prompt such as `/review-pr 1234`, as the text of the repository's skill or command of that name."""

import re
import shlex

from loopwright.agents.skills import SKILL_FOLDERS, Skill
from loopwright.errors import LoopError
from loopwright.models.loops import MAX_PROMPT_CHARACTERS
from loopwright.models.validation import closest
from loopwright.text.decoding import text_of
from loopwright.workspace.git import Git

_COMMANDS = ".claude/commands/"
_CALL = re.compile(r"(?s)/(\w[\w:.-]*)(?:\s+(.*))?")
_FRONT_MATTER = re.compile(r"(?s)\A\s*---[ \t]*\n(?:.*?\n)??---[ \t]*(?:\n|\Z)")
_PLACEHOLDER = re.compile(r"\$ARGUMENTS\[(\d{1,2})\]|\$(\d)(?![\w]|[.,]\d)|\$ARGUMENTS\b")
_NOT_RUN = "A command that is written as !`command` has not been run. Run it yourself if you can."
_NAMES_SHOWN = 10


def expanded(git: Git, commit: str, prompt: str) -> str:
    """The prompt itself, unless it starts with `/name`."""
    if not (call := _CALL.fullmatch(prompt.strip())):
        return prompt
    name, arguments = call[1], call[2] or ""
    path = _path_of(git, commit, name)
    body = _FRONT_MATTER.sub("", text_of(git.read(commit, path) or b"", path)).strip()
    if not body:
        raise LoopError(f"{path}, which `/{name}` runs, has no instructions.", "Write them, and commit it.")
    text = _with_arguments(body, arguments) if len(body) <= MAX_PROMPT_CHARACTERS else None
    if text is None:
        raise LoopError(
            f"{path} is longer than {MAX_PROMPT_CHARACTERS:,} characters, counting the arguments.",
            "Move some of it to a file that it refers to.",
        )
    source = f"These instructions are from {path}. The files that they name may be in that folder."
    return f"{source} {_NOT_RUN}\n\n{text}" if "!`" in body else f"{source}\n\n{text}"


def _with_arguments(body: str, arguments: str) -> str | None:
    """The text with its placeholders filled in, or None if that is too long."""
    try:
        words = shlex.split(arguments)
    except ValueError:
        # A lone apostrophe is prose.
        words = arguments.split()

    def value(placeholder: re.Match[str]) -> str:
        if not (position := placeholder[1] or placeholder[2]):
            return arguments
        return words[int(position)] if int(position) < len(words) else placeholder[0]

    used = list(_PLACEHOLDER.finditer(body))
    if len(body) + sum(len(value(each)) - len(each[0]) for each in used) > MAX_PROMPT_CHARACTERS:
        return None
    text = _PLACEHOLDER.sub(value, body)
    gets_every_word = any(each[0] == "$ARGUMENTS" for each in used)
    return text if gets_every_word or not arguments else f"{text}\n\nARGUMENTS: {arguments}"


def _path_of(git: Git, commit: str, name: str) -> str:
    paths = _callable_files(git, commit)
    if name in paths:
        return paths[name]
    for path in (path for path in paths.values() if path.endswith("/SKILL.md")):
        text = (git.read(commit, path) or b"").decode("utf-8-sig", errors="replace")
        if Skill(path, text).stated("name") == name:
            return path
    if meant := closest(name, list(paths)):
        fix = f"Did you mean `/{meant}`?"
    elif paths:
        fix = (
            f"Name one that is there, such as {', '.join(f'/{each}' for each in list(paths)[:_NAMES_SHOWN])}."
        )
    else:
        fix = f"Commit it as the plain file .claude/skills/{name}/SKILL.md or {_COMMANDS}{name}.md."
    raise LoopError(f"The default branch has no skill or command `/{name}`.", fix)


def _callable_files(git: Git, commit: str) -> dict[str, str]:
    """By name. A symbolic link is left out, because it may lead to a file that a patch can change."""
    rows = git.fields("ls-tree", "-r", "-z", commit, "--", _COMMANDS, *SKILL_FOLDERS)
    plain = [row.partition("\t")[2] for row in rows if row.startswith("100")]
    found: dict[str, str] = {}
    for folder in (SKILL_FOLDERS[0], _COMMANDS, *SKILL_FOLDERS[1:]):
        ending = ".md" if folder == _COMMANDS else "/SKILL.md"
        inside = [path for path in plain if path.startswith(folder) and path.endswith(ending)]
        for path in sorted(inside, key=lambda path: path.count("/")):
            parts = path.removesuffix(ending).removeprefix(folder).split("/")
            found.setdefault(parts[-1], path)
            found.setdefault(":".join(parts), path)
    return found
