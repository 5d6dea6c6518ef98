"""Reasons are codes. The cause of a failure never depends on the words around a code."""

import ast
import copy
from string import Formatter

import pytest

from loopwright.analysis.failure_causes import cause_of
from loopwright.errors import PatchError
from loopwright.models import reasons
from loopwright.models.migrations import succeeded_on_last_attempt
from loopwright.models.pulls import ReviewSummary
from loopwright.models.reasons import AttemptCode, ReasonCode
from loopwright.models.results import Stop
from tests.builders import RUN_AT, queued
from tests.rig import ROOT

CODES = {(kind.__name__, code.name) for kind in ReasonCode.__subclasses__() for code in kind}
NODES = [node for path in (ROOT / "src").rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]


def code_named(node):
    name = isinstance(node, ast.Attribute) and (getattr(node.value, "id", None), node.attr)
    return name if name in CODES else None


def test_every_code_is_used():
    assert CODES - set(map(code_named, NODES)) == set()


def test_every_reason_is_given_the_details_that_its_sentence_needs():
    calls = [
        node for node in NODES if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "reason"
    ]
    named = [(name, call) for call in calls if (name := code_named(call.func.value))]
    assert len(named) > 50
    for (kind, name), call in named:
        wording = getattr(reasons, kind)[name].wording
        needed = {field for _, field, _, _ in Formatter().parse(wording) if field}
        assert {keyword.arg for keyword in call.keywords} == needed, name


def test_details_stay_text_and_a_copy_keeps_its_code():
    reason = copy.deepcopy(AttemptCode.CONFLICT_MARKERS.reason(path="{role}.py"))
    assert (reason, reason.code) == ("{role}.py still holds conflict markers.", "conflict-markers")


def attempt(outcome, reason, code=None):
    return RUN_AT.entry(queued().task, "attempt", step="design", outcome=outcome, reason=reason, code=code)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (AttemptCode.CONFLICT_MARKERS.reason(path="src/context.py"), "no-result"),
        (AttemptCode.ADDS_CREDENTIAL.reason(path="returns.py"), "no-result"),
        (AttemptCode.CONFLICT_MARKERS.reason(path="The maker ran out of time"), "no-result"),
        ("error: context.py: patch does not apply", "no-result"),
        (AttemptCode.OUT_OF_TURNS.reason(role="maker", turns=40), "hit-a-limit"),
        (AttemptCode.OVER_BUDGET.reason(role="maker", usd=2), "hit-a-limit"),
        (AttemptCode.PROOF_TIMED_OUT.reason(), "hit-a-limit"),
    ],
)
def test_the_cause_of_a_stop_comes_from_its_code(message, cause):
    stop = Stop.from_error(PatchError(message))
    assert cause_of(attempt(stop.outcome, stop.reason, stop.code)) == cause


@pytest.mark.parametrize(
    ("outcome", "sentence", "cause"),
    [
        ("stopped", "src/context.py still holds conflict markers.", "no-result"),
        ("stopped", "The maker changed nothing.", "no-result"),
        ("stopped", "The maker's command `go` exited 1.\n`dial` timed out. 3 turns", "no-result"),
        ("stopped", "The maker's command `go\non` timed out.", "hit-a-limit"),
        ("stopped", "The maker used all of its 40 turns without a result.", "hit-a-limit"),
        ("stopped", "The designer could not pay for another call from its $0.56.", "hit-a-limit"),
        ("stopped", "The checker ran out of time in the middle of a reply.", "hit-a-limit"),
        ("stopped", "The maker filled the model's context.", "hit-a-limit"),
        ("failed", "The criterion `$ make docs` exited 2.", "missed-criterion"),
        ("failed", "The patch breaks verification: `The criterion`.", "broke-verification"),
    ],
)
def test_the_first_releases_sentences_keep_their_causes(outcome, sentence, cause):
    assert cause_of(attempt(outcome, sentence)) == cause


def test_the_first_releases_caution_still_counts():
    summary = ReviewSummary(verdict="proven", cautions=["it succeeded only on the last of its attempts"])
    assert succeeded_on_last_attempt(summary)
    assert not succeeded_on_last_attempt(summary.replace(cautions=["it was checked without a sandbox"]))
