"""Play the command line against the fake: on a laptop, or as the jobs of one workflow run."""

import io
import json
import re
import zipfile

from tests.rig import HONEST_FIX, ROOT, SAMPLE, Ran, by_command, loop_yaml, loopwright

_TEMPLATE = (ROOT / "workflows-templates/loopwright-loop.yml").read_text()
# Its cron is quick enough for every cadence that a test sets.
CALLER = {".github/workflows/loop.yml": _TEMPLATE.replace("17 */6", "17,47 *")}


def project(maker=HONEST_FIX, **settings):
    """The sample, set up for the loop. It has no sandbox, which saves time where GitHub is the subject."""
    config = loop_yaml(**{"agents": by_command(maker), "sandbox": "none", **settings})
    return {**SAMPLE, **CALLER, "loop.yaml": config}


def on_laptop(hub, *args, **env):
    folder = hub.folder / "laptop" / "work"
    folder.mkdir(parents=True, exist_ok=True)
    return loopwright("run", "--repo", hub.name, *args, cwd=folder, env={**hub.environ, **env})


class WorkflowRun:
    """Every job starts on an empty runner, and only the artifacts pass between them."""

    def __init__(self, hub, event="workflow_dispatch", **env):
        self.hub = hub
        self.id = next(hub.ids)
        self.folder = hub.folder / "runs" / str(self.id)
        self.jobs = []
        self.env = {
            **hub.environ,
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTOR": "maintainer",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_REPOSITORY": hub.name,
            "GITHUB_RUN_ID": str(self.id),
            "GITHUB_RUN_ATTEMPT": "1",
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary.md"),
            "GITHUB_WORKFLOW_REF": f"{hub.name}/.github/workflows/loop.yml@refs/heads/main",
            **env,
        }
        hub.runs[self.id, 1] = "in_progress"

    def stage(self, name, *args, **env):
        work = self.folder / f"runner-{len(self.jobs)}" / "work"
        work.mkdir(parents=True)
        env = {**self.env, "RUNNER_TEMP": str(work.parent), **env}
        ran = loopwright("stage", name, "--artifacts", self.folder / "artifacts", *args, cwd=work, env=env)
        self.jobs.append(ran)
        if name in ("make", "check"):
            self._upload(name, args[args.index("--task") + 1])
        return ran

    def _upload(self, stage, task):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for path in (self.folder / "artifacts" / stage / task).glob("*"):
                archive.write(path, f"{task}/{path.name}")
        self.hub.artifacts[self.id, f"loopwright-{stage}-{task}"] = content.getvalue()

    def work(self, *plan_args):
        """Plan, then make and check with a token that only reads. Gives the tasks."""
        planned = self.stage("plan", *plan_args)
        tasks = json.loads(planned.out)["tasks"] if planned.out else []
        for name in ("make", "check"):
            for task in tasks:
                self.stage(
                    name,
                    "--task",
                    task,
                    GITHUB_TOKEN=self.hub.token(contents="read", issues="read", pull_requests="read"),
                )
        return tasks

    def end(self):
        """The worst exit code, and the output of every job."""
        self.hub.runs[self.id, 1] = "completed"
        out, err = ("".join(getattr(job, stream) for job in self.jobs) for stream in ("out", "err"))
        return Ran(max(job.code for job in self.jobs), out, err)

    @property
    def summary(self):
        return (self.folder / "summary.md").read_text()


def tick(hub, *args, **env):
    """One whole run. Plan and, when there are tasks, settle are given `args`."""
    run = WorkflowRun(hub, **env)
    if run.work(*args):
        run.stage("settle", *args)
    return run.end()


def complaint(ran):
    """The one error of a failed run, with its fix."""
    starts = re.split(r"(?m)^(?:::error[^:]*::|Error: )", ran.err)
    assert (ran.code, len(starts)) == (1, 2), ran.text
    assert "Fix: " in starts[1] and "Traceback" not in ran.text
    return starts[1]


def writes(hub):
    return [str(request) for request in hub.requests if request.writes]
