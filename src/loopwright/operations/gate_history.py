"""What a policy would have done with the changes that have been merged."""

from dataclasses import dataclass
from typing import Literal

from loopwright.models.gate import Gate, Refusal
from loopwright.policy.gate import refusals
from loopwright.text.secrets import Secrets
from loopwright.workspace.changes import changes_between
from loopwright.workspace.git import Git

GateOutcome = Literal["auto-merge", "review", "refused"]


@dataclass(frozen=True)
class Judged:
    commit: str
    date: str
    subject: str
    files: int
    outcome: GateOutcome
    refusals: list[Refusal]
    """What stood in the way of the next better outcome."""


def history(git: Git, gate: Gate, tip: str, last: int) -> list[Judged]:
    """Judge the latest changes, newest first. A merge or a squash counts as one whole pull request."""
    asked = ("--first-parent", "--min-parents=1", f"--max-count={last}", "--format=%H%x00%P%x00%cs%x00%s")
    fields = git.fields("log", "-z", "--no-show-signature", *asked, tip, "--")
    return [_judged(git, gate, *fields[at : at + 4]) for at in range(0, len(fields), 4)]


def _judged(git: Git, gate: Gate, commit: str, parents: str, date: str, subject: str) -> Judged:
    changes = changes_between(git, parents.split()[0], commit, Secrets())
    if found := refusals(gate, "merge", changes):
        return Judged(commit, date, subject, len(changes), "refused", found)
    found = refusals(gate, "auto-merge", changes)
    return Judged(commit, date, subject, len(changes), "review" if found else "auto-merge", found)
