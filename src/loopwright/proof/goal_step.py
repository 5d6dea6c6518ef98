"""Judge a patch as a step towards a goal: measure it, and see that the measuring is still the same."""

from dataclasses import dataclass, field

from loopwright.models.config import Config
from loopwright.models.evidence import Evidence, Gain
from loopwright.models.goals import Goal, Measurement
from loopwright.proof.instruments import added_suppressions, with_old_instruments
from loopwright.proof.measuring import GoalRun, Unmeasurable, measure
from loopwright.proof.step_runner import Worktree
from loopwright.text.names import figure, listed
from loopwright.workspace.changes import changes_between
from loopwright.workspace.checkout import Checkout


@dataclass(frozen=True)
class GoalStep:
    gain: Gain | None = None
    failure: str = ""
    """Why the patch is no step forward, if it is not."""
    output: str = ""
    weakenings: list[str] = field(default_factory=list)
    """Each way in which it weakens what does the measuring, in a sentence."""


def take_step(checkout: Checkout, config: Config, goal: Goal, before: Measurement, head: str) -> GoalStep:
    """Measure `head`. `before` is the base's measurement. The working tree is left in any state."""
    git, base = checkout.git, checkout.base
    changes = changes_between(git, base, head)
    worktree = Worktree(checkout, [name for change in changes for name in change.names])
    try:
        after = measure(worktree, goal, head, "the goal, with the patch")
    except Unmeasurable as error:
        return GoalStep(failure=f"With the patch, {error}.", output=error.output)
    gain = Gain(goal=goal, before=before, after=after.measurement)
    if failure := _why_no_gain(gain):
        return GoalStep(gain, failure, f"$ {goal.until}\n{after.output}")
    weakenings = [
        f"{listed([path])} silences a check with {listed(lines)}."
        for path, lines in added_suppressions(git, base, head, changes).items()
    ]
    crossed = with_old_instruments(git, config, goal, base, head, changes)
    if instruments := [change.path for change in changes_between(git, crossed, head)]:
        try:
            strict = _how_it_is_worse(
                goal, measure(worktree, goal, crossed, "the goal, as the base measures"), after
            )
        except Unmeasurable as error:
            strict = str(error)
        if strict:
            weakenings.insert(0, f"Without the change to {listed(instruments)}, {strict}.")
    return GoalStep(gain, weakenings=weakenings)


def _why_no_gain(gain: Gain) -> str:
    before, after = gain.before, gain.after
    if before.passes:
        # The goal was reached while this patch was in review, so there is nothing left to gain.
        return (
            ""
            if after.passes
            else f"{listed([gain.goal.until])} passes on the base, and fails with the patch."
        )
    if before.value is None or after.value is None or gain.goal.is_better(after.value, than=before.value):
        return ""
    return (
        f"The patch does not bring the measure {gain.goal.direction}: it is {figure(before.value)} "
        f"without the patch, and {figure(after.value)} with it."
    )


def _how_it_is_worse(goal: Goal, crossed: GoalRun, patched: GoalRun) -> str:
    strict, claimed = crossed.measurement, patched.measurement
    if (
        strict.value is not None
        and claimed.value is not None
        and goal.is_better(claimed.value, than=strict.value)
    ):
        return f"the measure is {figure(strict.value)}, and not {figure(claimed.value)}"
    if claimed.passes and not strict.passes:
        return f"{listed([goal.until])} still fails"
    if not goal.measure and not strict.passes and strict.digest != claimed.digest:
        return f"{listed([goal.until])} reports something else"
    return ""


def with_step(evidence: Evidence, step: GoalStep) -> Evidence:
    """The evidence of `verify`, which found nothing broken, together with the goal's."""
    evidence = evidence.replace(gain=step.gain)
    if step.failure or not step.gain:
        return evidence.replace(verdict="failed", reason=step.failure, output=step.output)
    shown = _what_is_shown(step.gain)
    # Of an unproven patch, the reason only says that nothing is shown.
    others = evidence.reason if evidence.verdict != "unproven" or not shown else ""
    if step.weakenings:
        reason = "This weakens what measures the goal, so the gain may not be real."
        return evidence.replace(
            verdict="suspect",
            reason=f"{reason} {others if evidence.verdict != 'unproven' else ''}".strip(),
            test_changes=[*step.weakenings, *evidence.test_changes],
        )
    verdict = "proven" if shown and evidence.verdict == "unproven" else evidence.verdict
    return evidence.replace(verdict=verdict, reason=f"{shown} {others}".strip())


def _what_is_shown(gain: Gain) -> str:
    before, after, sentences = gain.before, gain.after, []
    if before.passes:
        return ""
    if before.value is not None and after.value is not None:
        sentences.append(f"The measure goes from {figure(before.value)} to {figure(after.value)}.")
    if after.passes:
        sentences.append("The goal's command failed before this change and passes now.")
    return " ".join(sentences)
