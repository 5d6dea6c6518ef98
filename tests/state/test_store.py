from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from loopwright.documents.state import Spent
from loopwright.errors import LoopError
from loopwright.policy import budget
from loopwright.state.store import Store, Update
from loopwright.workspace.mirror import Mirror

NOW = datetime(2026, 3, 1, tzinfo=UTC)


@pytest.fixture
def store(repo, tmp_path):
    repo.commit({})
    return lambda name="one": Store(Mirror(tmp_path / name, str(repo.path / ".git")))


def test_simultaneous_writers_lose_no_update(store):
    def spend(name):
        for _ in range(3):
            store(name).update(
                lambda stored: Update(budget.book(stored.state, "loop", NOW, Spent(usd=1)), name, NOW)
            )

    with ThreadPoolExecutor() as pool:
        list(pool.map(spend, "abcd"))
    assert budget.booked(store().read().state, "2026-03").usd == 12


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "it is missing"),
        ("", "cannot be read"),
        ("{}", "no version"),
        ("[]", "cannot be read"),
        ('{"version": 1, "spend": {"2026-03-01": {"loop": {"usd": -5}}}}', "spend.2026-03-01.loop"),
        ('{"version": 2}', "Upgrade Loopwright"),
    ],
)
def test_unreadable_state_never_reads_as_empty(repo, store, content, message):
    repo.git("switch", "--quiet", "--orphan", "loopwright/state")
    repo.commit({"other.txt": ""} if content is None else {"state.json": content})
    with pytest.raises(LoopError, match=message):
        store().read()
