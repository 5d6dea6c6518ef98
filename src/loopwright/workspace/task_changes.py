"""Where an attempt starts, and which of its changes are the agent's own."""

from loopwright.models.gate import Change
from loopwright.models.pulls import Publication
from loopwright.models.state import Claim
from loopwright.models.tasks import Task
from loopwright.text.secrets import Secrets
from loopwright.workspace.changes import changes_between
from loopwright.workspace.mirror import Mirror


def fetch_start(mirror: Mirror, work: Claim | Publication) -> None:
    """Fetch the commits that an attempt starts from. Continuing a branch needs its history."""
    for commit in filter(None, (work.base, work.onto)):
        if work.onto:
            mirror.deepen(commit)
        else:
            mirror.fetch_commit(commit)


def authored_changes(
    mirror: Mirror, task: Task, work: Claim | Publication, tree: str, secrets: Secrets
) -> list[Change]:
    """The changes that the gate judges: all of our own pull request, or what we add to a person's."""
    start = mirror.merged(work.base, work.onto)[0] if task.theirs and work.onto else work.base
    return changes_between(mirror, start, tree, secrets)
