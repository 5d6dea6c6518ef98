"""Turn a page's HTML back into Markdown, block by block."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from loopwright.text.github_page import POSITION, TYPED

_VOID = ("br", "hr", "img", "input", "wbr")
_PARAGRAPHS = ("p", "div", "details", "summary", "table", "dl", "dt", "dd", "figure", "figcaption", "section")
_EMPHASIS = {"em": "*", "strong": "**", "del": "~~"}
_DEEPEST_INDENT = 20


@dataclass
class Block:
    lines: range | None = None
    """Its lines in the source, counted from 0. Raw HTML has none."""
    pieces: list[str] = field(default_factory=list)

    @property
    def markdown(self) -> str:
        return "".join(self.pieces).strip("\n").rstrip()


@dataclass
class _Element:
    tag: str
    attributes: dict[str, str | None]
    start: int
    """Where its content begins among the block's pieces."""
    items: int = 0


def blocks_of(html: str) -> list[Block]:
    """`html` is what `page_html` gives."""
    writer = _Writer()
    writer.feed(html)
    writer.close()
    return [block for block in writer.blocks if block.markdown]


class _Writer(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks = [Block()]
        self._open: list[_Element] = []
        self._top: _Element | None = None
        """The element that the present block is made of."""
        self._margins: list[str] = []
        self._newlines = 0
        """How many line ends are owed before the next text."""
        self._at_line_start = True
        self._in_code = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = _Element(tag, dict(attrs), 0)
        position = re.fullmatch(r"(\d{1,6}):\d+-(\d{1,6}):(\d+)", element.attributes.get(POSITION) or "")
        if position and not self._top and not self._margins and not self._in_code:
            self._top = element
            self._start_block(range(int(position[1]) - 1, int(position[2]) - (position[3] == "0")))
        self._before(element)
        element.start = len(self.blocks[-1].pieces)
        self._open.append(element)
        if tag in _VOID:
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if self._open and self._open[-1].tag == tag:
            self._after(element := self._open.pop())
            if element is self._top:
                self._top = None
                self._start_block(None)

    def handle_data(self, data: str) -> None:
        if self._in_code:
            self.blocks[-1].pieces.append(data)
        elif self._open and self._open[-1].tag in ("table", "thead", "tbody", "tr"):
            return
        elif text := re.sub(
            r"[ \t\n]+", " ", data.lstrip() if self._newlines or self._at_line_start else data
        ):
            self._write(text)

    def _start_block(self, lines: range | None) -> None:
        self.blocks.append(Block(lines))
        self._newlines, self._at_line_start = 0, True

    def _break(self, count: int) -> None:
        if not self._at_line_start:
            self._newlines = max(self._newlines, count)

    def _write(self, text: str) -> None:
        pieces = self.blocks[-1].pieces
        if self._newlines:
            pieces[-1:] = [piece.rstrip(" ") for piece in pieces[-1:]]
            pieces.append("\n" * self._newlines + "".join(self._margins[:_DEEPEST_INDENT]))
        pieces.append(text)
        self._newlines, self._at_line_start = 0, False

    def _mark_line(self, mark: str, gap: int) -> None:
        self._break(gap)
        self._write(mark)
        self._at_line_start = True

    def _before(self, element: _Element) -> None:
        tag = element.tag
        if tag in ("pre", "code"):
            if not self._in_code:
                self._break(2 if tag == "pre" else 0)
                self._write("")
            self._in_code += 1
        elif self._in_code:
            return
        elif tag == "li":
            self._mark_line(bullet := self._bullet(), 1)
            self._margins.append(" " * len(bullet))
        elif tag == "blockquote":
            self._mark_line("> ", 2)
            self._margins.append("> ")
        elif re.fullmatch(r"h\d", tag):
            self._mark_line(f"{'#' * int(tag[1])} ", 2)
        elif "data-footnotes" in element.attributes:
            # The rule ends the section above, whose list the footnotes do not belong to.
            self._break(2)
            self._write("---")
            self._break(2)
        elif tag in (*_PARAGRAPHS, "tr", "br"):
            is_in_row = tag == "br" and any(each.tag == "tr" for each in self._open[-4:])
            self._write(" ") if is_in_row else self._break(2 if tag in _PARAGRAPHS else 1)
        elif opening := _opening(element):
            self._write(opening)

    def _bullet(self) -> str:
        if not self._open or (parent := self._open[-1]).tag != "ol":
            return "- "
        start = parent.attributes.get("start") or ""
        parent.items += 1
        if any("data-footnotes" in each.attributes for each in self._open[-2:]):
            return f"[^{parent.items}]: "
        return f"{(int(start) if re.fullmatch('[0-9]{1,9}', start) else 1) + parent.items - 1}. "

    def _after(self, element: _Element) -> None:
        tag = element.tag
        if tag in ("pre", "code"):
            self._in_code -= 1
            if not self._in_code:
                self._end_code(element)
        elif self._in_code:
            return
        elif tag == "a":
            self._end_link(element)
        elif tag in ("li", "blockquote", "ul", "ol", "hr", *_PARAGRAPHS) or re.fullmatch(r"h\d", tag):
            if tag in ("li", "blockquote"):
                self._margins.pop()
            self._at_line_start = False
            self._break(1 if tag == "li" or self._margins else 2)
        elif tag == "thead":
            self._break(1)
            self._write("|-" * self.blocks[-1].pieces[element.start :].count("| ") + "|")
        elif closing := {**_EMPHASIS, "td": " ", "th": " ", "tr": "|"}.get(tag):
            self._write(closing)

    def _end_code(self, element: _Element) -> None:
        pieces = self.blocks[-1].pieces
        code = "".join(pieces[element.start :])
        ticks = "`" * (1 + max(map(len, re.findall("`+", code)), default=0))
        if element.tag == "code":
            padding = " " if ticks != "`" else ""
            pieces[element.start :] = [f"{ticks}{padding}{code}{padding}{ticks}"]
            return
        language, fence = element.attributes.get("lang") or "", max(ticks, "```")
        opening = fence + (language if re.fullmatch(r"[\w+#.-]{1,20}", language) else "")
        lines = [opening, *code.removesuffix("\n").split("\n"), fence]
        pieces[element.start :] = [("\n" + "".join(self._margins[:_DEEPEST_INDENT])).join(lines)]
        self._break(2)

    def _end_link(self, element: _Element) -> None:
        pieces, address = self.blocks[-1].pieces, element.attributes.get("href") or ""
        text = "".join(pieces[element.start :])
        if "data-footnote-backref" in element.attributes:
            del pieces[element.start - 1 :]
        elif "data-footnote-ref" in element.attributes:
            pieces[element.start :] = [f"^{text}]"]
        elif not address or address.removeprefix("mailto:") in (text, f"http://{text}"):
            pieces[element.start - 1 :] = [text]
        else:
            pieces.append(f"]({address})")


def _opening(element: _Element) -> str:
    if element.tag.startswith(TYPED):
        return f"`<{element.tag.removeprefix(TYPED)}>`"
    return {
        **_EMPHASIS,
        "a": "[",
        "hr": "---",
        "img": f"![]({element.attributes.get('src') or ''})",
        "input": "[x]" if "checked" in element.attributes else "[ ]",
        "td": "| ",
        "th": "| ",
    }.get(element.tag, "")
