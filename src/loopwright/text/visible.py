"""An issue or a comment as its page shows it, which is what a person has approved."""

import html
import re
from collections import Counter
from dataclasses import dataclass

_INVISIBLE = re.compile(
    "[\u00ad\u200b\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff\U000e0000-\U000e007f\U000e0100-\U000e01ef]"
)
_MARKS = re.compile(r"[\s*_~`\\#>+|=:\[\]().-]|<(?=https?://)")
"""What Markdown's own syntax is made of. It can differ between two spellings of the same page."""
_WORD = re.compile("[^\\W\\d_]+|[\U000e0000-\U000e007f\U000e0100-\U000e01ef]+")


@dataclass(frozen=True)
class VisibleText:
    text: str
    hidden_lines: tuple[int, ...] = ()
    """The source's lines, counted from 1, that hold words which the page does not show."""
    unclosed_tag: str | None = None
    """An element such as `video` that is opened and never closed. The text after it is kept."""

    def notes(self, subject: str) -> list[str]:
        """Where the agent's reading of `subject` differs from its source, or may differ from its page."""
        notes = []
        if lines := self.hidden_lines:
            numbers = ", ".join(map(str, lines[:8])) + (f" and {len(lines) - 8} more" if lines[8:] else "")
            notes.append(
                f"Left out of {subject}: words on line{'s' if lines[1:] else ''} {numbers} that GitHub's "
                "page does not show, such as an HTML comment or a tag outside backticks."
            )
        if self.unclosed_tag:
            notes.append(
                f"There is a `<{self.unclosed_tag}>` outside backticks in {subject}. The agent read the text "
                "after it, which GitHub's page may not show."
            )
        return notes


def without_invisibles(text: str) -> str:
    return _INVISIBLE.sub("", text)


def visible(body: str) -> str:
    return read_visible(body).text


def read_visible(body: str) -> VisibleText:
    """The Markdown without what the page hides. A block that hides nothing stays as it was typed."""
    from loopwright.text.github_page import TYPED, page_html
    from loopwright.text.page_blocks import blocks_of

    source = re.sub(r"\r\n?", "\n", body.removeprefix("\ufeff"))
    lines, parts, used = source.split("\n"), list[str](), set[int]()
    page, end = page_html(source) or "", None
    for block in blocks_of(page):
        # Invisible characters go only now: one before a fence makes it no fence.
        shown, span = without_invisibles(block.markdown), block.lines or range(0)
        typed = without_invisibles("\n".join(lines[span.start : span.stop])).rstrip()
        if typed and span.start not in used and _content(typed) == _content(shown):
            shown = typed
            used.update(span)
        else:
            shown = _with_underscores(shown, typed)
        parts += ["\n" if block.lines and span.start == end else "\n\n", shown]
        end = span.start + typed.count("\n") + 1 if block.lines else None
    text = "".join(parts).strip("\n").rstrip()
    unclosed = re.search(rf"<{TYPED}(\w+)", page)
    return VisibleText(text, _hidden_lines(lines, used, text), unclosed[1] if unclosed else None)


def _with_underscores(shown: str, typed: str) -> str:
    """Restore `__init__`, which the page shows in bold."""
    names = set(re.findall(r"__(\w+?)__", typed))
    return re.sub(r"\*\*(\w+)\*\*", lambda bold: f"__{bold[1]}__" if bold[1] in names else bold[0], shown)


def _content(markdown: str) -> str:
    return _MARKS.sub("", html.unescape(markdown))


def _hidden_lines(lines: list[str], as_typed: set[int], shown: str) -> tuple[int, ...]:
    """A tag that only formats, and the label of a link or a footnote, hold nothing to miss."""
    from loopwright.text.github_page import SHOWN_TAGS

    formatting = re.compile(
        rf"""(?i)</?(?:{"|".join(SHOWN_TAGS)})(?: +(?:open|[\w-]+="[^"\s]*")){{0,9}} */?>"""
        r"|\[\^[\w-]+\]|(?<=\])\[[\w-]+\]|^\[[\w-]+\]:|(?<=\[)X(?=\])|(?<=!\[)image(?=\])"
    )
    words = [_WORD.findall(html.unescape(formatting.sub(" ", line))) for line in lines]
    missing = Counter(word for each in words for word in each) - Counter(_WORD.findall(html.unescape(shown)))
    suspects = (at for at, line in enumerate(lines) if at not in as_typed or _INVISIBLE.search(line))
    return tuple(at + 1 for at in suspects if not missing.keys().isdisjoint(words[at]))
