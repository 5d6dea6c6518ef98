import random

import pytest
from wcmatch import glob

from loopwright.policy.globs import broadly, denying_rule, exactly

MINIMATCH = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("*.md", "a/b.md", False),
        ("**/*.md", "b.md", True),
        ("**/*.md", ".hidden/b.md", True),
        ("**/*.md", "b.MD", False),
        ("**/*.md", "b.md\n", False),
        ("docs/**", "docs", False),
        ("docs", "docs/a.md", False),
        ("docs/", "docs/a.md", True),
        ("docs/**", "docs\\a.py", False),
        ("app/[id]/**", "app/i/page.js", True),
        ("app/[id]/**", "app/[id]/page.js", False),
        (r"app/\[id\]/**", "app/[id]/page.js", True),
        ("*.@(md|rst)", "a.rst", True),
        ("{docs,site}/!(*.js)", "site/a.js", False),
    ],
)
def test_an_allow_rule_matches_as_minimatch_does(pattern, path, matches):
    assert exactly([pattern])(path) is matches


@pytest.mark.parametrize("pattern", ["auth", "auth/", "/auth/**", "./auth/**", "AUTH/*", "{/auth/,other}"])
def test_a_deny_rule_covers_the_folder_however_either_is_spelled(pattern):
    inside = [
        "auth/x.py",
        "Auth/a/b.py",
        "./auth/x",
        "docs/../auth/x",
        "auth\\x.py",
        "\uff41uth/認証.py",
        "auth/\n",
    ]
    assert all(map(broadly([pattern]), inside))
    assert not any(map(broadly([pattern]), ["author/x.py", "docs/auth.md", "src/auth/x.py"]))


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("caf\u00e9/**", "cafe\u0301/menu"),
        ("caf\u00e9/**", "caf\udcc3\udca9/menu"),
        ("auth/**", "auth/..\\x.py"),
        ("auth/**", "Auth/\uff0e\uff0e/x.py"),
        ("[!a-z]*", "Makefile"),
        ("?.pem", "ß.pem"),
    ],
)
def test_no_spelling_leads_out_of_a_deny_rule(pattern, path):
    assert denying_rule(["other", pattern])(path) == 1


def test_ruling_paths_out_by_literal_text_changes_no_match():
    dice = random.Random(1)
    pieces = [
        *"abB.*?/[]()|@+!\\",
        "**/",
        "[ab]",
        "[!a]",
        "@(a|bb)",
        "!(a)",
        "+(b)",
        "?(a)",
        "{a,b/}",
        "a",
        "*",
    ]
    paths = {"".join(dice.choices("aaabbbB./[(@|]", k=dice.randint(1, 4))).strip("/") for _ in range(900)} - {
        ""
    }
    matched = 0
    for _ in range(700):
        pattern = "".join(dice.choices(pieces, k=dice.randint(1, 4)))
        if pattern.startswith(("/", "./")) or pattern.endswith(("/", "/}")):
            continue
        expected = set(glob.globfilter(paths, pattern, flags=MINIMATCH))
        assert set(filter(exactly([pattern]), paths)) == expected, pattern
        assert all(map(broadly([pattern]), expected)), pattern
        matched += len(expected)
    assert matched > 5000
