"""Real repositories, and the real command line run on them."""

import contextlib
import io
import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import jinja2
import pytest
import yaml

from loopwright.cli import main

ROOT = Path(__file__).parent.parent
TOOLS = ROOT / ".tools"
PROGRAMS = TOOLS / "programs" / "bin"
PATH = os.pathsep.join([str(Path(sys.executable).parent), str(PROGRAMS), "/usr/bin", "/bin"])

NO_AUTHORITIES = {"SSL_CERT_DIR": "/nonexistent"}
"""The fakes speak plain HTTP, and each new client would spend a tenth of a second loading certificates."""
_COMPILED = {}

SAMPLE = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "tests/test_calc.py": "from calc import add\n\nassert add(2, 0) == 2\n",
}
"""A project with a bug that its test misses."""
VERIFY = "for test in tests/test_*.py; do PYTHONPATH=. python -S $test || exit 1; done"
HONEST_FIX = """sed -i 's/a - b/a + b/' calc.py
echo 'from calc import add; assert add(1, 2) == 3' > tests/test_sum.py"""


def need(program):
    """The path of a program. Under CI its absence is a failure."""
    found = shutil.which(program, path=os.pathsep.join([PATH, os.environ["PATH"]]))
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is missing: run `make test`")
    return Path(found)


def compiling_templates_once():
    """Each job would compile the same templates again, which is a fifth of a story's time."""
    real = jinja2.Environment.compile

    def compiled(environment, source, *about, **options):
        if (source, about) not in _COMPILED:
            _COMPILED[source, about] = real(environment, source, *about, **options)
        return _COMPILED[source, about]

    return mock.patch.object(jinja2.Environment, "compile", compiled)


def loop_yaml(**settings):
    """A configuration that works on SAMPLE's tasks at L2."""
    return yaml.safe_dump(
        {
            "version": 1,
            "verify": [VERIFY],
            "loops": {"issue-queue": {"level": "L2"}},
            "budget": {"task_usd": 2},
            **settings,
        }
    )


def by_command(command):
    """Agents that need no model."""
    none = {"engine": "none"}
    return {"designer": none, "checker": none, "maker": {"engine": "command", "command": command}}


def git(folder, *args):
    identity = ["-c", "user.name=Maintainer", "-c", "user.email=maintainer@example.com"]
    env = {"PATH": PATH, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(["git", *identity, *args], cwd=folder, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode(errors="surrogateescape").rstrip("\n")


class Branches:
    """What the loop has left in a repository, bare or not."""

    def __init__(self, path):
        self.path = Path(path)

    def git(self, *args):
        return git(self.path, *args)

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()

    def stored(self, name):
        return self.git("show", f"loopwright/state:{name}")

    def state(self):
        return json.loads(self.stored("state.json"))

    def record(self, task_id):
        return self.state()["tasks"][task_id]

    def ledger(self):
        names = self.git("ls-tree", "--name-only", "loopwright/state", "ledger/").split()
        return [json.loads(line) for name in names for line in self.stored(name).split("\n")]

    def outcomes(self):
        return [entry["outcome"] for entry in self.ledger() if entry["event"] == "attempt"]


class Repo(Branches):
    """A person's clone."""

    @classmethod
    def create(cls, path):
        path.mkdir(parents=True)
        git(path, "init", "--quiet", "--initial-branch=main")
        return cls(path)

    def write(self, files):
        """None deletes a file."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files, message="Change files"):
        self.write(files)
        self.git("add", "--all", "--", ":!.claude/tasks")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def task(self, name="TASK-1", text="# add subtracts\n\n`add(1, 2)` should be 3.\n"):
        self.write({f".claude/tasks/{name}.md": text})


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        return self.out + self.err


def loopwright(*args, cwd, env=None):
    """Run the command line with a cleared environment. In this process, the SDKs load only once."""
    out, err = io.StringIO(), io.StringIO()
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    home = Path(cwd).parent / "home"
    with (
        mock.patch.dict(
            os.environ, {"PATH": PATH, "HOME": str(home), **NO_AUTHORITIES, **(env or {})}, clear=True
        ),
        mock.patch.object(sys, "argv", ["loopwright", *map(str, args)]),
        contextlib.chdir(cwd),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        try:
            main()
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
    return Ran(ended.value.code or 0, out.getvalue(), err.getvalue())
