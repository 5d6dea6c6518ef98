"""A repository on the fake GitHub, whose workflow runs are played job by job with the real stages.

Everything is on one thread. Runs overlap because another run's job can be played at any write.
"""

import io
import random
import shutil
import tempfile
import zipfile
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from loopwright.agents.engines.anthropic.client import MessagesClient
from loopwright.errors import LoopError
from loopwright.forge.github.api import Api
from loopwright.forge.github.forge import GitHubForge
from loopwright.models.state import Run
from loopwright.stages.artifacts import Artifacts
from loopwright.stages.check import check
from loopwright.stages.context import Context, RunRequest
from loopwright.stages.make import make
from loopwright.stages.plan import plan
from loopwright.stages.settle import settle
from loopwright.workspace.git import GitError
from loopwright.workspace.mirror import Mirror
from tests.fakes.github import fake_github
from tests.fakes.messages import fake_model
from tests.rig import PATH, compiling_templates_once

START = datetime(2026, 1, 30, 23, 0, tzinfo=UTC)
"""An hour before one midnight, and a day more before a new month."""


class Killed(BaseException):
    """No handler of the product catches it, and a job that has met it can write nothing more."""


@dataclass(frozen=True)
class Point:
    """Just before, or just after, a job's nth write of a kind."""

    stage: str
    write: str
    side: str
    nth: int = 1


@dataclass
class WorkflowRun:
    id: int
    attempt: int = 1
    jobs: list = field(default_factory=lambda: [("plan", None)])
    """Those still to be played."""
    tasks: list = field(default_factory=list)
    day: str = ""
    """On which its plan reserved."""
    cancelled: bool = False


@dataclass
class Job:
    run: WorkflowRun
    stage: str
    task: str | None
    writes: Counter = field(default_factory=Counter)
    dead: bool = False


class World:
    def __init__(self, folder, hub, model, seed):
        self.folder, self.hub, self.model = folder, hub, model
        self.random = random.Random(seed)
        self.now = START
        self.runs = []
        self.playing = []
        self.at = lambda point: None
        """Called at every point. It may raise Killed or GitError, or play other jobs."""
        self.bills = Counter()
        """The model's own, by (day of the reservation, claim)."""
        self.points = []
        self.kills = []
        self.story = []
        self.environ = {"PATH": PATH, **hub.environ, **model.environ}
        self.request = RunRequest()

    def start(self):
        self.runs.append(run := WorkflowRun(next(self.hub.ids)))
        self.hub.runs[run.id, 1] = "in_progress"
        return run

    def rerun(self, run, from_the_start):
        run.attempt, run.cancelled = run.attempt + 1, False
        run.jobs = [("plan", None)] if from_the_start or not run.tasks else _jobs_for(run.tasks)
        self.hub.runs[run.id, run.attempt] = "in_progress"

    def cancel(self, run):
        run.cancelled, run.jobs = True, [("settle", None)]

    def end(self, run):
        run.jobs = []
        self.hub.runs[run.id, run.attempt] = "completed"

    def finish(self, run):
        while run.jobs:
            self.play(run)

    def play(self, run):
        """The run's next job. When its runner dies, the rest of the run and the upload may go with it."""
        job = Job(run, *run.jobs.pop(0))
        self.playing.append(job)
        self.story.append(f"{self.now:%d %H:%M} run {run.id % 1000}.{run.attempt}: {job.stage}")
        try:
            self._stage(job)
        except LoopError as error:
            self.story.append(f"  red: {error.cause}")
        except Killed:
            self.story.append(f"  killed at {self.kills[-1]}")
        finally:
            self.playing.pop()
        if job.task:
            self._upload(job, is_lost=job.dead and self.random.random() < 0.3)
        if not run.jobs or (job.dead and self.random.random() < 0.5):
            self.end(run)

    def _stage(self, job):
        run, context = job.run, self._context(job.run)
        if job.stage == "plan":
            run.day, run.tasks = f"{self.now:%Y-%m-%d}", []
            report = plan(context, self.request)
            run.tasks, run.jobs = report.tasks, _jobs_for(report.tasks)
        elif job.stage == "settle":
            report = settle(context, self.request, run.cancelled)
        else:
            (make if job.stage == "make" else check)(context, job.task)
            return
        self.story += [f"  red: {error.cause}" for error in report.errors]

    def _context(self, run):
        """Git reaches the repository by its path, which is cheaper than HTTP."""
        environ, folder = self.environ, self.folder / str(run.id)
        forge = GitHubForge(self.hub.name, environ, folder)
        forge.mirror = Mirror(forge.mirror.directory, str(self.hub.repo.path), shallow=True)
        this = Run(id=str(run.id), attempt=run.attempt)
        return Context(
            forge,
            this,
            environ,
            folder / "artifacts",
            lambda text: self.story.append(f"  {text}"),
            lambda: self.now,
        )

    def _upload(self, job, is_lost):
        saved = self.folder / str(job.run.id) / "artifacts" / job.stage / job.task
        if is_lost:
            shutil.rmtree(saved, ignore_errors=True)
        if saved.exists():
            with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
                for path in saved.iterdir():
                    archive.write(path, path.name)
            self.hub.artifacts[job.run.id, f"loopwright-{job.stage}-{job.task}"] = content.getvalue()

    def _reach(self, job, write, side):
        self.points.append(point := Point(job.stage, write, side, job.writes[write]))
        try:
            self.at(point)
        except Killed:
            job.dead = True
            self.kills.append(point)
            raise

    def intercepting(self, owner, method, name_of):
        """`name_of` names a call that is a write."""
        real = getattr(owner, method)

        def intercepted(*args, **options):
            job = self.playing[-1]
            if not (write := name_of(*args[1:])):
                return real(*args, **options)
            if job.dead:
                raise Killed
            job.writes[write] += 1
            self._reach(job, write, "before")
            billed = self.model.bill
            try:
                result = real(*args, **options)
            finally:
                for pull in self.hub.pulls if write == "push work" else ():
                    self.hub.pushed(pull.head)
                claim = f"{job.run.id}.{job.run.attempt}.{job.task}"
                self.bills += {(job.run.day, claim): self.model.bill - billed}
            self._reach(job, write, "after")
            return result

        return mock.patch.object(owner, method, intercepted)


def hang_up():
    """At a push, before or after it has taken effect."""
    raise GitError("push", "the remote end hung up unexpectedly")


def _jobs_for(tasks):
    legs = [(stage, task) for stage in ("make", "check") for task in tasks]
    return [*legs, ("settle", None)] if tasks else []


def _push(*words):
    if words[0] == "push":
        return "push state" if words[-1].endswith("/state") else "push work"
    return None


def _request(verb, path, *_):
    parts = path.split("/")
    return None if verb == "GET" else f"{verb} {parts[2 if parts[0] == 'issues' and verb != 'PATCH' else 0]}"


@contextmanager
def new_world(seed=0):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="simulation-")))
        world = World(
            folder, stack.enter_context(fake_github(folder / "hub")), stack.enter_context(fake_model()), seed
        )
        for owner, method, name_of in (
            (Mirror, "run", _push),
            (Api, "rest", _request),
            (MessagesClient, "_streamed", lambda *_: "model call"),
            (Artifacts, "save_patch", lambda *_: "patch"),
            (Artifacts, "save", lambda *_: "result"),
        ):
            stack.enter_context(world.intercepting(owner, method, name_of))
        stack.enter_context(compiling_templates_once())
        yield world
