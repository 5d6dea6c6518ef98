import pytest

from loopwright.errors import LoopError
from loopwright.loops.config import load_config
from loopwright.models.goals import Goal, GoalProgress, Measurement, TrendPoint
from loopwright.tasks import goals, thread
from loopwright.tasks.goal_lines import goal_in
from tests.builders import RUN_AT, queued

DOWN = Goal(until="check", measure="count", direction="down")


def measured(progress, value, goal=DOWN, digest="same", passes=False, merged=None):
    measurement = Measurement(passes=passes, value=value, digest=digest)
    point = TrendPoint(at=RUN_AT.now, commit="a" * 40, files="", measurement=measurement)
    return goals.after_measuring(progress.replace(unmeasured=merged), goal, point)


def test_merged_steps_that_gain_nothing_add_up_and_a_gain_clears_them():
    progress = measured(GoalProgress(), 5)
    progress = measured(measured(progress, 5, merged="#1"), 6, merged="#2")
    assert not goals.reason_to_stop(progress)
    assert not measured(progress, 4, merged="#3").setbacks
    assert measured(progress, 9).setbacks == progress.setbacks
    assert not measured(progress, 6, merged="#3", passes=True).setbacks
    reason = goals.reason_to_stop(measured(progress, 6, merged="#3"))
    assert "(2) #2 was merged, and the measure went from 5 to 6." in reason


def test_upwards_and_without_a_number():
    up, plain = DOWN.replace(direction="up"), Goal(until="check")
    assert not measured(measured(GoalProgress(), 80, up), 80.5, up, merged="#1").setbacks
    start = measured(GoalProgress(), None, plain)
    assert not measured(start, None, plain, digest="other", merged="#1").setbacks
    assert measured(start, None, plain, merged="#1").setbacks


def test_a_long_trend_keeps_its_start_and_its_end():
    progress = GoalProgress()
    for value in range(100, 0, -1):
        progress = measured(measured(progress, value), value)
    assert [point.measurement.value for point in progress.trend] == [100, *range(29, 0, -1)]


@pytest.mark.parametrize(
    "text",
    [
        "Until: `mypy src/*`",
        "Until: Friday\nUntil: `mypy src/*`\nMeasure: twice",
        "\ufeffFix them.\r\n\r\nuntil:\xa0`mypy src/*`.\r\n",
        "**Until:** `$ mypy src/*` passes",
        "- **Until**: ``mypy src/*``",
        "Until\uff1a`mypy src/*`",
        "Until:\n\n```sh\n$ mypy src/*\n```\n",
        "```\nUntil: an example\n```\n> Until: a quote\n\nUntil: `mypy src/*`\nDirection: up",
    ],
)
def test_the_line_as_people_type_it(text):
    assert goal_in(text) == Goal(until="mypy src/*")


@pytest.mark.parametrize(
    "text",
    [
        "Until: Friday",
        "Until: test passes",
        "- From: 2026-01-01\n- Until: 2026-02-01\n- Until: 2026-03-01",
        "until: `parse()` is removed",
        "Until: `a` or `b`",
        "Until:\n\nSome words.",
        "Until: mypy src",
    ],
)
def test_ordinary_words_are_not_run_and_the_person_is_told(text):
    assert goal_in(text) is None
    [note] = thread.left_out(queued(body=text), [])
    assert note.startswith("Read as ordinary words: Until:") and "backticks" in note


def test_other_lines():
    assert not thread.left_out(queued(body="Until: `check`"), [])
    assert goal_in("Until: ``echo `date` ``") == Goal(until="echo `date`")
    assert goal_in("Measure: twice\nIt waits until: Friday.\n\n    until: in code") is None
    assert goal_in("Until: `check`\nMeasure: `count`\nDirection: Lower.") == DOWN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Until: `a`\nUntil: `b`", "2 lines"),
        ("Until: a\nMeasure: `b`\nDirection: up", "No command follows `Until:`"),
        ("Until: `a`\nMeasure: b\nDirection: up", "No command follows `Measure:`"),
        ("Until: `a`\nMeasure: `b`", "no direction"),
        ("Until: `a`\nMeasure: `b`\nDirection: sideways", "no direction"),
    ],
)
def test_lines_that_make_no_goal(text, cause):
    with pytest.raises(LoopError, match=cause):
        goal_in(text)


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ("own: {prompt: p, until: a, measure: b}", "direction: down"),
        ("own: {prompt: p, measure: b, direction: up}", "Add `until`"),
        ("own: {prompt: p, until: a, direction: up}", "Add `measure`"),
        ("own: {prompt: p, until: ' '}", "a command"),
        ("ci-sweeper: {until: a}", "loop of your own"),
    ],
)
def test_half_a_goal_in_loop_yaml(entry, advice):
    with pytest.raises(LoopError) as raised:
        load_config(f"version: 1\nloops:\n  {entry}\n".encode())
    assert advice in raised.value.cause + raised.value.fix
