import html
import random
import re

import pytest
from markdown_it import MarkdownIt

from loopwright.render.markdown import cell, fenced, inline, link, quoted
from loopwright.text.console import annotation, cut, for_log

PIECES = [
    *[
        "@octocat",
        "@acme/team",
        "Fixes",
        "closes:",
        "RESOLVED",
        "#12",
        "acme/app#3",
        "GH-4",
        "`",
        "```",
        "\\",
        "|",
        "::error::",
        "##[error]",
    ],
    *("https://example.com/acme/app/issues/5", "![x](http://example.com/x.png)", "<img src=x>"),
    *("<!-- loop-agent -->", " ", " ", " ", "\n", "\r", "\x1b[0m", "\x00"),
]
CLOSES = re.compile(r"(?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?):?[\s>]+(#|[\w/]+#|GH-|https:\S+/issues/)\d")


def mixtures():
    rng = random.Random(0)
    return ["".join(rng.choices(PIECES, k=rng.randrange(1, 9))) for _ in range(3000)]


@pytest.mark.parametrize("render", [inline, cell, quoted, fenced])
def test_no_text_can_mention_or_close(render):
    assert any(CLOSES.search(text) for text in mixtures())
    for text in mixtures():
        assert not re.search(r"(?<![A-Za-z0-9])@\w", render(text)), text
        assert not CLOSES.search(render(text)), text


@pytest.mark.parametrize("render", [inline, cell, quoted])
def test_no_text_can_bring_markup_or_a_marker(render):
    for text in mixtures():
        outside_code = re.sub(r"\\.|`[^`\n]+`", "", render(text))
        assert not re.search(r"[<\[`]", outside_code), text
        assert "<!--" not in render(text)


def test_plain_words_and_code_are_left_readable():
    assert (
        inline("mail a@b.org about snake_case and `x[0] * <y>`")
        == "mail a@b.org about snake_case and `x[0] * <y>`"
    )


def test_a_fence_cannot_be_closed_from_inside():
    assert fenced("a\n````\nb").startswith("`````text\n")


def test_only_web_addresses_become_links():
    assert link("x", "javascript:alert(1)") == "x"
    assert link("x", "https://example.com/a) b") == "[x](https://example.com/a%29%20b)"


def test_no_text_becomes_a_workflow_command():
    for text in mixtures():
        assert not any(line.lstrip().startswith("::") for line in re.split("[\r\n]", for_log(text))), text
        assert "##[" not in for_log(text)
        assert len(annotation("error", text, text).splitlines()) == 1


def test_a_cut_is_marked_and_within_its_limit():
    shortened = cut("start" + "x" * 10_000 + "end", 200)
    assert len(shortened) <= 200
    assert re.fullmatch(r"startx+\n\[9,848 characters cut\]\nx+end", shortened)


@pytest.mark.parametrize("text", ["# of tries", "1. First", "- One", "> Said", "---", "- ## Evidence"])
def test_a_line_opens_no_block_of_its_own(text):
    assert MarkdownIt().render(f"- {inline(text)}") == f"<ul>\n<li>{html.escape(text)}</li>\n</ul>\n"


def test_a_quotation_keeps_its_lists_and_makes_no_heading():
    shown = MarkdownIt().render(quoted("Ran it.\n---\n### Evidence: proven\nTotal\n=\n1. # one"))
    assert set(re.findall(r"<(\w+)", shown)) == {"blockquote", "p", "ol", "li"}
