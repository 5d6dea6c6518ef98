"""The packages that a person's text names. Nearly every word is a package's name, so that is not enough."""

import re
from collections.abc import Iterator

_NOT_THEIR_WORDS = re.compile(
    r"(?ms)^[ \t]*(`{3,}|~{3,})[^`\n]*\n.*?(?:^[ \t]*\1|\Z)|<!--.*?(?:-->|\Z)|^[ \t]*>[^\n]*"
)
_DECLINED = re.compile(r"(?:\b(?:not|never|without|avoid|stop|instead of)|n['\u2019]t)\b(?:[^.,;\n]|\.\w)*")
_NAME = r"@?\w(?:[\w./:~-]{0,200}\w)?"
_VERSION = r"(?:@|[=>~]=)[v^~]?\d[\w.*+-]{0,40}"
_WORD = rf"(?<![\w@./:~-])({_NAME})"
_CODE = rf"`{_NAME}(?:\[[\w,-]+\])?(?:[@=>~< ][^`\n]{{0,40}})?`"
_KIND = r"(?:packages?|librar(?:y|ies)|dependenc(?:y|ies)|crates?)\b"


def _list_of(item: str) -> str:
    return rf"({item}(?:(?:,? and |, ){item}){{0,20}})"


_ASKS_FOR_ANY = [
    re.compile(pattern)
    for pattern in (
        rf"\b(?:install|use|using|depend on|(?:switch|migrate) to|{_KIND}:?) {_list_of(_CODE)}",
        rf"{_list_of(_CODE)} (?:as an? |to (?:the |our )?)?(?:dev(?:elopment)?[ -]?)?{_KIND}",
        rf"{_WORD}{_VERSION}",
        r"(?<![\w@./-])(@[\w.~-]+/[\w.~-]*\w)",
        r"(?:(?<=://)|(?<![\w@./-]))(\w[\w-]*(?:\.[\w-]+)+[/:][\w./~-]*\w)",
    )
]
_COMMAND = re.compile(
    r"`(?:p?npm|yarn|bun|pip3?|uv|uv pip|poetry|pdm|cargo) (?:install|add|i) ([^`\n&|;#]+)`"
)
_ASKS_FOR_AN_UPDATE = [
    re.compile(pattern)
    for pattern in (
        rf"\b(?:bump|update|upgrade|downgrade|pin) {_list_of(rf'(?:{_CODE}|{_NAME})')}",
        rf"({_CODE})",
        rf"{_WORD} (?:to |from )?(?:v\d|version \d|\d+\.[\dx])",
    )
]


def spelling(name: str) -> str:
    """Registries ignore case, and the kind of punctuation in a plain name. In a path that is another host."""
    return name.lower() if re.search("[/:]", name) else re.sub(r"[-_.]+", "-", name.lower())


def named_in(text: str) -> tuple[set[str], set[str]]:
    """The spellings of the packages that may be added, and of those that may only be updated."""
    text = _DECLINED.sub("\n", _NOT_THEIR_WORDS.sub("\n", text.lower()))
    text = re.sub(r"[^\S\n]+", " ", text)
    any_package = set(_names(text, _ASKS_FOR_ANY))
    for arguments in _COMMAND.findall(text):
        words = (re.match(_NAME, word.strip("'\"")) for word in arguments.split())
        any_package |= {spelling(word[0]) for word in words if word}
    return any_package, set(_names(text, _ASKS_FOR_AN_UPDATE))


def _names(text: str, patterns: list[re.Pattern[str]]) -> Iterator[str]:
    for listing in (found for pattern in patterns for found in pattern.findall(text)):
        for item in re.split(",? and |, ", listing):
            if name := re.match(_NAME, item.lstrip("`")):
                # Maven writes the version after a second colon.
                yield spelling(":".join(name[0].split(":")[:2]))
