"""The few lines from which a reviewer learns what ran, what failed before, and where to look."""

from collections.abc import Iterator, Sequence

from loopwright.models.evidence import CommandResult
from loopwright.models.results import Checked
from loopwright.render.goal_trend import gain_lines
from loopwright.text.names import listed


def at_a_glance(checked: Checked, files: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each line's label and text. `files` are the changed ones, those of the source first."""
    evidence = checked.evidence
    assert evidence
    if evidence.gain:
        yield from gain_lines(evidence.gain)
    yield "Ran", "; ".join(map(_command, evidence.commands)) or "nothing, since no `verify` command applies"
    turned = (row.name for row in evidence.observations if row.after == "passed" and row.before != "passed")
    # The verdict's sentence has already named a whole command.
    commands = {each.command for each in evidence.commands}
    if not evidence.disarms_tests and (tests := [name for name in turned if name not in commands]):
        yield "Failed before", listed(dict.fromkeys(tests))
    if passing := [check for check in checked.checks if check.passes]:
        new = sum(not check.passes_on_base for check in passing)
        yield (
            "Checks that the maker never saw",
            f"{len(passing)} of {len(checked.checks)} pass, of which {new} failed before",
        )
    elif checked.no_checks:
        yield "Checks that the maker never saw", f"none. {checked.no_checks}"
    places = [each.place for each in evidence.warnings] + [
        f"{each.path}:{each.line}" for each in evidence.expectations
    ]
    yield "Where to look", listed(dict.fromkeys([*places, *evidence.unnoticed] or files))


def _command(result: CommandResult) -> str:
    counts = {"passed": result.passed, "failed": result.failed, "skipped": result.skipped}
    words = [f"{count:,} {word}" for word, count in counts.items() if count]
    ending = (
        [] if words and (result.ok or result.failed) else ["passed" if result.ok else "the command fails"]
    )
    return f"{listed([result.command])} ({', '.join([*words, *ending])})"
