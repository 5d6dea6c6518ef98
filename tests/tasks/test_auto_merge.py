from dataclasses import replace
from datetime import timedelta

import pytest

from loopwright.models.evidence import Evidence, Gain
from loopwright.models.facts import Check, PullView
from loopwright.models.gate import GateDecision
from loopwright.models.goals import Goal, Measurement
from loopwright.models.pulls import Pull, ReviewSummary
from loopwright.models.results import Checked
from loopwright.models.tasks import Remark
from loopwright.tasks.auto_merge import Terms, cautions, lasting_cautions, missing
from tests.builders import queued

HEAD, GREEN = "a" * 40, Check("test", "passed")
ACCOUNT = ReviewSummary(verdict="proven", approved=True)
VIEW = PullView(state="open", head=HEAD, base_branch="main", checks=(GREEN, Check("docs", "skipped")))
ALLOWED = GateDecision(allowed=True, trigger="ok", reason="", matched_paths=[])
TERMS = Terms(ALLOWED, ["test"], has_own_token=True, base_branch="main", as_listed=str)


def lacking(account=None, view=None, terms=None, days=0):
    pull = Pull(commit=HEAD, base="b" * 40, url="", account=ACCOUNT.replace(**account or {}))
    return missing(pull, replace(VIEW, **view or {}), replace(TERMS, **terms or {}), timedelta(days=days))


@pytest.mark.parametrize(
    "facts",
    [
        {},
        {"account": {"verdict": "unproven"}},
        {"account": {"human_checks": ["Look"]}, "view": {"body": "x\r\n- [X] Look\r\n"}},
    ],
)
def test_what_has_earned_it(facts):
    assert lacking(**facts) == []


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        ({"view": {"head": "c" * 40}}, "not the commit that was checked"),
        ({"view": {"base_branch": "stacked"}}, "no longer targets main"),
        ({"account": {"verdict": "suspect"}}, "suspect"),
        ({"account": {"approved": False}}, "no checker"),
        ({"account": {"cautions": ["it changes dependencies"]}}, "dependencies"),
        ({"account": {"human_checks": ["Look"]}, "view": {"body": "> - [x] Look"}}, "not checked off"),
        ({"terms": {"gate": ALLOWED.replace(allowed=False)}, "view": {"labels": ("gate:approved",)}}, "gate"),
        ({"terms": {"required_checks": []}}, "names no check"),
        ({"terms": {"has_own_token": False}}, "needs an App"),
        ({"view": {"checks": ()}}, "`test` has not run"),
        ({"view": {"checks": (Check("test", "skipped"),)}}, "was skipped"),
        ({"view": {"checks": (GREEN, Check("optional", "failed"))}}, "`optional` failed"),
        ({"view": {"checks": (GREEN, Check("leg", "cancelled"))}}, "was cancelled"),
        ({"view": {"checks": (GREEN, Check("workflows", "awaiting-approval"))}}, "awaits a maintainer"),
        ({"view": {"checks": (GREEN, Check("slow", "pending"))}, "days": 2}, "for over a day"),
        ({"view": {"draft": True}}, "draft"),
        ({"view": {"changes_requested": True}}, "changes are requested"),
        ({"view": {"unresolved_threads": True}}, "unresolved"),
        ({"view": {"review_required": True}}, "requires a review"),
        ({"view": {"merge_queue": True}}, "merge queue"),
        ({"view": {"signatures_required": True}}, "signed commits"),
    ],
)
def test_each_lack_is_named(facts, reason):
    [named] = lacking(**facts)
    assert reason in named


@pytest.mark.parametrize(
    ("changes", "count"),
    [
        ({}, 0),
        ({"attempt": 1, "limit": 1}, 0),
        ({"attempt": 3}, 1),
        ({"sandboxed": False}, 1),
        ({"evidence": Evidence(verdict="proven", reason="", red_on_both_sides=True)}, 1),
        *(
            ({"files": [name]}, 1)
            for name in ("docs/requirements.txt", "web/yarn.lock", "go.sum", "Cargo.toml")
        ),
    ],
)
def test_what_leaves_the_merge_to_a_person(changes, count):
    usual = {
        "evidence": Evidence(verdict="proven", reason=""),
        "files": ["docs/a.md"],
        "attempt": 2,
        "limit": 3,
    }
    given = {**usual, "sandboxed": True, **changes}
    assert len(cautions(checked(given.pop("evidence")), **given)) == count


@pytest.mark.parametrize(
    ("measure", "passes", "codes"),
    [(None, False, ["unmeasured-step"]), (None, True, []), ("count", False, [])],
)
def test_the_loop_merges_a_goals_step_only_if_it_saw_the_gain(measure, passes, codes):
    before, after = Measurement(passes=False, digest="a"), Measurement(passes=passes, digest="b")
    gain = Gain(goal=Goal(until="check", measure=measure), before=before, after=after)
    found = cautions(checked(Evidence(verdict="unproven", reason="", gain=gain)), [], 1, 3, sandboxed=True)
    assert [each.code for each in found] == codes


def checked(evidence):
    return Checked(claim="1", base=HEAD, evidence=evidence)


@pytest.mark.parametrize("by_loop", [True, False])
def test_only_a_persons_round_makes_up_for_a_success_on_the_last_attempt(by_loop):
    late = cautions(checked(Evidence(verdict="proven", reason="")), [], attempt=3, limit=3, sandboxed=True)
    pull = Pull(commit=HEAD, base=HEAD, url="", approval="1", account=ACCOUNT.replace(cautions=late))
    remark = Remark(id="1", on="pull", author="", text="", by_loop=by_loop, round=2)
    assert lasting_cautions(queued().replace(pull=pull, remarks=[remark])) == (late if by_loop else [])
