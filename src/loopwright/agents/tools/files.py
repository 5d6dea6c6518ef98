"""The tools that show and change files."""

import base64
import difflib
import re
import struct
from typing import Annotated

from pydantic import Field

from loopwright.agents.tools.session import MAX_RESULT_CHARACTERS, Tool, ToolResult, ToolSession
from loopwright.errors import PatchError
from loopwright.text.console import printable

_IMAGES = {b"\x89PNG\r\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF8[79]a": "gif", b"(?s)RIFF....WEBP": "webp"}
# The API refuses a whole conversation that passes one of these.
_MOST_IMAGES, _MOST_IMAGE_BYTES, _MOST_PIXELS_A_SIDE = 10, 2_000_000, 8000
_LONGEST_LINE = 2000
_MOST_CHARACTERS_COMPARED = 500
_CONTEXT_LINES = 3
_MOST_LINES_SHOWN = 30
_MOST_LINES_SEARCHED = 20_000
_LINE_END = rb"\r?\n"
_SPELLED_OUT = re.compile(r"<(?:U\+[0-9A-F]{4}|0x[89A-F][0-9A-F])>")
_ABOUT_SPELLING = (
    "[<U+001B> and the like stand for control characters, and <0xE9> for bytes that are not UTF-8. "
    "`edit` cannot match those: edit beside them, or use bash.]"
)


def lines_in(content: bytes) -> list[str]:
    """As editors and compilers count them. What cannot be printed is spelled out, since it is in the file."""
    text = content.decode(errors="surrogateescape").replace("\r\n", "\n")
    lines = text.removesuffix("\n").split("\n") if text else []
    return [line if printable(line) == line else "".join(map(_spelled_out, line)) for line in lines]


def _spelled_out(character: str) -> str:
    if printable(character):
        return character
    code = ord(character)
    return f"<0x{code - 0xDC00:02X}>" if 0xDC80 <= code <= 0xDCFF else f"<U+{code:04X}>"


def numbered(lines: list[str], first: int, last: int, limit: int = MAX_RESULT_CHARACTERS) -> str:
    """Lines `first` to `last`, counted from 1, and where to go on if they do not fit."""
    shown: list[str] = []
    for number in range(max(first, 1), min(last, len(lines)) + 1):
        line = lines[number - 1]
        shown.append(f"{number}\t{line[:_LONGEST_LINE]}{' [line cut]' * (len(line) > _LONGEST_LINE)}")
        if (limit := limit - len(shown[-1]) - 1) < 0:
            shown[-1] = f"[The file has {len(lines)} lines. Go on from line {number}.]"
            break
    if any(map(_SPELLED_OUT.search, shown)):
        shown.append(_ABOUT_SPELLING)
    return "\n".join(shown)


class ViewTool(Tool):
    """Show a text file with line numbers, or an image."""

    name = "view"
    path: str
    first: Annotated[int, Field(ge=1)] = 1
    last: Annotated[int, Field(ge=1)] | None = None

    def use(self, session: ToolSession) -> ToolResult:
        content = session.checkout.read(self.path)
        if kind := next((kind for start, kind in _IMAGES.items() if re.match(start, content)), None):
            return self._image(session, content, kind)
        if b"\0" in content:
            raise PatchError(f"{self.path} is binary or UTF-16, and not a PNG, JPEG, GIF or WebP image.")
        lines = lines_in(content)
        return numbered(lines, self.first, self.last or len(lines)) or f"The file has {len(lines)} lines."

    def _image(self, session: ToolSession, content: bytes, kind: str) -> ToolResult:
        is_huge = kind == "png" and max(struct.unpack(">II", content[16:24].ljust(8))) > _MOST_PIXELS_A_SIDE
        if is_huge or len(content) > _MOST_IMAGE_BYTES:
            raise PatchError(
                f"An image may have {_MOST_IMAGE_BYTES:,} bytes and {_MOST_PIXELS_A_SIDE} pixels a side."
            )
        if session.images_shown == _MOST_IMAGES:
            raise PatchError(f"You have seen {_MOST_IMAGES} images, which is the most.")
        session.images_shown += 1
        source = {"type": "base64", "media_type": f"image/{kind}", "data": base64.b64encode(content).decode()}
        return [{"type": "image", "source": source}]

    @property
    def gist(self) -> str:
        return f"view {self.path}"


class EditTool(Tool):
    """Replace one passage of a file with another, and see the result."""

    name = "edit"
    path: str
    old: Annotated[str, Field(min_length=1)]
    """The exact text to replace, without line numbers, and with enough around it to occur only once."""
    new: str
    replace_all: bool = False

    def use(self, session: ToolSession) -> str:
        content = session.checkout.read(self.path)
        old, new = (text.encode(errors="replace") for text in (self.old, self.new))
        # Tool results do not show how lines end, and one file can mix both ways.
        is_literal = b"\r" in old + new
        pattern = re.compile(
            re.escape(old) if is_literal else _LINE_END.join(map(re.escape, old.split(b"\n")))
        )
        if not (starts := [found.start() for found in pattern.finditer(content)]):
            raise PatchError(
                f"`old` occurs 0 times in {self.path}. {_nearest(lines_in(content), lines_in(old))}"
            )
        count, places = len(starts), [content.count(b"\n", 0, start) + 1 for start in starts[:10]]
        if count > 1 and not self.replace_all:
            raise PatchError(
                f"`old` occurs {count} times in {self.path}, first at lines {', '.join(map(str, places))}. "
                "Include more of the lines around it, or set `replace_all`."
            )
        edited = pattern.sub(lambda found: new if is_literal else _ended_like(found, new), content)
        session.checkout.write(self.path, edited)
        last = places[0] + min(new.count(b"\n"), _MOST_LINES_SHOWN) + _CONTEXT_LINES
        heading = f"Edited {self.path}" + (f" in {count} places. The first:" if count > 1 else ":")
        return f"{heading}\n{numbered(lines_in(edited), places[0] - _CONTEXT_LINES, last)}"

    @property
    def gist(self) -> str:
        return f"edit {self.path}"


def _ended_like(found: re.Match[bytes], new: bytes) -> bytes:
    """`new` with the line ending of the place where it goes."""
    if b"\n" not in new:
        return new
    content = found.string
    if (end := content.find(b"\n", found.start())) < 0:
        end = content.rfind(b"\n")
    return new.replace(b"\n", b"\r\n") if end > 0 and content[end - 1 : end] == b"\r" else new


def _nearest(lines: list[str], wanted: list[str]) -> str:
    """The passage that is most like `wanted`, among those with a line like its longest."""
    bare = [line.strip()[:_MOST_CHARACTERS_COMPARED] for line in lines[:_MOST_LINES_SEARCHED]]
    offset, longest = max(enumerate(wanted), key=lambda each: len(each[1].strip()))
    alike = difflib.get_close_matches(longest.strip()[:_MOST_CHARACTERS_COMPARED], set(bare), n=3)
    starts = [max(at - offset, 0) for match in alike for at, line in enumerate(bare) if line == match]
    if not starts:
        return "Nothing in the file is like it."
    target = {line.strip() for line in wanted}
    start = max(starts[:200], key=lambda at: len(target.intersection(bare[at : at + len(wanted)])))
    passage = numbered(lines, start + 1, start + min(len(wanted), _MOST_LINES_SHOWN))
    return f"The nearest passage, at line {start + 1}:\n{passage}"


class WriteTool(Tool):
    """Create a file, or replace all of one. It may also be under $TMPDIR."""

    name = "write"
    path: str
    content: str

    def use(self, session: ToolSession) -> str:
        session.checkout.write(self.path, self.content.encode(errors="replace"))
        return f"Wrote {self.path}."

    @property
    def gist(self) -> str:
        return f"write {self.path}"
