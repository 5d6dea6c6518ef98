"""Whether a writer's label clears a pull request's head commit.

A commit's dates are its author's to choose, and so is its place in the timeline. What ties a label to a
commit is the event that GitHub sends when the label goes on, which names the head of that moment.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

LABEL = "gate:approved"
_AGAIN = "To clear this commit, a writer removes the label and adds it again."


@dataclass(frozen=True)
class LabelEvent:
    by: str
    by_writer: bool
    at: datetime


@dataclass(frozen=True)
class Timeline:
    head: str
    """The pull request's head commit now."""
    labelling: LabelEvent | None
    """The latest time that the label was added, if it is still on."""
    passes: Sequence[datetime]
    """When each run that passed that head was started."""
    rewrites: Sequence[datetime]
    """When it was force-pushed or given another base."""


@dataclass(frozen=True)
class GateOverride:
    granted: bool
    reason: str


def gate_override(commit: str, timeline: Timeline, labeller: str | None) -> GateOverride:
    """Whether the label clears `commit`. `labeller` is who added it, if that event started this run."""
    if not (labelling := timeline.labelling):
        return GateOverride(False, f"`{LABEL}` is no longer on the pull request.")
    if not labelling.by_writer:
        return GateOverride(False, f"`{LABEL}` was added by {labelling.by}, who cannot write here. {_AGAIN}")
    if commit != timeline.head:
        return GateOverride(False, "This commit is no longer the head of the pull request.")
    if any(time >= labelling.at for time in timeline.rewrites):
        return GateOverride(False, f"The branch or its base has changed since `{LABEL}` was added. {_AGAIN}")
    if labeller != labelling.by and not any(time >= labelling.at for time in timeline.passes):
        return GateOverride(False, f"No run shows that `{LABEL}` was added for this commit. {_AGAIN}")
    return GateOverride(True, f"{labelling.by} cleared {commit[:7]} with `{LABEL}`. A later push voids that.")
