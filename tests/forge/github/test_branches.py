"""A branch's checks, where GitHub's rollup does not tell the whole."""

import pytest

from loopwright.errors import LoopError


def results(forge, tip):
    """For each commit, newest first, the states of each check, newest first."""
    forge.facts.forget()
    return [
        {check.name: [each.state for each in (check, *check.before)] for check in commit.checks}
        for commit in forge.facts.history(tip)
    ]


def loop_runs(hub, sha):
    for _ in range(21):
        hub.run_checks(sha, {"Loopwright plan": "SUCCESS"}, "Loopwright", event="schedule")


def test_the_loops_own_runs_hide_neither_a_flake_nor_a_nightly_failure_nor_its_end(hub, forge):
    first = hub.commit({})
    hub.run_again(hub.run_checks(first, {"test": "FAILURE"}), {"test": "SUCCESS"})
    hub.run_checks(first, {"fuzz": "FAILURE"}, "Nightly", event="schedule")
    loop_runs(hub, first)
    before = {"test": ["passed", "failed"], "fuzz": ["failed"]}
    assert results(forge, first) == [before]

    second = hub.commit({})
    hub.run_checks(second, {"fuzz": "SUCCESS"}, "Nightly", event="workflow_dispatch")
    assert results(forge, second) == [{"fuzz": ["passed"]}, before]


def test_a_failure_whose_passes_cannot_be_seen_is_not_red_for_ever(hub, forge_with):
    sha = hub.commit({})
    for conclusion in ("FAILURE", "SUCCESS"):
        hub.run_checks(sha, {"fuzz": conclusion}, "Nightly", event="schedule")
    assert results(forge_with(), sha) == [{"fuzz": ["passed", "failed"]}]
    assert results(forge_with(GITHUB_TOKEN=hub.token(contents="read", checks="read")), sha) == [{}]


def test_nobody_is_told_to_grant_what_a_fine_grained_token_cannot_have(hub, forge_with):
    forge = forge_with(GITHUB_TOKEN=hub.token("maintainer", contents="read", actions="read"))
    with pytest.raises(LoopError, match="gh auth token"):
        forge.facts.history(hub.commit({}))
