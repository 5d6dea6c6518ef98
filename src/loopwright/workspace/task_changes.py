"""Where an attempt starts, and which of its changes are the agent's own."""

from collections.abc import Sequence

from loopwright.errors import PatchError
from loopwright.models.gate import Change
from loopwright.models.pulls import Publication
from loopwright.models.reasons import AttemptCode
from loopwright.models.state import Claim
from loopwright.models.tasks import Task
from loopwright.text.names import listed
from loopwright.text.secrets import Secrets
from loopwright.workspace.changes import changes_between
from loopwright.workspace.mirror import Mirror

_STORED_FORMS = {"lfs": b"version https://", "git-crypt": b"\0GITCRYPT", "crypt": b"U2FsdGVk"}
"""How a file starts once Git LFS, git-crypt or transcrypt has stored it."""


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


def require_filtered(mirror: Mirror, tree: str, changes: Sequence[Change]) -> None:
    """Refuse a file that would be committed as it is, where the project wants a pointer or ciphertext."""
    for path, name in mirror.filters(tree, (change.path for change in changes)).items():
        content = name in _STORED_FORMS and mirror.read(tree, path)
        if content and not content.startswith(_STORED_FORMS[name]):
            raise PatchError(AttemptCode.NEEDS_FILTER.reason(path=listed([path]), filter=listed([name])))
