import pytest

from loopwright.tasks.requirements import priority_of
from loopwright.text.visible import visible
from loopwright.text.visible_markdown import CUT_SHORT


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
    shown = visible(f"Seen. {hidden}")
    assert shown.isascii() and shown.startswith("Seen.") and "SECRET" not in shown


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
    assert visible(text) == text


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("<!-- Say what.\n\nBe brief. -->\n## Bug <!-- a -->\n- `$ make` <!-- b -->", "## Bug\n- `$ make`"),
        ("<details><summary>Log</summary>\n\n```\n<a>\n```\n</details>", "Log\n\n```\n<a>\n```"),
        ("See [a][1].\n\n[1]: https://example.com", "See [a](https://example.com)."),
        ("\ufeff|a|b|\r\n|-|-|\r\n|c<br>d|<kbd>e</kbd>|", "| a | b |\n|-|-|\n| c d | e |"),
        ("One\n\n<div>two <!--\n\nthree", f"One\n\ntwo\n\n{CUT_SHORT}"),
    ],
)
def test_the_words_around_hidden_markup_keep_their_shape(typed, read):
    assert visible(typed) == read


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
