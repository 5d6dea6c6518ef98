"""One tiny task from issue to pull request, on a real GitHub repository and with a real model.

Run it with `python -m tests.live.smoke`. docs/verification.md has its variables.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from loopwright.errors import LoopError
from loopwright.forge.github.forge import GitHubForge
from loopwright.forge.state_branch import STATE_BRANCH

CAP_USD = 1
_REQUIRED = ("LOOPWRIGHT_LIVE_REPO", "LOOPWRIGHT_LIVE_TOKEN", "LOOPWRIGHT_LIVE_KEY")
_PASSED_ON = re.compile(
    r"PATH|PYTHONPATH|GITHUB_(API|SERVER)_URL|ANTHROPIC_BASE_URL|SSL_CERT_\w+|(?i:(https?|no)_proxy)"
)
_OF_A_NEW_REPOSITORY = {"README.md", "LICENSE", ".gitignore"}
_TITLE = "add subtracts"
_BODY = "`add(1, 2)` in calc.py gives -1, and should give 3. Fix it, and add a test as tests/test_sum.py."
_PROJECT = {
    ".gitignore": "__pycache__/\n",
    "calc.py": "def add(a, b):\n    return a - b\n",
    "tests/test_calc.py": "from calc import add\n\nassert add(2, 0) == 2\n",
    "loop.yaml": f"""version: 1
verify: ["for test in tests/test_*.py; do PYTHONPATH=. python3 $test || exit 1; done"]
budget: {{task_usd: {CAP_USD}, day_usd: {CAP_USD}, month_usd: {CAP_USD}}}
attempts: 1
loops:
  issue-queue: {{level: L2}}
  daily-triage:
""",
}


def settings(environ):
    """All that the loop gets. A token or key that merely lies in the environment is never used."""
    if missing := [name for name in _REQUIRED if not environ.get(name, "").strip()]:
        raise LoopError(f"The live test needs {', '.join(missing)}.", "See docs/verification.md.")
    repo, token, key = (environ[name].strip() for name in _REQUIRED)
    if not re.fullmatch(r"[\w-]+/([\w.-]*[-_.])?scratch([-_.][\w.-]*)?", repo, re.IGNORECASE):
        raise _not_scratch(repo, "its name lacks the word `scratch`")
    passed = {name: value for name, value in environ.items() if _PASSED_ON.fullmatch(name)}
    return repo, {**passed, "GITHUB_TOKEN": token, "ANTHROPIC_API_KEY": key}


def _not_scratch(repo, why):
    return LoopError(
        f"{repo} is not plainly a scratch repository: {why}.",
        "Make a new one with only a README, such as OWNER/loopwright-scratch.",
    )


def _require_unused(forge, head):
    found = {
        "files": set(forge.mirror.names(head)) - _OF_A_NEW_REPOSITORY,
        "branches": forge.mirror.tips("").keys() - {forge.default_branch()},
        "open issues": {f"#{each.number}" for each in forge.facts.open_issues()},
        "open pull requests": {f"#{each.number}" for each in forge.facts.open_pulls()},
    }
    for kind, names in found.items():
        if names:
            raise _not_scratch(forge.name, f"it has {kind} ({', '.join(sorted(names)[:3])})")


def _require(holds, what):
    if not holds:
        raise LoopError(f"The live test expected {what}.", "See what the loop said above.")


def _move(forge, branch, commit, expected):
    _require(forge.mirror.push(branch, commit, expected), f"that nobody else pushes to {branch}")


def _delete(forge, branch):
    """GitHub closes a pull request whose branch is deleted."""
    if tip := forge.mirror.tip(branch):
        _move(forge, branch, None, tip)


def _set_up(forge, undo):
    """Gives the issue's number. Each step is undone even if undoing another fails."""
    mirror, branch = forge.mirror, forge.default_branch()
    _require_unused(forge, head := mirror.fetch(branch))
    tree = mirror.with_files(head, {path: text.encode() for path, text in _PROJECT.items()})
    sample = mirror.commit(tree, [head], "Add the live test's project", datetime.now(UTC))
    _move(forge, branch, sample, head)
    undo.callback(_move, forge, branch, head, sample)
    undo.callback(_delete, forge, STATE_BRANCH)
    number = forge.api.rest("POST", "issues", "issues: write", {"title": _TITLE, "body": _BODY})["number"]
    undo.callback(forge.api.rest, "PATCH", f"issues/{number}", "issues: write", {"state": "closed"})
    undo.callback(_delete, forge, f"agent/issue-{number}")
    forge.api.rest("POST", f"issues/{number}/labels", "issues: write", {"labels": ["agent:queued"]})
    return number


def _run(repo, env, folder):
    command = [sys.executable, "-m", "loopwright", "run", "--repo", repo, "--json"]
    done = subprocess.run(command, cwd=folder, env={**env, "HOME": folder}, stdout=subprocess.PIPE, text=True)
    print(done.stdout, file=sys.stderr)
    _require(done.returncode == 0, "the run to exit with 0")
    return json.loads(done.stdout)["tasks"]


def _judge(forge, number, tasks):
    _require([task["status"] for task in tasks] == ["review"], "one task, ready for review")
    forge.facts.forget()
    pulls, issues = forge.facts.open_pulls(), forge.facts.open_issues()
    _require([pull.branch for pull in pulls] == [f"agent/issue-{number}"], "one open pull request")
    _require("Evidence: proven" in pulls[0].body, "a proven fix")
    _require([issue.labels for issue in issues] == [("agent:review",)], "the label `agent:review`")
    _require(0 < tasks[0]["usd"] <= CAP_USD, f"a spend above nothing and within ${CAP_USD}")
    return f"Passed: {pulls[0].url} was proven for ${tasks[0]['usd']:.2f}, and is closed again."


def smoke(environ):
    repo, env = settings(environ)
    with tempfile.TemporaryDirectory(prefix="loopwright-live-") as folder, ExitStack() as undo:
        forge = GitHubForge(repo, env, Path(folder, "own"), shallow=True)
        number = _set_up(forge, undo)
        return _judge(forge, number, _run(repo, env, folder))


if __name__ == "__main__":
    try:
        print(smoke(os.environ))
    except LoopError as error:
        sys.exit(f"Error: {error.cause}\nFix: {error.fix}")
