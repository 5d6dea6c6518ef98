"""The tool behind `python -m`, `coverage run`, `uv run` and the like."""

import re

from loopwright.ecosystems.commands import Command, plain

_PYTHON = r"(?:\S*/)?python[\d.]*"
_WITH_A_VALUE = re.compile(
    r"-[WXp]|--(?:python|group|only-group|no-group|extra|with|with-requirements|package|from|resolution"
    r"|source|rcfile|omit|include|data-file|concurrency|context)"
)


def unwrapped(command: Command) -> list[Command] | None:
    words = command.words
    if command.matches("uv run|uvx|(?:poetry|pipenv|pdm|pipx) run"):
        options, rest = _split(words[1 if words[0] == "uvx" else 2 :])
        # `uv run` first installs the groups and extras that it names.
        installs = [command.with_words("uv", "sync", *options)] if command.matches("uv run") else []
        return [*installs, *([command.with_words(*rest)] if rest else [])]
    if command.matches(rf"coverage run|{_PYTHON}"):
        options, rest = _split(words[2 if words[0] == "coverage" else 1 :], last="-m")
        if not rest or "-c" in options:
            return []
        inner = rest if options[-1:] == ("-m",) else ("python", *rest)
        return None if inner == words else [command.with_words(*inner)]
    if command.matches(r"\S+\.py"):
        return [command.with_words("python", *words)]
    if command.matches(r"\S*venv/bin/\w+|pip3|py\.test|django-admin"):
        name = words[0].rpartition("/")[2]
        usual = {"pip3": "pip", "py.test": "pytest", "django-admin": "django"}
        return [command.with_words(usual.get(name, name), *words[1:])]
    return None


def _split(words: tuple[str, ...], last: str = "--") -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A wrapper's own options, and the command after them."""
    at = 0
    while at < len(words) and words[at].startswith("-"):
        option = plain(words[at])
        at += 2 if _WITH_A_VALUE.fullmatch(option) else 1
        if option == last:
            break
    return words[:at], words[at:]
