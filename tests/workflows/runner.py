"""Run the shipped callers under act, against the fake GitHub."""

import compileall
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tests.fakes.github.records import ACTIONS, Token
from tests.rig import PATH, ROOT, TOOLS, Repo, need
from tests.workflows.files import HOME, TEMPLATES, WORKFLOWS, jobs_of, load, template
from tests.workflows.namespace import require_isolation

_SHIPPED = [ROOT / "action.yml", *WORKFLOWS.glob("*.yml"), *TEMPLATES.glob("*.yml")]
_PINNED = {pin for path in _SHIPPED for pin in re.findall(r"uses: (\S+@[0-9a-f]{40})", path.read_text())}
_STAND_INS = Path(__file__).parent / "stand_ins"


@dataclass
class Finished:
    ok: bool
    log: str
    jobs: list
    """The id of each job that reached the action, in order."""
    artifacts: dict
    """The content of each file, by `artifact name/path`."""


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class Runner:
    def __init__(self, folder, hub):
        require_isolation()
        self.hub = hub
        self.folder = folder
        self.variables, self.secrets, self.env = {}, {}, {}
        self._caller = None
        self._app = Repo.create(folder / "app")
        self._token = hub.token()
        hub.before.append(self._hold_to_the_jobs_permissions)
        for name in ("src", ".github"):
            shutil.copytree(ROOT / name, folder / "loopwright" / name)
        for name in ("action.yml", "requirements.lock"):
            shutil.copy(ROOT / name, folder / "loopwright")
        compileall.compile_dir(folder / "loopwright" / "src", quiet=1)
        # The real uv, with what it would download already at hand.
        python, cache = Path(sys.executable).resolve().parent, TOOLS / "action-cache"
        offline = f"PATH={shlex.quote(str(python))}:$PATH UV_OFFLINE=1 UV_CACHE_DIR={shlex.quote(str(cache))}"
        script(folder / "uv" / "uv", f'{offline} exec {shlex.quote(str(need("uv")))} "$@"')
        script(folder / "bin" / "sudo", "exit 1")

    def install(self, name, files=None, edit=lambda text: text, folder=TEMPLATES):
        """Commit a template, as a user would."""
        path = f".github/workflows/{template(name).name}"
        caller = {path: edit((folder / template(name).name).read_text())}
        self._caller = self._app.path / path
        self._app.commit(caller)
        self.hub.commit({**caller, **(files or {})})

    def crash(self, command, task):
        """Kill that stage, once and without warning, while it waits for an answer from GitHub."""
        marks = {f"LOOPWRIGHT_INPUT_COMMAND={command}".encode(), f"LOOPWRIGHT_INPUT_TASK={task}".encode()}
        killed = []

        def kill(_request):
            # This /proc is the namespace's own, and shows only what the test started.
            for process in Path("/proc").glob("[0-9]*") if not killed else ():
                with suppress(OSError):
                    is_stage = b"from-inputs" in (process / "cmdline").read_bytes()
                    if is_stage and marks <= set((process / "environ").read_bytes().split(b"\0")):
                        os.kill(int(process.name), signal.SIGKILL)
                        killed.append(process)

        self.hub.before.append(kill)

    def _started(self):
        return (self.folder / "jobs").read_text().split()

    def _hold_to_the_jobs_permissions(self, request):
        """act has one token for all jobs. Stages never overlap, so the latest to start is the one asking."""
        if request.token is self.hub.tokens[self._token]:
            jobs = jobs_of(load(self._caller))
            granted = jobs[[next(iter(jobs)), *self._started()][-1]]["permissions"]
            request.token = Token(ACTIONS, {name.replace("-", "_"): level for name, level in granted.items()})

    def run(self, event, payload=None):
        run_id, hub = next(self.hub.ids), self.hub
        artifacts = self.folder / "artifacts" / str(run_id)
        artifacts.mkdir(parents=True)
        (self.folder / "jobs").write_text("")
        (self.folder / "event.json").write_text(json.dumps(payload or {}))
        hub.runs[run_id, 1] = "in_progress"
        done = subprocess.run(
            [need("act"), event, *self._options(run_id)],
            cwd=self._app.path,
            env={
                "ACT_DISABLE_VERSION_CHECK": "1",
                "HOME": self.folder / "home",
                "PATH": f"{self.folder / 'bin'}:{PATH}",
            },
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        hub.runs[run_id, 1] = "completed"
        print(done.stdout)
        files = (path for path in artifacts.rglob("*") if path.is_file())
        kept = {str(path.relative_to(artifacts)): path.read_text() for path in files}
        return Finished(not done.returncode, done.stdout, self._started(), kept)

    def _options(self, run_id):
        hub = self.hub
        env = {
            **{name: value for name, value in hub.environ.items() if name.endswith("_URL")},
            "GITHUB_REPOSITORY": hub.name,
            "GITHUB_RUN_ID": run_id,
            "GITHUB_WORKFLOW_REF": f"{hub.name}/.github/workflows/{self._caller.name}@refs/heads/main",
            "RIG": self.folder,
            **self.env,
        }
        repositories = {pin: _STAND_INS / pin.partition("@")[0].partition("/")[2] for pin in _PINNED}
        pairs = {
            "env": env,
            "var": self.variables,
            "secret": {"GITHUB_TOKEN": self._token, **self.secrets},
            "local-repository": {HOME: self.folder / "loopwright", **repositories},
        }
        return [
            f"--workflows={self._caller}",
            f"--eventpath={self.folder / 'event.json'}",
            f"--action-cache-path={self.folder / 'act'}",
            "--actor=maintainer",
            "--platform=ubuntu-24.04=-self-hosted",
            "--platform=ubuntu-latest=-self-hosted",
            "--container-daemon-socket=-",
            "--concurrent-jobs=4",
            "--no-skip-checkout",
            "--no-cache-server",
            "--cache-server-addr=127.0.0.1",
            "--artifact-server-addr=127.0.0.1",
            *(f"--{flag}={name}={value}" for flag, given in pairs.items() for name, value in given.items()),
        ]
