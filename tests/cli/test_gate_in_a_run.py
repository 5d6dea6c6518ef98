"""The gate between an agent's patch and its branch."""

import pytest

from loopwright.text.secrets import Secrets
from loopwright.workspace.changes import changes_between
from loopwright.workspace.git import Git
from tests.fakes.github.actions import project, tick
from tests.fakes.messages import bash, call, in_turn
from tests.rig import HONEST_FIX, SAMPLE, by_command, loop_yaml, loopwright


def test_renames_deletions_binaries_modes_and_empty_files_are_published_as_made(repo):
    maker = f"{HONEST_FIX}\nmv old new; rm gone; printf '\\0\\1' > image; chmod +x run; : > empty"
    files = {"old": "text\n" * 9, "gone": "other\n", "run": "true\n"}
    repo.commit({**SAMPLE, **files, "loop.yaml": loop_yaml(agents=by_command(maker), sandbox="none")})
    repo.task()
    assert loopwright("run", cwd=repo.path).code == 0
    changes = changes_between(Git(repo.path / ".git"), "main", "agent/TASK-1", Secrets())
    assert [(each.status, *each.names, each.special_kind) for each in changes] == [
        ("M", "calc.py", None),
        ("A", "empty", None),
        ("D", "gone", None),
        ("A", "image", "binary"),
        ("R", "old", "new", None),
        ("M", "run", "executable"),
        ("A", "tests/test_sum.py", None),
    ]


def test_one_rename_does_not_make_other_edits_renames(repo):
    base = repo.commit({"a": "edit me\n", "old": "text\n" * 9, "z": "edit me too\n"})
    head = repo.commit({"a": "rename from a\nrename to b\n", "old": None, "new": "text\n" * 9, "z": ""})
    for secrets in (None, Secrets()):
        changes = changes_between(Git(repo.path / ".git"), base, head, secrets)
        assert [(each.names, each.lines) for each in changes] == [
            (("a",), 3),
            (("old", "new"), 0),
            (("z",), 1),
        ]
        assert changes_between(Git(repo.path / ".git"), base, base, secrets) == []


@pytest.mark.slow
def test_a_patch_that_touches_a_workflow_is_named_never_pushed_and_not_tried_again(hub):
    hub.commit(project(f"{HONEST_FIX}\necho >> .github/workflows/loop.yml"))
    issue = hub.open_issue("add subtracts", labels=["agent:queued"])
    assert [tick(hub).code, tick(hub).code] == [0, 0]
    assert (issue.labels, len(hub.repo.outcomes())) == (["agent:blocked"], 1)
    assert ".github/workflows/loop.yml" in issue.comments[-1].body
    assert not any(str(request).startswith("PUSH agent/") for request in hub.requests)


def test_the_maker_hears_of_a_refusal_in_time_to_fix_the_patch(repo, model):
    agents = {"designer": {"engine": "none"}, "checker": {"engine": "none"}}
    policy = "version: 1\ndenylist: [auth/]\n"
    repo.commit({**SAMPLE, "gate.yaml": policy, "loop.yaml": loop_yaml(agents=agents, sandbox="none")})
    repo.task()
    submit = call("submit", summary="Changed as asked.")
    model.script = in_turn(
        maker=[bash(f"{HONEST_FIX}; mkdir auth; : > auth/a"), submit, bash("rm -r auth"), submit]
    )
    assert loopwright("run", cwd=repo.path, env=model.environ).code == 0
    assert "auth/a. Rule: denylist `auth/` (gate.yaml:2)" in model.turns_of("maker")[2].heard
    assert repo.outcomes() == ["accepted"]
