"""Where an attempt starts, and which of its changes are the agent's own."""

from loopwright.models.gate import Change
from loopwright.models.pulls import Publication
from loopwright.models.state import Claim
from loopwright.models.tasks import Task
from loopwright.text.secrets import Secrets
from loopwright.workspace.changes import changes_between
from loopwright.workspace.mirror import Mirror


def fetch_start(mirror: Mirror, work: Claim | Publication) -> None:
    """Carrying a branch on takes its history, to find where it left the base."""
    for commit in filter(None, (work.base, work.onto)):
        if work.onto:
            mirror.deepen(commit)
        else:
            mirror.fetch_commit(commit)


def authored_changes(
    mirror: Mirror, task: Task, work: Claim | Publication, tree: str, secrets: Secrets
) -> list[Change]:
    """All of a pull request of ours, and only what was added to a person's. Never merged-in history."""
    start = mirror.merged(work.base, work.onto)[0] if task.theirs and work.onto else work.base
    return changes_between(mirror, start, tree, secrets)
