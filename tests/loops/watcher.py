"""Let one loop look at the fake GitHub or a local repository, without the stages around it."""

from datetime import UTC, datetime, timedelta

from loopwright.forge.clone import Clone
from loopwright.forge.github.forge import GitHubForge
from loopwright.forge.local.forge import LocalForge
from loopwright.loops.intake import apply_result
from loopwright.loops.registry import loop_named
from loopwright.loops.spec import LoopContext
from loopwright.models.config import Config
from loopwright.models.facts import Check, PullRequest
from loopwright.models.findings import LoopRecord
from loopwright.models.replies import Answer
from loopwright.models.state import Run, State
from loopwright.tasks.run_at import RunAt
from tests.rig import Repo

NOW = datetime(2026, 3, 1, tzinfo=UTC)
BUG = """\
##[group]Run python -m pytest
Traceback (most recent call last):
  File "tests/test_sum.py", line 3, in <module>
    assert add(1, 2) == 3
AssertionError: add(1, 2) gave -1
##[error]Process completed with exit code 1.
"""
RACE = "RuntimeError: the worker pool was closed too early\n##[error]Process completed with exit code 1.\n"
OUTAGE = "fatal: Could not resolve host: example.com\n##[error]Process completed with exit code 128.\n"


def item(kind=PullRequest, days=0, checks=(), **fields):
    then = NOW - timedelta(days=days)
    extra = {"checks": tuple(Check("ci", state) for state in checks)} if checks else {}
    usual = {"number": 1, "title": "t", "url": "u", "author": "visitor", "created": then, "updated": then}
    return kind(**{**usual, **extra, **fields})


class Watcher:
    """Keeps the state from one look to the next, as plan does."""

    def __init__(self, repository, **env):
        self.repository, self.env, self.state, self.loops = repository, env, State(), {}

    def run(self, name, days=0, is_due=True, **settings):
        repository, now = self.repository, datetime.now(UTC) + timedelta(days=days)
        if isinstance(repository, Repo):
            forge = LocalForge(Clone.around(repository.path))
        else:
            forge = GitHubForge(
                repository.name, {**repository.environ, **self.env}, repository.folder / "forge", shallow=True
            )
        spec = loop_named(name)
        loop, earlier = spec.settings(**settings), self.state.loops.get(name)
        self.loops[name] = loop
        context = LoopContext(
            name=name,
            settings=loop,
            facts=forge.facts,
            mirror=forge.mirror,
            head=forge.mirror.fetch("main"),
            state=self.state,
            memory=spec.memory.read(earlier.memory if earlier else {}, name),
            now=now,
            since=now - timedelta(days=1),
            may_act=loop.level != "L1",
            acts=loop.level != "L1",
            is_due=is_due,
            fixing_loops=[key for key, each in self.loops.items() if each.level >= "L2"],
        )
        result, run_at = spec.run(context), RunAt(Run(id="1"), now)
        state = apply_result(Config.model_construct(loops=self.loops), context, result, run_at)
        record = LoopRecord(last_run=now, findings=list(result.findings), memory=result.memory.as_stored())
        delivered = {key: each.replace(delivery=None) for key, each in state.tasks.items()}
        state = state.replace(tasks=delivered, loops={**state.loops, name: record})
        self.state = State.model_validate_json(state.model_dump_json())
        return result

    def finish(self, task_id, *choices, **changes):
        answer = Answer(answer="The answer.", choices=list(choices)) if choices else None
        self.state = self.state.with_record(
            self.state.tasks[task_id].replace(**{"status": "done", "answer": answer, **changes})
        )

    @property
    def queued(self):
        return [key for key, record in self.state.tasks.items() if record.status == "queued"]


def logs_read(hub):
    return sum(request.target.endswith("/logs") for request in hub.requests)


def api_requests(hub):
    return [request for request in hub.requests if request.verb not in ("FETCH", "PUSH")]
