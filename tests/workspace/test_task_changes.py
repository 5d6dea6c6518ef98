"""Which changes count as the agent's own."""

from types import SimpleNamespace

import pytest

from loopwright.models.tasks import TheirPull
from loopwright.text.secrets import Secrets
from loopwright.workspace.mirror import Mirror
from loopwright.workspace.task_changes import authored_changes
from tests.builders import queued


@pytest.mark.parametrize(
    ("theirs", "counted"), [(None, ["earlier", "new"]), (TheirPull(number=1, branch="topic"), ["new"])]
)
def test_merged_in_history_never_counts_nor_what_a_person_wrote_in_their_own(repo, tmp_path, theirs, counted):
    repo.commit({})
    repo.git("switch", "--quiet", "--create", "topic")
    onto = repo.commit({"earlier": "1"})
    repo.git("switch", "--quiet", "main")
    base = repo.commit({"upstream": "2"})
    repo.git("merge", "--quiet", "--no-edit", "topic")
    head = repo.commit({"new": "3"})
    mirror = Mirror(tmp_path / "mirror.git", str(repo.path / ".git"))
    mirror.fetch_commit(head)
    task, work = queued().task.replace(theirs=theirs), SimpleNamespace(base=base, onto=onto)
    assert [change.path for change in authored_changes(mirror, task, work, head, Secrets([]))] == counted
