"""How many public projects work with what `init` writes, unedited.

python -m tests.benchmarks.adoption FOLDER [PROJECT...]

FOLDER holds a clone of each project in adoption.yaml, with its submodules. Each is taken at the parent of
its fix. It passes if `audit` passes both checks of `verify`, the fix is `proven`, and two broken fixes are
`failed`. A project stops at its first miss.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, chdir, nullcontext
from pathlib import Path
from unittest import mock

import yaml
from click.testing import CliRunner

from loopwright.cli import audit, init
from loopwright.ecosystems import ecosystem_of
from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.loops.config import load_config
from loopwright.proof.baseline import run_baseline
from loopwright.proof.file_kinds import is_test_code
from loopwright.proof.prove import prove
from loopwright.workspace.preparation import prepared
from tests.benchmarks.measuring import verdict
from tests.rig import git

PROJECTS = yaml.safe_load(Path(__file__).with_name("adoption.yaml").read_text())
TARGET = 18
EXPECTED = {
    "verify-passes": "passed",
    "verify-notices": "passed",
    "the fix": "proven",
    "its tests alone": "failed",
    "source that does not compile": "failed",
}


def loopwright(folder, command, *words):
    with chdir(folder):
        return json.loads(CliRunner().invoke(command, [*words, "--json"], catch_exceptions=False).stdout)


class SharedSetUp:
    """One checkout for `init`, `audit` and the proofs, since setting it up takes most of the time."""

    def __init__(self, stack):
        self._stack, self._checkouts, self.baseline = stack, {}, None
        stack.enter_context(mock.patch("loopwright.scaffold.trial.prepared", self.prepared))
        stack.enter_context(mock.patch("loopwright.audit.verify.prepared", self.prepared))
        stack.enter_context(mock.patch("loopwright.audit.verify.run_baseline", self._run_baseline))

    def prepared(self, source, base, config, *others, **options):
        key = config.model_dump_json(include={"toolchains", "setup", "services", "env"})
        if key not in self._checkouts:
            self._checkouts[key] = self._stack.enter_context(prepared(source, base, config, *others))
        return nullcontext(self._checkouts[key])

    def _run_baseline(self, *arguments):
        self.baseline = run_baseline(*arguments)
        return self.baseline


def patches(repository, fix):
    """The real fix, and two that are made from it without looking at the project."""
    changed = repository.fields("diff", "-z", "--name-only", f"{fix}^", fix)
    source = [path for path in changed if ecosystem_of(path).suffixes and not is_test_code(path)]
    unfinished = {
        path: content + b"\n(\n" for path in source if (content := repository.read(f"{fix}^", path))
    }
    base = repository.word("rev-parse", f"{fix}^^{{tree}}")
    return {
        "the fix": fix,
        "its tests alone": repository.graft(base, fix, filter(is_test_code, changed)),
        "source that does not compile": repository.with_files(base, unfinished),
    }


def adopted(folder, fix, shared):
    """Each result, and what was said about it."""
    started = loopwright(folder, init.command, "--try")
    yield "init", "ran", "\n".join([*started["tried"], *started["notes"]])
    for check in loopwright(folder, audit.command)["checks"]:
        if check["id"] in EXPECTED:
            yield (
                check["id"],
                check["status"],
                "\n".join(f"{step['cause']}\n{step['fix']}" for step in check["steps"]),
            )
    clone, config = Clone.around(folder), load_config((folder / "loop.yaml").read_bytes())
    base, purpose = clone.commit_of("main"), git(folder, "log", "-1", "--format=%B", fix)
    with shared.prepared(clone.git, base, config, os.environ, threading.Event()) as checkout:
        for name, tree in patches(clone.git, fix).items():
            head = checkout.git.apply(base, clone.git.diff(base, tree))
            evidence = prove(checkout, config, shared.baseline, head, purpose)
            yield name, evidence.verdict, "\n".join([evidence.reason, *evidence.not_proven])


def passes(clone, fix):
    results = {}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch) / clone.name
        subprocess.run(["cp", "-a", clone, folder], check=True)
        git(folder, "checkout", "--quiet", "--force", "-B", "main", f"{fix}^")
        git(folder, "remote", "set-head", "origin", "--delete")
        try:
            for name, result, said in adopted(folder, fix, SharedSetUp(stack)):
                results[name] = result
                print(f"  {name}: {result}", *said.splitlines(), sep="\n      ", flush=True)
                if result != EXPECTED.get(name, result):
                    break
        except LoopError as error:
            print(f"  stopped: {error}")
    return all(results.get(name) == wanted for name, wanted in EXPECTED.items())


def main(folder, *names):
    if unknown := set(names) - {repository.partition("/")[2] for repository in PROJECTS}:
        sys.exit(f"adoption.yaml has no project {', '.join(sorted(unknown))}.")
    outcomes = {}
    for repository, project in PROJECTS.items():
        name = repository.partition("/")[2]
        if not names or name in names:
            print(f"{repository} ({project['toolchain']})", flush=True)
            started = time.monotonic()
            outcomes[name] = passes(Path(folder).resolve() / name, project["fix"])
            print(
                f"  {'PASSED' if outcomes[name] else 'MISSED'} in {time.monotonic() - started:.0f} s",
                flush=True,
            )
    score, needed = sum(outcomes.values()), len(outcomes) if names else TARGET
    return verdict({f"{score} of {len(outcomes)} projects work unedited, and {needed} must": score >= needed})


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
