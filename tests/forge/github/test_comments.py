"""One comment on a subject, whichever of the loop's identities writes it."""

import pytest

from loopwright.forge.github import comments
from tests.fakes.github.records import ACTIONS


@pytest.mark.parametrize(
    ("first", "then", "is_shared"),
    [
        ("maintainer", ACTIONS, True),
        (ACTIONS, "maintainer", True),
        ("owner", "maintainer", True),
        ("publisher[bot]", "publisher[bot]", True),
        ("visitor", ACTIONS, False),
        ("triager", "maintainer", False),
        ("ghost", ACTIONS, False),
        ("github-actions", "maintainer", False),
        ("owner[bot]", ACTIONS, False),
    ],
)
def test_actions_and_writers_share_a_comment_and_nobody_else_can_plant_one(
    hub, forge_with, first, then, is_shared
):
    issue = hub.open_issue("add subtracts")
    hub.comment(issue, f"{comments.MARKER}<!-- turn -->\nOld", first)
    comments.note(forge_with(GITHUB_TOKEN=hub.token(then)).api, issue.number, "turn", "New")
    said = [(each.author, each.body.splitlines()[1]) for each in issue.comments]
    assert said == ([(first, "New")] if is_shared else [(first, "Old"), (then, "New")])
