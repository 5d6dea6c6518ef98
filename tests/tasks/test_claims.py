"""What may start: the caps, the locks and the switch."""

from datetime import timedelta

import pytest

from loopwright.models.state import Pause, Spent, State
from loopwright.policy import budget, levels
from loopwright.tasks import claims
from tests.builders import NOON, RUN, claiming, config, queued

FOUR = [queued(name) for name in "abcd"]


@pytest.mark.parametrize(
    ("rules", "started", "why"),
    [
        (config(budget={"day_usd": 5}), 2, "budget.day_usd ($5)"),
        (config(budget={"day_usd": 0}), 0, "budget.day_usd ($0)"),
        (config(budget={"month_usd": 6}), 3, "budget.month_usd ($6)"),
        (config(budget={"task_usd": 0.1, "day_usd": 0.3}), 3, "budget.day_usd ($0.3)"),
        (config({"day_usd": 1}), 1, "issue-queue's day_usd"),
        (config({"day_usd": 0}), 0, "issue-queue's day_usd"),
        (config({"task_usd": 1, "month_usd": 2}), 2, "issue-queue's month_usd"),
        (config({"day_usd": 50, "task_usd": 50}, budget={"day_usd": 4}), 2, "budget.day_usd"),
        (config({"day_runs": 3}), 3, "day_runs"),
        (config(budget={"day_minutes": 130}), 2, "day_minutes"),
        (config(budget={"open_pulls": 2}), 2, "open_pulls"),
        (config(parallel=1), 1, "`parallel`"),
    ],
)
def test_each_cap_counts_what_is_only_reserved(rules, started, why):
    state, obstacles = claiming(rules, FOUR)
    assert len(state.tasks) == started
    assert why in obstacles[0]


def test_the_repositorys_cap_holds_across_loops_and_a_loops_own_only_for_itself():
    state = budget.book(State(), "daily-triage", NOON, Spent(usd=7))
    assert len(claiming(config(), FOUR, state)[0].tasks) == 1
    assert len(claiming(config({"day_usd": 2}), FOUR, state)[0].tasks) == 1


def test_a_task_waits_for_minutes_that_others_hold_and_does_not_start_with_the_scraps():
    rules, first, second = config(), *FOUR[:2]
    spent = budget.book(State(), "issue-queue", NOON, Spent(minutes=268))
    # Each label starts a run of its own, so the first claim knows of no second.
    held, _ = claiming(rules, [first], spent)
    assert "day_minutes" in claiming(rules, [second], held)[1][0]
    late = budget.book(spent, "issue-queue", NOON, Spent(minutes=200))
    assert [record.claim.minutes for record in claiming(rules, FOUR, late)[0].tasks.values()] == [32]


def test_a_new_day_frees_the_days_cap_and_only_a_new_month_the_months():
    rules, day = config(budget={"day_usd": 4, "month_usd": 6}), timedelta(days=1)
    state = budget.book(State(), "issue-queue", NOON - day, Spent(usd=4))
    started = [len(claiming(rules, FOUR, state, NOON + n * day)[0].tasks) for n in (-1, 0, 1)]
    assert started == [0, 1, 2]


def test_the_state_keeps_two_months_of_spend():
    state = State()
    for days in range(400):
        state = budget.book(state, "issue-queue", NOON + timedelta(days=days), Spent(usd=1))
    assert {day[:7] for day in state.spend} == {"2027-04", "2027-05"}


@pytest.mark.parametrize(("sandbox", "usd"), [({}, 0), ("none", 2)])
def test_a_command_is_reserved_for_only_when_it_has_the_network(sandbox, usd):
    none = {"engine": "none"}
    agents = {"designer": none, "checker": none, "maker": {"engine": "command", "command": "true"}}
    assert budget.reservation(config(agents=agents, sandbox=sandbox), queued().task).usd == usd


@pytest.mark.parametrize(
    ("one", "other", "overlap"),
    [
        ("src/a.py", "src/b.py", False),
        ("src", "src/b.py", True),
        ("src/", "./SRC/b.py", True),
        ("src", "src2", False),
        ("src/*.py", "src/b.py", True),
        ("**/*.md", "docs", True),
        ("docs/*.md", "src/*.md", False),
        ("a, b", "c, b", True),
    ],
)
def test_tasks_on_the_same_paths_do_not_run_together(one, other, overlap):
    records = [queued("a", f"paths: {one}"), queued("b", f"paths: {other}")]
    for order in (records, records[::-1]):
        assert bool(claiming(config(), order)[1]) == overlap


def test_a_waiting_task_holds_none_of_its_paths():
    records = [queued("a", "paths: x"), queued("b", "paths: x, y"), queued("c", "paths: y")]
    assert list(claiming(config(), records)[0].tasks) == ["a", "c"]


def test_only_the_claiming_attempt_may_spend_and_only_with_time_to_finish():
    record = claiming(config(), [queued()])[0].tasks["one"]
    assert claims.live_claim(record, RUN, NOON + timedelta(hours=3))
    assert not claims.live_claim(record, RUN, NOON + timedelta(hours=4))
    assert not claims.live_claim(record, RUN.replace(attempt=2), NOON)
    assert not claims.live_claim(record, RUN.replace(id="2"), NOON)


def test_a_pause_on_one_loop_holds_no_other_and_says_how_to_resume():
    state = State(pauses={"issue-queue": Pause(at=NOON, reason="")})
    state, [why] = claiming(config(), [queued("a"), queued("b", loop="daily-triage")], state)
    assert list(state.tasks) == ["b"]
    assert "`loopwright resume issue-queue`" in why


def test_whatever_is_not_plainly_no_disables():
    disabling = [
        value
        for value in ("", " ", "0", "False", "no", "off", "1", "true", "yes ", "ture")
        if levels.is_disabled({levels.DISABLE: value})
    ]
    assert disabling == ["1", "true", "yes ", "ture"]
