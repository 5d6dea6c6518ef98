import html
import random
import re

import pytest

from loopwright.render.markdown import cell, fenced, inline, link, quoted
from loopwright.text.console import annotation, cut, for_log
from tests.text.oracle import html_of, page_of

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


MARKUP = [
    *(
        "https://example.com/a",
        "www.example.com",
        "?x=1&y=2",
        "http://",
        "_",
        "*",
        "~~",
        "`",
        "``",
        "\\",
        "&lt;",
    ),
    *(
        "<img src=x>",
        "<!-- loop-agent -->",
        "<",
        ">",
        "[a](b)",
        "![",
        "]",
        "[^1]",
        "# ",
        ":-:",
        "---",
        "a",
        ";",
    ),
    *(" ", " ", "    ", "\n", "\n\n"),
]


@pytest.mark.parametrize(
    ("render", "page"),
    [
        (inline, "- A: {}."),
        (cell, "| A |\n|-|\n| {} |"),
        (quoted, "{}"),
        (lambda text: link(text, "https://example.com"), "See {}."),
    ],
)
def test_githubs_parser_shows_any_text_as_it_was_given(render, page):
    def bare(text):
        return re.sub("[\\s`\u200b>]", "", text)

    chance = random.Random(0)
    before, _, after = bare(page_of(page.format(render("Z")))[0]).partition("Z")
    allowed = {"a", "code", "p", "blockquote", *re.findall(r"<(\w+)", html_of(page.format(render("Z"))))}
    for _ in range(3000):
        text = "".join(chance.choices(MARKUP, k=chance.randrange(1, 8)))
        markdown = page.format(render(text))
        assert bare(page_of(markdown)[0]) == before + bare(text) + after, text
        assert set(re.findall(r"<(\w+)", html_of(markdown))) <= allowed, text
        assert "<!--" not in markdown


def test_an_address_stays_a_working_link():
    page = html_of(inline("See https://example.com/a_b_?x=1&y=2."))
    assert '<a href="https://example.com/a_b_?x=1&amp;y=2">' in page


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
    assert html_of(f"- {inline(text)}") == f"<ul>\n<li>{html.escape(text)}</li>\n</ul>\n"


def test_a_quotation_keeps_its_lists_and_makes_no_heading():
    shown = html_of(quoted("Ran it.\n---\n### Evidence: proven\nTotal\n=\n1. # one"))
    assert set(re.findall(r"<(\w+)", shown)) == {"blockquote", "p", "ol", "li"}
