"""Public projects to prove patches on. Their tools are installed once, and shown to the sandbox read-only."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

from loopwright.loops.config import load_config

_PYTEST = "python -m pytest -q -p no:cacheprovider --junitxml={junit}"
_VITEST = (
    "node_modules/.bin/vitest run --pool=threads --no-isolate "
    "--reporter=default --reporter=junit --outputFile.junit={junit}"
)
_CARGO = "cargo test --offline --no-fail-fast"


def _python(tools, options="", setup=()):
    return {
        "setup": list(setup),
        "verify": [{"run": f"{_PYTEST} {options}", "only": f"{_PYTEST} {{tests}}"}],
        "env": {"PATH": f"{tools}/venv/bin:$PATH", "PYTHONPATH": "$PWD/src:$PWD"},
    }


def _vitest(tools):
    return {
        "setup": [f"mkdir node_modules && ln -s {tools}/node_modules/{{.bin,*}} node_modules"],
        "verify": [{"run": _VITEST, "only": f"{_VITEST} --testNamePattern={{pattern}}"}],
    }


def _go(tools):
    return {
        "setup": [
            f"mkdir ~/.cache && cp -r {tools}/go-build ~/.cache",
            "test -e go.mod || go mod init example/old",
        ],
        "verify": [{"run": "go test -vet=off ./...", "only": "go test -vet=off ./... -run {pattern}"}],
    }


@dataclass(frozen=True)
class Project:
    ecosystem: str
    repository: str
    last_commit: str
    """Where its run of consecutive commits ends."""
    settings: object

    def config(self, tools, **more):
        settings = {"version": 1, "sandbox": {"read": [str(tools)]}, **self.settings(tools), **more}
        return load_config(json.dumps(settings).encode())


_VERSION = "echo '__version__ = \"0\"' > src/humanize/_version.py"
_METADATA = "mkdir src/humanize-0.dist-info && echo 'Version: 0' > src/humanize-0.dist-info/METADATA"
"""Older commits read their version from here."""
PROJECTS = {
    "tomli": Project("Python", "hukkin/tomli", "920e20b", _python),
    "humanize": Project(
        "Python",
        "python-humanize/humanize",
        "c3a124c",
        lambda tools: _python(tools, "tests --ignore tests/test_benchmarks.py", [_VERSION, _METADATA]),
    ),
    "cachetools": Project("Python", "tkem/cachetools", "28d4506", _python),
    "boltons": Project("Python", "mahmoud/boltons", "967864f", lambda tools: _python(tools, "tests")),
    "ufo": Project("Node", "unjs/ufo", "11308c0", _vitest),
    "content-disposition": Project("Node", "jshttp/content-disposition", "1a542fe", _vitest),
    "pflag": Project("Go", "spf13/pflag", "5fdac2d", _go),
    "semver": Project("Go", "Masterminds/semver", "71f2b39", _go),
    "go-humanize": Project("Go", "dustin/go-humanize", "4d1d908", _go),
    "strsim-rs": Project(
        "Rust",
        "rapidfuzz/strsim-rs",
        "43d4443",
        lambda _: {"verify": [{"run": _CARGO, "only": f"{_CARGO} --tests -- {{tests}}"}]},
    ),
}


def install_tools(tools):
    if (tools / "installed").exists():
        return
    (tools / "warm").mkdir(parents=True, exist_ok=True)
    (tools / "warm/warm_test.go").write_text(
        'package warm\nimport (_ "encoding/csv"; _ "encoding/json"; _ "math/big"; _ "net"; _ "database/sql"; '
        '_ "os/exec"; _ "testing/quick"; "testing")\nfunc TestWarm(t *testing.T) {}\n'
    )
    for command in (
        [sys.executable, "-m", "venv", "--copies", "venv"],
        ["venv/bin/pip", "install", "--quiet", "pytest", "freezegun"],
        ["npm", "install", "--silent", "--prefix", ".", "vitest@3", "@borderless/ts-scripts@0.15"],
        ["go", "test", "warm/warm_test.go"],
    ):
        subprocess.run(command, cwd=tools, env={**os.environ, "GOCACHE": str(tools / "go-build")}, check=True)
    (tools / "installed").touch()
