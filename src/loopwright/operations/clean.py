"""Find what the loop has left behind and no longer needs."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from loopwright.forge.local_runs import LocalRuns
from loopwright.models.state import Run
from loopwright.stages.context import Context
from loopwright.workspace.environments import discard
from loopwright.workspace.preparation import abandoned_checkouts


@dataclass(frozen=True)
class Leftover:
    name: str
    remove: Callable[[], object]


def leftovers(context: Context, runs: LocalRuns) -> Iterator[Leftover]:
    stored = context.store.read()
    records = stored.state.tasks.values()
    # An unsettled claim's artifacts may hold a patch that is paid for.
    unsettled = {record.claim.lease.run.id for record in records if record.claim}
    for folder in sorted(runs.folder.glob("*")):
        if folder.name not in unsettled and not runs.is_running(Run(id=folder.name)):
            yield Leftover(str(folder), partial(shutil.rmtree, folder))
    for folder in abandoned_checkouts(context.environ):
        yield Leftover(str(folder), partial(discard, folder))
    live = {record.task.branch for record in records if record.status != "done"}
    entries = list(context.store.ledger(stored))
    ended = {entry.pull for entry in entries if entry.event in ("merged", "closed")}
    pushed = {entry.commit for entry in entries if entry.event == "published" and entry.pull in ended}
    for branch, tip in context.forge.mirror.tips("agent/").items():
        if branch not in live and tip in pushed:
            yield Leftover(f"the branch {branch}", partial(context.forge.push_work, branch, None, tip))
