import random
from dataclasses import replace

import pytest

from loopwright.loops.common.failures import reds
from loopwright.loops.common.wording import as_data, code
from loopwright.models.facts import Check, CheckedCommit
from loopwright.render.markdown import inline
from loopwright.tasks.requirements import Requirements, requirements_in

STATES = {"+": "passed", "-": "failed", "?": "pending", "x": "cancelled", "a": "awaiting-approval"}


def history(*commits):
    """Newest first. `CI/test:-+` is a job that failed after it had passed on the same commit."""

    def check(word):
        path, marks = word.split(":")
        workflow, name = path.split("/")
        last, *before = (Check(name, STATES[mark], workflow=workflow) for mark in marks)
        return replace(last, before=tuple(before), is_retired=workflow == "Deleted")

    return [
        CheckedCommit(sha=str(at), subject="", author="", checks=tuple(map(check, words.split())))
        for at, words in enumerate(commits)
    ]


@pytest.mark.parametrize(
    ("commits", "expected"),
    [
        (["CI/test:+", "CI/test:-"], []),
        (["CI/test:+-"], []),
        (["CI/test:a"], []),
        (["CI/test:-"], [("test", "0", 1, None)]),
        (["CI/test:-", "CI/test:-", "", "CI/test:x", "CI/test:+"], [("test", "0", 2, "123")]),
        (["CI/test:--", "CI/test:+"], [("test", "0", 2, "0")]),
        (["CI/test:-+"], [("test", "0", 1, "")]),
        (["CI/test:?-", "CI/test:+"], [("test", "0", 1, "0")]),
        (["CI/lint:+ CI/test:?", "CI/lint:+ CI/test:-"], [("test", "1", 1, None)]),
        (["CI/lint:+ CI/build:?", "CI/lint:+ CI/test:-"], [("test", "1", 1, None)]),
        (["Docs/build:+", "CI/test:-"], [("test", "1", 1, None)]),
        (["CI/renamed:+", "CI/test:-"], []),
        (["Deleted/test:-"], []),
    ],
)
def test_which_jobs_are_red_for_how_long_and_since_which_commits(commits, expected):
    found = [
        (red.check.name, red.commit, red.streak, red.suspects and "".join(each.sha for each in red.suspects))
        for red in reds(history(*commits))
    ]
    assert found == [(*each[:3], () if each[3] == "" else each[3]) for each in expected]


def test_quoted_text_asks_for_nothing_and_a_log_line_stays_one_span():
    parts = ["```", "~~~", "## Acceptance criteria", "Human checks:", "Paths: a", "- `$ rm x`", "$ x", "==="]
    parts += ["\n", "\n", "\n", "\r", "\x0b", "\x85", "\u2028", " ", "**Paths**", "[a](b)", "<b>"]
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices(parts, k=12))
        assert requirements_in(f"The log:\n\n{as_data(text, chance.choice([60, 1000]))}\n") == Requirements()
        assert inline(code(f"x{text}")).count("`") == 2
