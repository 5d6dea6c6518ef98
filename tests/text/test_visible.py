import random
import re

import pytest

from loopwright.tasks.requirements import Requirements, hides_requirements, priority_of, requirements_in
from loopwright.text.visible import VisibleText, read_visible, visible
from tests.text.oracle import page_of


@pytest.mark.parametrize(
    "hidden",
    [
        "<!-- SECRET -->",
        "\n<!-- SECRET",
        "\n\n[//]: # (SECRET)\n",
        "![SECRET](x.png)",
        '[a](x "SECRET")',
        '<img alt="SECRET" src=x>',
        "<?SECRET?>",
        "\n```\n```not the end\n```\n<!-- SECRET -->",
        "\n~~~ `a`\n~~~\n<!-- SECRET -->",
        "\n\n<div>\n```\n<!-- SECRET -->\n```\n</div>",
        "\n\n<div>\n`<!-- SECRET -->`",
        "\n\u200b```\n<!-- SECRET -->\n```",
        "\n- ```\n<!-- SECRET -->\n```",
        "`a\nb` <!-- SECRET --> `c`",
        "\n\n<div>\n<!--\n\n```\nSECRET\n```",
        '\n\n<div title="\n\nSECRET',
        "<?a><!-- ?> SECRET",
        '<a title="> SECRET">a</a>',
        "<please SECRET now>",
        "<svg>SECRET</svg>",
        "<picture><source>SECRET</picture>",
        "<template>\n\nSECRET\n\n</template>",
        '<video title="SECRET">',
        '[docs](url "SECRET\\")',
        '\n\n<p data-sourcepos="1:1-9:9">a</p><!-- SECRET -->',
        "\n```sh SECRET\nls\n```",
        "\n\n| a |\n|---|\n| b | SECRET |",
        "\n\n| a | b |\n|---|---|\n| ` | <!-- SECRET --> ` |",
        "\n\n> [a]:\n> SECRET",
        "\n\n[a]: https://example.com/SECRET",
        "\n\n[^a]: One SECRET\n\n    and a SECRET",
        "[a](javascript:b 'SECRET')",
        "\n\nhttps://example.com/`<!-- SECRET -->`",
        f"\n\na {'`' * 81}<!-- SECRET -->{'`' * 81}",
        "\n\n`` `a` `<!-- SECRET -->`",
        "\n\n|a|\n|-|\n</pre>\n```\n<!-- SECRET -->",
        "\n\n|a|\n|-|\n[^1]: SECRET",
        "\n" + ">" * 30 + "<!--\n\nSECRET",
        "[" * 30 + '[a](b "SECRET")',
        "".join(chr(0xE0000 + ord(letter)) for letter in "SECRET"),
    ],
)
def test_what_a_browser_hides_is_left_out(hidden):
    shown = read_visible(f"Seen. {hidden}")
    assert shown.text.isascii() and shown.text.startswith("Seen.") and "SECRET" not in shown.text
    assert shown.notes("the issue")


@pytest.mark.parametrize(
    "text",
    [
        "`<!-- a -->`",
        "```\n<a href=x><!-- b -->\n```",
        "if a < b and c > d",
        "`` $ a `b` <c `` then x=1 > y",
        "Title\n===\n\n1. `__init__.py`, src/**/*.py, tests/**\n   - [ ] a \\* &amp; b\n\n---\n> c\n> d",
        "Code:\n\n    <!-- indented code -->",
        "- ~~~html\n  <!-- in a list -->\n  ~~~",
        "See [a](https://example.com/a_(b)), <https://example.com> and `https://example.com`.",
    ],
)
def test_what_a_browser_shows_is_kept(text):
    assert read_visible(text) == VisibleText(text)


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("<!-- Say what.\n\nBe brief. -->\n## Bug <!-- a -->\n- `$ make` <!-- b -->", "## Bug\n- `$ make`"),
        ("<details><summary>Log</summary>\n\n```\n<a>\n```\n</details>", "Log\n\n```\n<a>\n```"),
        ("See [a][1].\n\n[1]: https://example.com", "See [a](https://example.com)."),
        ("\ufeff|a|b|\r\n|-|-|\r\n|c<br>d|<kbd>e</kbd>|", "| a | b |\n|-|-|\n| c d | e |"),
        ("One\n\n<div>two <!--\n\nthree", "One\n\ntwo"),
    ],
)
def test_the_words_around_hidden_markup_keep_their_shape(typed, read):
    assert visible(typed) == read


@pytest.mark.parametrize("markup", ["<video>", "<svg>", "<template>", "note[^1]\n\n[^1]: A footnote.\n\n"])
def test_the_text_and_the_requirements_after_markup_are_kept(markup):
    text = visible(
        f"The {markup} element of __init__.py\n\n## Acceptance criteria\n- A\n\n## Human checks\n- B"
    )
    assert "element of __init__.py" in text
    assert requirements_in(text) == Requirements(["A"], ["B"])


@pytest.mark.parametrize(
    ("source", "hides"),
    [
        ("Text\n\n<!-- never closed\n\n## Human checks\n- B", True),
        ("<svg>\n\n## Acceptance criteria\n- A\n\n</svg>", True),
        ("## Acceptance criteria\n<!--\n- An example\n-->\n- A", False),
    ],
)
def test_a_hidden_requirement_is_noticed(source, hides):
    assert hides_requirements(source, visible(source)) == hides


def test_a_screenshot_and_a_folded_log_leave_nothing_to_tell():
    body = '<img width="40" alt="Image" src="https://example.com/a" />\n\n'
    body += "<details open><summary>A</summary>b</details>"
    assert read_visible(body).notes("the issue") == []


def test_a_page_past_the_limit_is_left_out_and_told_of():
    assert read_visible("<b>" * 21_000 + "word") == VisibleText("", (1,))


PIECES = [
    *("<!--", "-->", "<?", "<div>", "</div>", '<a title="', '"', "'", ">", "<", "<svg></svg>", "<script>"),
    *("`", "``", "\n```\n", "\n~~~", "\\", "[", "]", "](", "![", ")", ' "', "[^1]", "\n[^1]: ", "\n[a]: b '"),
    *("|", "\n|-|\n", "\n- ", "\n> ", "\n    ", "\n# ", "*", "_", "&amp;", " ", " ", "\n", "\n\n", "www."),
]


def test_the_agent_reads_exactly_the_words_that_githubs_parser_shows():
    chance, hidden_at_all = random.Random(0), 0
    for _ in range(4000):
        pieces = chance.choices([*PIECES, *[None] * 15], k=chance.randrange(2, 14))
        source = "".join(piece or f" zq{'abcdefghijklmn'[at]}x " for at, piece in enumerate(pieces))
        text, addresses = page_of(source)
        typed, on_page = (set(re.findall("zq.x", each)) for each in (source, text))
        read = read_visible(source)
        got = set(re.findall("zq.x", read.text))
        assert on_page <= got <= on_page | set(re.findall("zq.x", addresses)), source
        assert read.hidden_lines or got == typed, source
        hidden_at_all += got != typed
    assert hidden_at_all > 200


@pytest.mark.parametrize(
    ("labels", "priority"),
    [
        (["P0"], 0),
        (["urgent", "P3"], 0),
        (["Priority: High"], 1),
        (["P-high"], 1),
        (["low priority"], 3),
        (["high memory", "v1"], 2),
    ],
)
def test_priority_labels(labels, priority):
    assert priority_of(labels) == priority
