"""What a patch breaks."""

from loopwright.models.evidence import Observation
from loopwright.proof.comparison import newly_red
from loopwright.proof.context import ProofContext, grown, row
from loopwright.proof.step_runner import StepRunner
from loopwright.text.names import listed


def broken(proof: ProofContext, runner: StepRunner) -> list[Observation]:
    names = runner.lasting(proof.head, "the patch", _blamed(proof, runner))
    rows = [row(name, runner.before, runner.after, "broken") for name in names]
    return rows + grown(runner.before, runner.after, "may not grow")


def _blamed(proof: ProofContext, runner: StepRunner) -> list[str]:
    """What newly fails, without the tests that the base could not load."""
    before, after = runner.before, runner.after
    names, were = newly_red(before, after), before.named("failed")
    if names == [runner.step.run] and were and after.cases:
        return []
    if names and any(before.cases[name].is_file for name in were):
        old_tests = proof.old_tests(runner)
        if hidden := [
            name for name in names if name not in before.cases and old_tests.state(name) == "failed"
        ]:
            proof.notes.append(f"These fail, and the base could not load them: {listed(hidden)}.")
            return [name for name in names if name not in hidden]
    return names
