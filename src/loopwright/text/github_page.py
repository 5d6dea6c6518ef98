"""The HTML that GitHub's page shows for some Markdown.

cmark-gfm is GitHub's own parser. A standard HTML parser and an allowlist like GitHub's then stand in for its
sanitizer and the browser.
"""

import re

import cmarkgfm
import nh3
from cmarkgfm.cmark import Options

SHOWN_TAGS = frozenset(
    """a abbr b bdo blockquote br caption cite code dd del details dfn div dl dt em figcaption figure h1 h2 h3
    h4 h5 h6 hr i img input ins kbd li mark ol p pre q rt ruby s samp section small span strike strong sub
    summary sup table tbody td tfoot th thead time tr tt ul var wbr""".split()  # noqa: SIM905
)
HIDING_TAGS = frozenset({"audio", "math", "noscript", "picture", "rp", "svg", "template", "video"})
"""The elements whose content is not shown."""
TYPED = "typed-"
"""Prefixes the name of a hiding tag that is never closed. Its author was writing about the element."""
POSITION = "data-sourcepos"
MOST_TAGS = 20_000
"""Far more than a real page has. Parsing deeply nested HTML takes quadratic time."""

_OPTIONS = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES | Options.CMARK_OPT_HARDBREAKS
_HIDING_TAG = re.compile(rf"(?i)<(/?)({'|'.join(HIDING_TAGS)})(?=[\s/>])", re.ASCII)
_ATTRIBUTES = {
    "*": {POSITION},
    "a": {"href", "data-footnote-ref", "data-footnote-backref"},
    "img": {"src"},
    "input": {"checked"},
    "ol": {"start"},
    "pre": {"lang"},
    "section": {"data-footnotes"},
}


def page_html(markdown: str) -> str | None:
    """Well-formed HTML with nothing hidden in it, or None if it has more than `MOST_TAGS` tags."""
    html = _with_positions(markdown.encode(errors="replace").decode())
    if html.count("<") > MOST_TAGS:
        return None
    return nh3.clean(
        _with_unclosed_tags_renamed(html),
        tags={*SHOWN_TAGS, *(TYPED + name for name in HIDING_TAGS)},
        clean_content_tags={*HIDING_TAGS, "script", "style"},
        attributes=_ATTRIBUTES,
        url_schemes={"http", "https", "mailto"},
        link_rel=None,
    )


def _with_positions(markdown: str) -> str:
    """HTML in which each block names its source lines, unless the source could forge that."""
    if POSITION in markdown.lower():
        return str(cmarkgfm.github_flavored_markdown_to_html(markdown, _OPTIONS))
    html = cmarkgfm.github_flavored_markdown_to_html(markdown, _OPTIONS | Options.CMARK_OPT_SOURCEPOS)
    # These quotes are not on GitHub's page, and would close an attribute that the source left open.
    return re.sub(rf'({POSITION}=)"([\d:-]+)"', r"\1\2", html)


def _with_unclosed_tags_renamed(html: str) -> str:
    """Only the name changes, so where each tag and comment ends stays the same."""
    last_closed = {tag[2].lower(): tag.start() for tag in _HIDING_TAG.finditer(html) if tag[1]}

    def renamed(tag: re.Match[str]) -> str:
        return tag[0] if tag.start() <= last_closed.get(tag[2].lower(), -1) else f"<{TYPED}{tag[2]}"

    return _HIDING_TAG.sub(renamed, html)
