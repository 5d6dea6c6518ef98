"""The simple commands in a project's own scripts. Nothing here runs them."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

UNKNOWN = "${UNKNOWN}"
"""Stands for what is only known when a script runs, such as a secret or a command's output."""

_TOKEN = re.compile(
    r"""(?P<comment>\#.*)|(?P<redirect>[\d&]?[<>]+&?[ \t]*[^\s;&|()]*)|(?P<end>&&|\|\||[;&|\n()])"""
    r"""|(?P<word>(?:"(?:\\.|[^"\\])*+"|'[^']*+'|\\.|[^\s"'\\;&|<>()])++)"""
)
_HEREDOC = re.compile(r"""(?ms)<<-?\s*["']?(\w+)["']?([^\n]*)\n.*?(?:^\s*\1$|\Z)""")
_OUTPUT = re.compile(r"\$\((?:[^()]|\([^()]*\))*+\)|`[^`]*`")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})")
_ASSIGNMENT = re.compile(r"(?s)([A-Za-z_]\w*)=(.*)")
_PREFIXES = {"then", "else", "do", "{", "sudo", "time", "exec", "env", "cross-env", "export"}
_KEPT_VARIABLES = ("PWD", "HOME")


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    """As they were written, quotes included. None holds a substitution that runs anything."""
    source: str
    """The file that has it."""
    job: str = ""
    """Equal for commands that share what they install: those of one CI job, or one tox environment."""
    cwd: str = "."
    env: Mapping[str, str] = field(default_factory=dict)
    is_whole: bool = True
    """False if words were left out, since their values are unknown."""

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def matches(self, pattern: str) -> bool:
        """Whether its first words are these."""
        return bool(re.match(rf"(?:{pattern})(?!\S)", self.text))

    def with_words(self, *words: str) -> "Command":
        return replace(self, words=words)

    def path(self, word: str) -> str:
        """The file that a word names, from the repository's root."""
        name = plain(word)
        return posixpath.normpath(f"./{name[4:]}" if name.startswith("$PWD") else f"{self.cwd}/{name}")

    def values_of(self, *options: str) -> list[str]:
        """What follows each of these options, after a space or `=`."""
        words = list(map(plain, self.words))
        spaced = (value for option, value in pairwise(words) if option in options)
        joined = (word.partition("=") for word in words)
        return [*spaced, *(value for option, _, value in joined if option in options and value)]


def plain(word: str) -> str:
    """A word without its quotes."""
    return "".join(shlex.split(word))


def without(words: Iterable[str], flags: str, options: str = "") -> list[str]:
    """The words without the `flags`, and without the `options` and their values. Both are expressions."""
    kept, is_value = [], False
    for word in words:
        name, equals, _ = plain(word).partition("=")
        if is_value and not word.startswith("-"):
            is_value = False
        elif re.fullmatch(options or "(?!)", name):
            is_value = not equals
        else:
            is_value = False
            kept += [] if re.fullmatch(flags or "(?!)", name) else [word]
    return kept


def with_variables(text: str, env: Mapping[str, str]) -> str:
    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        default = UNKNOWN if found[3] is None else found[3]
        return f"${name}" if name in _KEPT_VARIABLES else env.get(name, default)

    return _VARIABLE.sub(value, text)


def is_known(text: str) -> bool:
    return not re.search(rf"`|\$(?!(?:{'|'.join(_KEPT_VARIABLES)})\b)[\w{{(@*]", text)


def commands_in(script: str, caller: Command) -> list[Command]:
    """A shell script's commands, whatever condition they stand under. `caller` gives their setting."""
    script = _HEREDOC.sub(r"\2", script.replace("\r\n", "\n")).replace("\\\n", " ")
    cwd, env, found = caller.cwd, dict(caller.env), []
    for written in _simple_commands(_OUTPUT.sub(lambda _: UNKNOWN, script)):
        own: dict[str, str] = {}
        words = list(written)
        while words and (words[0] in _PREFIXES or _ASSIGNMENT.fullmatch(words[0])):
            if assignment := _ASSIGNMENT.fullmatch(words.pop(0)):
                own[assignment[1]] = with_variables(plain(assignment[2]), env | own)
        known, is_whole = _known_words(words, env)
        if not words:
            env |= own
        elif words[0] in ("cd", "pushd"):
            cwd = replace(caller, cwd=cwd).path(known[-1]) if known[1:] else UNKNOWN
        elif known:
            found.append(replace(caller, words=known, cwd=cwd, env=env | own, is_whole=is_whole))
    return found


def _simple_commands(script: str) -> Iterator[list[str]]:
    """A command whose failure is ignored is left out, since it decides nothing."""
    words: list[str] = []
    for token in _TOKEN.finditer(f"{script}\n"):
        if token["word"]:
            words.append(token["word"])
        elif token["end"]:
            if words and not re.compile(r"\|\|\s*(?:true|:|exit 0)(?!\w)").match(script, token.start()):
                yield words
            words = []


def _known_words(written: Sequence[str], env: Mapping[str, str]) -> tuple[tuple[str, ...], bool]:
    """The words with their variables filled in, less those that stay unknown, and whether that is all."""
    words: list[str] = []
    is_whole = True
    for at, word in enumerate(written):
        if is_known(word):
            words.append(word)
        elif is_known(text := with_variables(plain(word), env)):
            # As in a shell, a variable outside quotes may hold several words, or none.
            words += map(quoted, [text] if word[0] in "\"'" else text.split())
        elif not at:
            return (), False
        else:
            is_whole = False
            if words[1:] and re.fullmatch(r"-[\w-]+", words[-1]) and not word.startswith("-"):
                words.pop()
    return tuple(words), is_whole


def quoted(text: str) -> str:
    """One word for the shell, in which $PWD and $HOME still count."""
    is_path = re.fullmatch(rf"[\w=.:/-]*\$(?:{'|'.join(_KEPT_VARIABLES)})[\w./-]*", text)
    return f'"{text}"' if is_path else shlex.quote(text)
