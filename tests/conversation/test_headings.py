"""Criteria under a repository's own headings, and commands that stand under none."""

import pytest

from loopwright.tasks.requirements import requirements_in
from tests.fakes.github.actions import on_laptop, project

HEADINGS = {"criteria": "Definition of Done", "human_checks": ["Manual QA"]}
BODY = """`add(1, 2)` should be 3.

## To reproduce
- `$ python calc.py`

## definition of done:
- `$ test -f calc.py`

## Manual QA
- The name reads well
"""


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("## Critères\n- [ ] `$ make a`\n> 1. `$ make b`", ["make a", "make b"]),
        ("## Acceptance criteria\n- $ make a\n- Then `$ make b` passes", ["make a", "make b"]),
        ("## Acceptance criteria\n- `$ make a` and `$ make b`", ["make b"]),
        ("- `$ make a`\n## Acceptance criteria\n- `$ make a`\n## Human checks\n- `$ make b`", []),
        ("It fails:\n```\n- `$ make a`\n$ make b\n```", []),
    ],
)
def test_a_command_that_is_not_run_is_noticed(text, commands):
    assert requirements_in(text).not_run == commands


def test_own_headings_count_and_the_pull_request_names_what_was_not_run(hub):
    hub.commit(project(loops={"issue-queue": {"level": "L2", "headings": HEADINGS}}))
    issue = hub.open_issue("add subtracts", BODY, ["agent:queued"])
    hidden = hub.open_issue("Hidden", "## Manual QA\n\n<svg>\n\n- It looks right\n\n</svg>", ["agent:queued"])
    ran = on_laptop(hub, "--issue", issue.number)
    assert ran.code == 0, ran.text
    (pull,) = hub.pulls
    assert "- [ ] The name reads well" in pull.body and "test -f calc.py" in pull.body
    for text in (pull.body, issue.comments[-1].body):
        assert "python calc.py. To be run" in text
    assert hub.repo.record(f"issue-{hidden.number}")["task"]["reading"]["is_doubtful"]
