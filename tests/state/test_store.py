import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from loopwright.errors import LoopError
from loopwright.forge.state_branch import StateUpdate, Store
from loopwright.loops.registry import loop_named
from loopwright.models.ledger import LedgerEntry
from loopwright.models.state import Run, Spent
from loopwright.policy import budget
from loopwright.workspace.mirror import Mirror
from tests.rig import loopwright
from tests.state.frozen import FROZEN, frozen_files, on_state_branch

NOW = datetime(2026, 3, 1, tzinfo=UTC)


@pytest.fixture
def store(repo, tmp_path):
    repo.commit({})
    return lambda name="one": Store(Mirror(tmp_path / name, str(repo.path / ".git")))


def test_simultaneous_writers_lose_no_update(store):
    def spend(name):
        for _ in range(3):
            store(name).update(
                lambda stored: StateUpdate(budget.book(stored.state, "loop", NOW, Spent(usd=1)), name, NOW)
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
        ('{"version": 1, "added_later": 1}', "Upgrade Loopwright if"),
        pytest.param("[" * 100_000, "cannot be read", id="nested"),
        ('{"version": 2}', "Upgrade Loopwright"),
    ],
)
def test_unreadable_state_never_reads_as_empty(repo, store, content, message):
    repo.git("switch", "--quiet", "--orphan", "loopwright/state")
    repo.commit({"other.txt": ""} if content is None else {"state.json": content})
    with pytest.raises(LoopError, match=message):
        store().read()


@pytest.mark.parametrize("name", FROZEN)
def test_a_released_state_branch_opens_whole(repo, store, name):
    on_state_branch(repo, files := frozen_files(name))
    stored = store().read()
    ledger = b"".join(files[name] for name in sorted(files) if name.startswith("ledger/"))
    documents = [stored.state, *store().ledger(stored)]
    for document, written in zip(documents, [files["state.json"], *ledger.splitlines()], strict=True):
        assert document.model_dump(mode="json", exclude_unset=True) == json.loads(written)


def test_each_loop_reads_all_of_its_released_memory():
    loops = json.loads(frozen_files("version-1-loop-memory")["state.json"])["loops"]
    assert loops.keys() > {"daily-triage", "pr-babysitter", "optimize"}
    for name, record in loops.items():
        assert loop_named(name).memory.read(record["memory"], name).as_stored() == record["memory"]


@pytest.mark.parametrize("name", FROZEN)
def test_the_commands_work_on_a_released_state_and_lose_nothing(repo, store, name):
    on_state_branch(repo, frozen_files(name))
    before = store().read().state
    for command in ("status", "report", "pause", "resume"):
        ran = loopwright(command, cwd=repo.path)
        assert ran.code == 0, ran.text
    assert store().read().state.replace(pauses=before.pauses) == before
    assert "Tick a finding" not in repo.stored("STATE.md")


def test_edits_to_state_md_change_nothing_of_the_machines_and_are_kept(repo, store):
    files = frozen_files("version-1")
    edited = files["STATE.md"].replace(b"$", b"$9").replace(b"blocked", b"done") + b"\nA note. \xff\n"
    on_state_branch(repo, files | {"STATE.md": edited})
    before = store().read().state
    assert loopwright("pause", cwd=repo.path).code == 0
    assert store().read().state.replace(pauses=before.pauses) == before
    assert "A note." in repo.stored("STATE.md")


def test_an_update_reads_no_earlier_month_and_appends_on_a_line_of_its_own(repo, store, monkeypatch):
    entry = LedgerEntry(at=NOW, event="merged", task="one", loop="loop", title="", run=Run(id="1"))
    months = ("2026-01", "2026-02", "2026-03")
    ledger = {f"ledger/{month}.jsonl": entry.model_dump_json() for month in months}
    on_state_branch(repo, {"state.json": '{"version": 1}', **ledger})
    read, paths = Store.file, []
    monkeypatch.setattr(Store, "file", lambda *asked: paths.append(asked[2]) or read(*asked))
    store().update(lambda stored: StateUpdate(stored.state, "Append", NOW, [entry]))
    assert paths == ["ledger/2026-03.jsonl"]
    assert list(store().ledger(store().read())) == [entry] * 4
