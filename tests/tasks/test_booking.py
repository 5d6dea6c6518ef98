"""What an attempt is charged, and when the breaker stops a task or a loop."""

from datetime import timedelta

import pytest

from loopwright.errors import LoopError
from loopwright.models.pulls import Pull, ReviewSummary
from loopwright.models.results import Checked, Made, RoleUsage, Stop
from loopwright.models.state import State
from loopwright.policy import levels
from loopwright.policy.prices import pricing_of
from loopwright.tasks import breaker
from loopwright.tasks.booking import close_claim
from loopwright.tasks.outcome import AttemptResults, Judgement, charge, minutes_of
from loopwright.tasks.run_at import RunAt
from tests.builders import COMMIT, NOON, RUN, claiming, config, queued

TRACEBACK = """Traceback (most recent call last):
  File "/tmp/loopwright-{0}/work/calc.py", line {1}, in add
{2}
1 failed, {1} passed in 0.{1}s"""


def result(kind, usd, **fields):
    return kind(
        claim="", base=COMMIT, shifts=[RoleUsage(role="maker", engine="anthropic", usd=usd)], **fields
    )


@pytest.mark.parametrize(
    ("findings", "usd", "runs"),
    [
        (AttemptResults(), 2, 1),
        (AttemptResults(result(Made, 0.5, patch_sha256="p")), 2, 1),
        (AttemptResults(result(Made, 0.5, patch_sha256="p"), result(Checked, 0.25)), 0.75, 1),
        (AttemptResults(result(Made, 0.5, stop=Stop(outcome="trouble", reason=""))), 0.5, 1),
        (AttemptResults(result(Made, 0, stop=Stop(outcome="trouble", reason=""))), 0, 0),
    ],
)
def test_what_is_unknown_is_charged_as_reserved(findings, usd, runs):
    spent = charge(claiming(config(), [queued()])[0].tasks["one"].claim, findings)
    assert (spent.usd, spent.runs) == (usd, runs)


def after(endings, state=None, name="one", closed=NOON):
    """Each ending is an outcome, or an outcome with its output and its patch. The state is stored between."""
    rules, record = config(budget={"day_usd": 100}), queued(name)
    for ending in endings:
        outcome, output, patch = (ending, "", None) if isinstance(ending, str) else ending
        state = claiming(rules, [record], state)[0]
        record, findings = state.tasks[name], AttemptResults(result(Made, 0.5, patch_sha256=patch))
        judgement = Judgement(outcome, "Why.", output)
        state = close_claim(
            state, record, record.claim, findings, judgement, None, rules, RunAt(RUN, closed)
        )[0]
        state = State.model_validate_json(state.model_dump_json())
        record = state.tasks[name]
    return state


def failed(folder, line, error, patch):
    return "failed", TRACEBACK.format(folder, line, error), patch


@pytest.mark.parametrize(
    ("endings", "why"),
    [
        (["stopped", "rejected"], None),
        (["stopped", "rejected", "failed"], "all 3 attempts"),
        (["trouble", "cancelled"] * 3, None),
        (["lost", "stopped", "stopped"], None),
        (["lost", "trouble", "lost"], "lost its runner 2 times"),
        (["conflicted"] * 3, "changed under 3 patches"),
        ([("rejected", "", "p"), ("stopped", "", "p")], "same patch"),
        ([("conflicted", "", "p"), ("rejected", "", "p")], None),
        ([failed("a", 1, "KeyError: 'x'", "p"), failed("b", 22, "KeyError: 'x'", "q")], "same error"),
        ([failed("a", 1, "KeyError: 'x'", "p"), failed("a", 1, "KeyError: 'y'", "q")], None),
    ],
)
def test_when_a_task_is_blocked(endings, why):
    record = after(endings).tasks["one"]
    assert record.status == ("blocked" if why else "queued")
    assert (why or "Why.") in record.note


def test_a_branch_that_moves_while_it_is_brought_up_to_date_does_not_go_to_the_maker():
    pull = Pull(commit=COMMIT, base=COMMIT, url="", account=ReviewSummary(verdict="proven"))
    state = claiming(config(), [queued().replace(step="reprove", pull=pull)])[0]
    record, moved = state.tasks["one"], Judgement("conflicted", "")
    state = close_claim(
        state, record, record.claim, AttemptResults(), moved, None, config(), RunAt(RUN, NOON)
    )[0]
    assert state.tasks["one"].step == "reprove"


def test_an_error_is_told_by_its_values_and_not_by_its_circumstances():
    def digest(value, address):
        return breaker.failure_digest(f"E   assert {value} == 3\nE    +  where <Calc at 0x{address}>")

    assert digest(1, "7f01") == digest(1, "7fee") != digest(2, "7f01")


@pytest.mark.parametrize(
    ("middle", "paused"), [(["lost"] * 2, True), (["gave-up"], False), (["accepted"], False)]
)
def test_three_failed_tasks_in_a_row_pause_their_loop(middle, paused):
    state = None
    for name, endings in zip("abc", (["stopped"] * 3, middle, ["failed"] * 3), strict=True):
        state = after(endings, state, name)
    assert bool(levels.pause_on(state, "issue-queue")) == paused
    assert not levels.pause_on(state, "daily-triage")


def test_spend_belongs_to_the_day_of_its_reservation():
    assert list(after(["failed"], closed=NOON + timedelta(hours=13)).spend) == ["2026-03-31"]


def test_a_stated_price_wins_and_an_unpriced_model_is_refused():
    price = {"input": 1, "output": 1, "cache_write": 1, "cache_read": 1}
    stated = config(prices={"claude-opus-5-6": price}).prices
    assert pricing_of("claude-opus-5-6", stated).worst_case(10**6, 10**6) == 2
    assert pricing_of("claude-opus-5-6-20261201", {}).worst_case(10**6, 10**6) == 25
    with pytest.raises(LoopError, match="not in the price table"):
        pricing_of("claude-opus-9", stated)


@pytest.mark.parametrize("prompt", [1000, 100_000, 100_001])
def test_the_affordable_output_is_the_most_that_fits(prompt):
    pricing = pricing_of("claude-haiku-5-5", {})
    most = pricing.affordable_output(prompt, 0.1000001, 10**6)
    assert pricing.worst_case(prompt, most) <= 0.1000001 < pricing.worst_case(prompt, most + 1)


def test_a_jobs_minutes_include_its_start_and_its_upload():
    assert [minutes_of(seconds) for seconds in (5, 50, 9 * 60)] == [1, 2, 10]
