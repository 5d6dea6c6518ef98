"""Turn a stream of bytes, however long, into a bounded number of clean lines."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

LONGEST_LINE = 400
_END_OF_LINE = 600
"""Of a long line, this many bytes of each end are read."""
_SLICE = 1 << 16
_PAGE = 50
_LAST_PAGES = 600
_OLDER_PAGES = 100
_MOST_REMEMBERED = 20_000

_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z ?")
# Logs that have been through `gh run view` spell the escape character as ^[.
_ESCAPES = re.compile(r"(?:\x1b|\^\[)(?:\[[0-?]{0,40}[@-~]|\([AB])|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_RED = re.compile(r"(?:\x1b|\^\[)\[(?:\d\d?;){0,3}(?:31|41|91)[;m]")
_ALARM = re.compile(rb"error|fail|fatal|panic|exception|not ok")

_LineBlock = list[tuple[int, bytes]]


class LogLine(NamedTuple):
    number: int
    text: str
    is_red: bool = False


def read_lines(chunks: Iterable[bytes]) -> list[LogLine]:
    """The lines that are not blank."""
    lines = (_line(number, raw) for page in _worth_keeping(_numbered(chunks)) for number, raw in page)
    return [line for line in lines if line.text]


def _numbered(chunks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    rest, number = b"", 1
    for chunk in chunks:
        for start in range(0, len(chunk), _SLICE):
            *whole, rest = (rest + chunk[start : start + _SLICE]).split(b"\n")
            yield from [(at, _both_ends(raw)) for at, raw in enumerate(whole, number) if raw]
            rest, number = _both_ends(rest), number + len(whole)
    yield number, rest


def _both_ends(raw: bytes) -> bytes:
    return raw if len(raw) <= 2 * _END_OF_LINE else b"%s %s" % (raw[:_END_OF_LINE], raw[-_END_OF_LINE:])


def _worth_keeping(lines: Iterator[tuple[int, bytes]]) -> Iterable[_LineBlock]:
    """The whole end of the log, and of what came before, the first and last pages around a new alarm."""
    first: list[_LineBlock] = []
    later: deque[_LineBlock] = deque(maxlen=_OLDER_PAGES)
    last: deque[_LineBlock] = deque()
    heard: set[int] = set()
    follows_alarm = False
    while page := list(islice(lines, _PAGE)):
        last.append(page)
        if len(last) > _LAST_PAGES:
            old = last.popleft()
            alarms = _alarms(old) - heard
            if alarms or follows_alarm:
                (first if len(first) < _OLDER_PAGES else later).append(old)
            if len(heard) < _MOST_REMEMBERED:
                heard |= alarms
            follows_alarm = bool(alarms)
    return chain(first, later, last)


def _alarms(page: _LineBlock) -> set[int]:
    text = b"\n".join([raw for _, raw in page]).lower().translate(None, b"0123456789")
    return set(map(hash, filter(_ALARM.search, text.split(b"\n")))) if _ALARM.search(text) else set()


def _line(number: int, raw: bytes) -> LogLine:
    """A line as a terminal would show it: a carriage return starts it again."""
    written = _TIMESTAMP.sub("", raw.decode(errors="replace")).removeprefix("\ufeff")
    shown = _ESCAPES.sub("", written).rstrip().rpartition("\r")[2]
    return LogLine(number, shown[:LONGEST_LINE], bool(_RED.search(written)))
