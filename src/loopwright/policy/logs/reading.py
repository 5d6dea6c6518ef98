"""Turn a stream of bytes into a bounded number of clean lines."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

LONGEST_LINE = 400
_LONGEST_RAW = 2000
_MOST_LINES = 10_000

_ESCAPES = re.compile(r"(?:\x1b|\^\[)\[[0-?]{0,40}[@-~]")
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z ?")


class Line(NamedTuple):
    number: int
    text: str


def read_lines(chunks: Iterable[bytes]) -> list[Line]:
    kept = deque(enumerate(_split(chunks), 1), maxlen=_MOST_LINES)
    return [Line(number, text) for number, raw in kept if (text := _clean(raw))]


def _split(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        rest = rest[:_LONGEST_RAW]
        yield from (line[:_LONGEST_RAW] for line in whole)
    yield rest


def _clean(raw: bytes) -> str:
    text = _ESCAPES.sub("", _TIMESTAMP.sub("", raw.decode(errors="replace")))
    return text.rstrip().rpartition("\r")[2][:LONGEST_LINE]
