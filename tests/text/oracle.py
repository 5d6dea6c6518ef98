"""What GitHub's parser makes of Markdown, without any of the product's code."""

import html
import re

import cmarkgfm
import nh3
from cmarkgfm.cmark import Options


def html_of(markdown):
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    return cmarkgfm.github_flavored_markdown_to_html(markdown, options)


def page_of(markdown):
    """The text on the page, and its addresses and languages, which the agent gets too."""
    page = html_of(markdown)
    addresses = " ".join(re.findall(r'(?:href|src|lang)="([^"]*)"', page))
    return html.unescape(nh3.clean(page, tags=set())), addresses
