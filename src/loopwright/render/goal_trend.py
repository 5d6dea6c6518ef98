"""How far a goal has come, in words."""

from loopwright.models.evidence import Gain
from loopwright.models.goals import Goal, GoalProgress, Measurement
from loopwright.policy.schedule.cadence import format_time
from loopwright.text.names import figure

_MOST_FIGURES = 12
_LONGEST_COMMAND = 200


def trend_text(goal: Goal, progress: GoalProgress) -> str:
    """It has dates and no ages, so it changes only when the state does."""
    last = progress.trend[-1]
    state = "reached" if last.measurement.passes else "not reached"
    steps = (
        f" {progress.merged} {'step' if progress.merged == 1 else 'steps'} merged." if progress.merged else ""
    )
    figures = [figure(value) for point in progress.trend if (value := point.measurement.value) is not None]
    if figures[_MOST_FIGURES:]:
        figures = [figures[0], "…", *figures[2 - _MOST_FIGURES :]]
    trend = f" Trend: {' → '.join(figures)} ({_better(goal)})." if figures else ""
    return (
        f"{state}.{trend}{steps} `until` {_ending(last.measurement)} at {last.commit[:7]} "
        f"({format_time(last.at)})."
    )


def gain_lines(gain: Gain) -> list[tuple[str, str]]:
    """For a pull request: each line's label and text."""
    goal, before, after = gain.goal, gain.before, gain.after
    outlook = "passes" if after.passes else "still fails, so another step follows when this one is merged"
    lines = [("Goal", f"{_command(goal.until)} {outlook}")]
    if goal.measure:
        was, now = ("no number" if each.value is None else figure(each.value) for each in (before, after))
        lines.append(("Measure", f"{was} → {now} ({_better(goal)}), by {_command(goal.measure)}"))
    return lines


def _command(command: str) -> str:
    words = " ".join(command.replace("`", " ").split())
    return f"`{words[:_LONGEST_COMMAND]}`{' …' if words[_LONGEST_COMMAND:] else ''}"


def _ending(measurement: Measurement) -> str:
    return "passes" if measurement.passes else "fails"


def _better(goal: Goal) -> str:
    return f"{'higher' if goal.direction == 'up' else 'lower'} is better"
