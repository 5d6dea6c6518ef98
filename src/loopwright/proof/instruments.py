"""The ways in which a patch can change what measures it: settings, scripts, and comments that silence."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from loopwright.ecosystems import ecosystem_of, is_manifest
from loopwright.models.config import Config
from loopwright.models.gate import Change
from loopwright.models.goals import Goal
from loopwright.policy.globs import exactly
from loopwright.proof.crossed_trees import crossed, is_same_program, text_of, with_texts
from loopwright.proof.file_kinds import is_test_code, is_test_setting, programs_in
from loopwright.workspace.git import Git

_is_a_setting = exactly(
    (
        "**/.{*ignore,*rc,*rc.*,*.json,*.toml,*.yml,*.yaml,editorconfig}",
        "**/{*.ini,*.cfg,*.conf,*.config.*,*.mk,[tj]sconfig*.json,pom.xml,*.gradle,*.gradle.kts}",
        "**/{[Jj]ustfile,Taskfile.*,Rakefile,*baseline*,*suppressions*}",
    )
)
_OPTION_FILE = re.compile(
    r"(?<!\S)(?:-[cfp]|--?[\w-]*(?:config|rc|project|ignore|exclude)[\w-]*)[= ]['\"]?([\w./-]+)"
)
_MODULE = re.compile(r"(?<!\S)-m +([\w.]+)")
_TASK_FILES = {
    "make": "Makefile",
    "just": "justfile",
    **dict.fromkeys(("npm", "pnpm", "yarn"), "package.json"),
}
_MOST_SCRIPTS = 50


def with_old_instruments(
    git: Git, config: Config, goal: Goal, base: str, head: str, changes: Sequence[Change]
) -> str:
    """The patch, under the base's settings, scripts and tools, and with the test files that it deletes."""
    commands = "\n".join(filter(None, [goal.until, goal.measure]))
    scripts, is_source = _files_run_by(git, base, commands), exactly(config.proof.source)
    tools = {*map(posixpath.basename, programs_in(commands)), *_MODULE.findall(commands)}
    whole, parts = list[str](), dict[str, str]()
    for change in changes:
        is_text = change.special_kind in (None, "executable")
        for path in (name for name in change.names if not is_source(name)):
            old, new = (text_of(git, tree, path) if is_text else None for tree in (base, head))
            both = None if ecosystem_of(path).suffixes else crossed(path, old, new, commands)
            if is_manifest(path) and _lines_naming(tools, old) != _lines_naming(tools, new):
                # With the base's manifest comes the base's version of the tool.
                whole.append(path)
            elif both:
                parts |= {path: both[0]} if both[0] != (new or "") else {}
            elif path in scripts or is_test_setting(path) or _is_a_setting(path):
                whole += [] if is_same_program(path, old, new) else [path]
            elif change.status == "D" and is_test_code(path):
                whole.append(path)
    return with_texts(git, git.graft(head, base, whole) if whole else head, parts)


def _lines_naming(tools: set[str], text: str | None) -> list[str]:
    """The lines that name one of the tools, without tables' headings, which are settings."""
    lines = (line.strip() for line in (text or "").splitlines())
    return [line for line in lines if line[:1] != "[" and not tools.isdisjoint(re.findall(r"[\w-]+", line))]


def _files_run_by(git: Git, base: str, commands: str) -> set[str]:
    """The scripts and settings that the commands name, and those that their shell scripts name in turn.

    A name need not exist: a new `mypy.py` would stand in for `python -m mypy`.
    """
    found: set[str] = set()
    unread = [commands]
    for _ in range(_MOST_SCRIPTS):
        if not unread:
            break
        new = set(map(posixpath.normpath, _named_in(unread.pop()))) - found
        found |= new
        callers = (path for path in sorted(new) if not ecosystem_of(path).suffixes)
        present = set(git.names(base)).intersection(callers)
        unread += [(text_of(git, base, path) or "").replace('"', "\n") for path in sorted(present)]
    return found


def _named_in(commands: str) -> Iterator[str]:
    for program in programs_in(
        re.sub(r"(?m)^\t[@-]|!\s|\b(?:if|then|do|else|source|exec|run) ", "\n", commands)
    ):
        yield _TASK_FILES.get(program, program)
    yield from _OPTION_FILE.findall(commands)
    for module in _MODULE.findall(commands):
        stem = module.replace(".", "/")
        yield from (f"{stem}.py", f"{stem}/__main__.py")


def added_suppressions(git: Git, base: str, head: str, changes: Sequence[Change]) -> dict[str, list[str]]:
    """By file: the lines with which the patch silences a check. A line that only moves is not new."""
    found = {}
    for change in changes:
        patterns = ecosystem_of(change.path).suppressions
        if not patterns or change.special_kind not in (None, "executable"):
            continue
        pattern = re.compile("|".join(f"(?:{each}).*" for each in patterns))
        old, new = (
            Counter(" ".join(each[0].split()) for each in pattern.finditer(text_of(git, tree, path) or ""))
            for tree, path in ((base, change.old_path or change.path), (head, change.path))
        )
        if added := list(new - old):
            found[change.path] = added
    return found
