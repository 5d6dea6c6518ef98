"""A file that a person saved, as text."""

import re

from loopwright.errors import LoopError


def text_of(content: bytes, source: str) -> str:
    """Decode UTF-8, with or without a byte-order mark, and normalise the line endings."""
    text = re.sub(r"\r\n?", "\n", content.decode("utf-8-sig", errors="surrogateescape"))
    if line := first_unreadable_line(text):
        raise LoopError(f"{source} is not UTF-8 text, near line {line}.", "Save it as UTF-8.")
    return text


def first_unreadable_line(text: str) -> int | None:
    """The first line with a NUL or an undecodable byte, in text decoded with `surrogateescape`."""
    found = re.search("[\0\udc80-\udcff]", text)
    return text.count("\n", 0, found.start()) + 1 if found else None
