"""Put other people's text into Markdown so that it cannot mention, close, link, hide or forge anything."""

import re
from urllib.parse import quote

from loopwright.text.console import cut, printable

_INVISIBLE_BREAK = "\u200b"
_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?=\w)")
_CLOSING_KEYWORD = re.compile(
    r"(?i)(?<![a-z])(?=(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[\s:>]{1,200}\S{0,200}?(?:#|gh-|issues/|pull/)\d)(\w)"
)
_CODE_SPAN = re.compile(r"(?<!`)(`[^`\n]+`)(?!`)")
_ADDRESS = re.compile(r"(\bhttps?://[\w%/:?#=&+~.,@!-]*[A-Za-z0-9/=])", re.ASCII)
# GitHub reads a bare address on over escapes and backticks, so no address is left bare.
_MARKUP = re.compile(r"[\\`*\[\]~$|]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?=//)|(?<=www)\.")
_HEADING_OR_RULE = re.compile(r"^[-+>\d.) \t]{0,40}?(?=#{1,6}(?:\s|$)|(?::?-[-: ]*|=+)\s*$)")
_LIST_OR_QUOTE = re.compile(r"^(?:\d{1,9}(?=[.)] )|(?=[-+] |>))")


class Markdown(str):
    """Text that is already safe to put in a page."""


def defused(text: str) -> str:
    """The text with its mentions and closing keywords disabled. GitHub acts on those in commits too."""
    text = _MENTION.sub(f"@{_INVISIBLE_BREAK}", printable(text))
    return _CLOSING_KEYWORD.sub(rf"\1{_INVISIBLE_BREAK}", text)


def _escaped(line: str, links: bool = True) -> str:
    parts = _CODE_SPAN.split(line)
    parts[::2] = [_escaped_prose(part, links) for part in parts[::2]]
    return _HEADING_OR_RULE.sub(r"\g<0>\\", "".join(parts)).replace("<!--", f"<{_INVISIBLE_BREAK}!--")


def _escaped_prose(text: str, links: bool) -> str:
    parts = _ADDRESS.split(text) if links else [text]
    parts[1::2] = [f"<{address}>" for address in parts[1::2]]
    parts[::2] = [
        _MARKUP.sub(r"\\\g<0>", part).replace("&", "&amp;").replace("<", "&lt;") for part in parts[::2]
    ]
    return "".join(parts)


def inline(value: object, limit: int = 500, links: bool = True) -> Markdown:
    """One line, in which only `code` and, with `links`, web addresses keep their meaning."""
    if isinstance(value, Markdown):
        return value
    line = " ".join(str(value).split())
    line = _escaped(defused(line if len(line) <= limit else f"{line[:limit]}…"), links)
    return Markdown(_LIST_OR_QUOTE.sub(r"\g<0>\\", line))


def cell(value: object) -> Markdown:
    """`inline`, for a table's cell. A bar would end the cell, even inside `code`."""
    return Markdown(inline(str(value).replace("|", "¦"), 200))


def quoted(text: str, limit: int = 4000) -> Markdown:
    """Paragraphs, set apart so that they cannot pass for our own words."""
    lines = defused(cut(text.strip(), limit)).split("\n")
    # Deep indentation would make a block of code, in which escapes are shown.
    shallow = (re.sub(r"[ \t]{2,}|\t", "  ", line) for line in lines)
    return Markdown("\n".join(f"> {_escaped(line)}".rstrip() for line in shallow))


def fenced(text: str, limit: int = 4000) -> Markdown:
    return verbatim(defused(cut(text.strip("\n"), limit)), "text")


def diff(before: str, after: str, command: str = "") -> Markdown:
    """Two texts as the removed and added lines of one block, under the command that gave them."""
    parts = (("$", cut(command, 600)), ("-", before), ("+", after))
    return verbatim(
        defused("\n".join(f"{mark} {line}" for mark, text in parts for line in text.splitlines())), "diff"
    )


def verbatim(text: str, language: str) -> Markdown:
    """A block of code that can be read back unchanged."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return Markdown(f"{fence}{language}\n{text}\n{fence}")


def link(text: object, url: str | None) -> Markdown:
    if not url or not url.startswith(("https://", "http://")):
        return inline(text)
    return Markdown(f"[{inline(text, links=False)}]({quote(printable(url), safe=':/?#=&%')})")
