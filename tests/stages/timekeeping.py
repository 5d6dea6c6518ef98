"""A local repository whose ticks run at chosen times."""

from datetime import UTC, datetime, timedelta

from loopwright.forge.clone import Clone
from loopwright.forge.local.forge import LocalForge
from loopwright.models.state import Run
from loopwright.operations.schedule import add_schedule
from loopwright.policy.schedule.phrases import parse_duration, parse_when
from loopwright.stages.context import Context, RunRequest
from loopwright.stages.run import run
from tests.rig import PATH, by_command, loop_yaml


def answering(command, **settings):
    """A loop.yaml whose reporter is a command, which reads the prompt from standard input."""
    agents = {**by_command("echo more >> notes.txt"), "reporter": {"engine": "command", "command": command}}
    return loop_yaml(**{"agents": agents, "sandbox": "none", "verify": ["true"], "loops": {}, **settings})


class Timekeeper:
    def __init__(self, repo, forge=None, **environ):
        self.repo, self.forge = repo, forge or LocalForge(Clone.around(repo.path))
        self.now, self.environ = datetime(2027, 1, 11, 8, 5, tzinfo=UTC), {"PATH": PATH, **environ}

    def context(self, tick=1):
        this = Run(id=f"local-{self.now:%d-%H%M%S}", attempt=tick)
        artifacts = self.forge.runs.artifacts(this)
        return Context(self.forge, this, self.environ, artifacts, lambda _: None, lambda: self.now)

    def add(self, when, prompt=None, lifetime="7d", level="L1"):
        timing, due = parse_when(when, self.now, lambda: "UTC")
        return add_schedule(self.context(), prompt, timing, due, parse_duration(lifetime), level)

    def tick(self, on_schedule=True, **later):
        """Returns how many commits it made to the state."""
        self.now += timedelta(**later)
        before = self._commits()
        self.report = run(self.context, RunRequest(on_schedule=on_schedule))
        return self._commits() - before

    def _commits(self):
        return int(self.repo.git("rev-list", "--count", "--branches=loopwright/*"))

    def section(self, title):
        return self.repo.stored("STATE.md").partition(f"\n## {title}")[2].partition("\n## ")[0]

    def edit_page(self, old, new):
        mirror, page = self.forge.mirror, self.repo.stored("STATE.md")
        assert old in page
        tip = mirror.fetch("loopwright/state")
        tree = mirror.with_files(tip, {"STATE.md": page.replace(old, new, 1).encode()})
        assert mirror.push("loopwright/state", mirror.commit(tree, [tip], "Edit\n", self.now), tip)
