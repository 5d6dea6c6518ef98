"""Markdown without what GitHub's page does not show of it.

A parser tells text, code and raw HTML apart. Blocks that hide nothing keep their lines as they were typed.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

CUT_SHORT = "(The rest is left out: a footnote, or unclosed or ambiguous markup, may hide it.)"
_DEEPEST = 19
"""The parser skips what is nested deeper."""
_SHOWN_AS_TEXT = "title|textarea|style|xmp|iframe|noembed|noframes|script|plaintext"
_HIDING_THEIR_CONTENT = ("math", "noscript", "rp", "svg", "template", "video")
_HTML = re.compile(
    rf"""
      <!--(?:-?>|.*?--!?>) | <(?:\?|!(?!--)|/(?![a-z]))[^>]*+>
    | (?!</?(?:{_SHOWN_AS_TEXT})(?:[ \t\n>]|/>))
      (?: <(?P<closing>/)?(?P<name>[a-z][^ \t\n\f/>]*+)
          (?: [ \t\n\f/] | [^>][^ \t\n\f/>=]*+
              (?:[ \t\n\f]*+=[ \t\n\f]*+(?:"[^"]*+"?|'[^']*+'?|[^ \t\n\f>]*+))? )*+ >
        | (?P<unclosed><[a-z/!?].*) )
    """,
    re.ASCII | re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_ONLY_MARKS = re.compile(r"[-\s>*+_=|:`~]*+(?:\d{1,9}[.)] *)?")
_FOOTNOTE = re.compile(r"\[\^[^\]\s]+\]:")


def _footnote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """It is shown only if something refers to it, and the parser does not know where it ends."""
    if state.is_code_block(start) or not _FOOTNOTE.match(
        state.src, state.bMarks[start] + state.tShift[start]
    ):
        return False
    if not silent:
        state.push("footnote", "", 0).map, state.line = [start, start + 1], end
    return True


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        """GitHub hides the address and title of a link that it will not follow, too."""
        return True


# Emphasis hides nothing, and its marks are often meant as they stand: `__init__.py`, `src/**`.
_PARSER = _Parser("commonmark").enable("table").disable(["emphasis", "text_join"])
_PARSER.block.ruler.before(
    "reference", "footnote", _footnote, {"alt": ["paragraph", "blockquote", "reference"]}
)


def _is_disputed(children: Sequence[Token]) -> bool:
    """Whether markup stands in code, or behind an escape, that GitHub may take for neither.

    There a bare address runs on over both, and a stray or very long run of backticks upsets later spans.
    """
    in_address = in_doubt = False
    for child in children:
        if child.type == "text":
            *earlier, word = re.split("[ \t]", child.content)
            in_address = (in_address and not earlier) or "://" in word or "www." in word
            in_doubt |= "`" in child.content
        elif child.type == "code_inline" or child.markup in ("\\<", "\\`"):
            in_doubt |= in_address or len(child.markup) > 80
            if in_doubt and re.search(r"<|!\[|\]\(", child.content):
                return True
        elif child.type in ("softbreak", "hardbreak", "html_inline"):
            in_address = False
    return False


class _Visibility:
    """What a browser makes of the pieces, in order: raw HTML can hide what follows it."""

    def __init__(self) -> None:
        self.is_cut_short = False
        self._open: Counter[str] = Counter()

    def text(self, text: str) -> str:
        return "" if self.is_cut_short or any(self._open.values()) else text

    def html(self, raw: str) -> str:
        shown, start = [], 0
        for found in _HTML.finditer(raw):
            shown.append(self.text(raw[start : found.start()]))
            start, name = found.end(), (found["name"] or "").lower()
            self.is_cut_short |= bool(found["unclosed"])
            if name in _HIDING_THEIR_CONTENT:
                self._open[name] = max(self._open[name] + (-1 if found["closing"] else 1), 0)
            shown.append(self.text(" ") if name in ("br", "td", "th", "li", "p") else "")
        return "".join(shown) + self.text(raw[start:])

    def inline(self, token: Token) -> str:
        children = token.children or []
        self.is_cut_short |= _is_disputed(children)
        if not any(child.type in ("html_inline", "image", "link_open") for child in children):
            return self.text(token.content)
        return "".join(self._pieces(children))

    def _pieces(self, children: Sequence[Token]) -> Iterator[str]:
        link_end = ""
        for child in children:
            match child.type:
                case "html_inline":
                    yield self.html(child.content)
                case "image":
                    yield self.text(f"![]({child.attrs['src']})")
                case "link_open" if child.markup == "autolink":
                    link_end = ">"
                    yield self.text("<")
                case "link_open":
                    link_end = f"]({child.attrs['href']})"
                    yield self.text("[")
                case "link_close":
                    yield self.text(link_end)
                case "code_inline":
                    space = " " if len(child.markup) > 1 else ""
                    yield self.text(f"{child.markup}{space}{child.content}{space}{child.markup}")
                case "softbreak" | "hardbreak":
                    yield self.text("\n")
                case _:
                    yield self.text(child.markup or child.content)


def shown_markdown(source: str) -> str:
    lines, page = source.split("\n"), _Visibility()
    # Of lines that belong to no block, link definitions go, and rules and underlines stay.
    shown: list[str | None] = [line if _ONLY_MARKS.fullmatch(line) else None for line in lines]
    tokens = iter(_PARSER.parse(source))
    for token in tokens:
        start, end = token.map or (0, 0)
        page.is_cut_short |= token.level >= _DEEPEST or token.type == "footnote"
        block: str | None
        if token.type == "tr_open":
            # On GitHub, a line that is one tag ends the table and starts raw HTML.
            page.is_cut_short |= bool(re.fullmatch(r"[\s>]*+<[^|]*", lines[start]))
            cells = takewhile(lambda each: each.type != "tr_close", tokens)
            block = f"| {' | '.join(page.inline(cell) for cell in cells if cell.type == 'inline')} |"
        else:
            block = _block(token, lines[start:end], page)
        if block is not None:
            shown[start:end] = [block, *[None] * (end - start - 1)]
        if page.is_cut_short:
            shown[start + 1 :] = ["", CUT_SHORT]
            break
    return "\n".join(line for line in shown if line is not None)


def _block(token: Token, lines: list[str], page: _Visibility) -> str | None:
    """None for a token that has no lines of its own."""
    match token.type:
        case "code_block":
            return page.text("\n".join(lines))
        case "fence":
            language = token.info if re.fullmatch(r"[\w+#.-]{1,20}", token.info) else ""
            opening = lines[0].partition(token.markup)[0] + token.markup + language
            return page.text("\n".join([opening, *lines[1:]]))
        case "inline" | "html_block":
            shown = page.inline(token) if token.type == "inline" else page.html(token.content)
            if shown == token.content:
                return "\n".join(lines)
            bullet = lines[0][: max(lines[0].find(token.content.strip().partition("\n")[0]), 0)]
            return bullet + shown.strip() if shown.strip() else ""
    return None
