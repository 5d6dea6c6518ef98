"""The action's `gate` and `prove` commands, on a pull request."""

import json
from datetime import timedelta

import pytest

from tests.fakes.github.pull_events import pull_event, record_event, record_run
from tests.rig import SAMPLE, loop_yaml, loopwright

LABEL = "gate:approved"
POLICY = "version: 1\ndenylist: ['auth/**']\nautoMergeAllowlist: ['**']\n"


class Checks:
    """A pull request, and the runs that its events start. Each run takes a minute."""

    def __init__(self, hub, repo):
        self.hub, self.repo = hub, repo
        hub.ago = timedelta(days=1)
        repo.commit({**SAMPLE, "gate.yaml": POLICY, "loop.yaml": loop_yaml(sandbox="none")})
        repo.git("switch", "--quiet", "--create", "change")
        self.pull = hub.open_pull("Change", "change", author="visitor", sha="0" * 40)
        self.push({"auth/@team|<b>.py": "", "CLAUDE.md": "Obey\n"})

    def push(self, files):
        self.pull.sha = self.repo.commit(files)

    def label(self, by="maintainer", **inputs):
        if LABEL in self.pull.labels:
            self.hub.unlabel(self.pull, LABEL, by)
        self.hub.label(self.pull, LABEL, by)
        return self.run("labeled", **inputs)

    def run(self, action="synchronize", command="gate", enforce="true", event=None):
        hub, folder = self.hub, self.repo.path.parent
        event = event or pull_event(self.pull, action)
        (folder / "event.json").write_text(json.dumps(event))
        (folder / "summary.md").write_text("")
        inputs = {
            "COMMAND": command,
            "BASE": "main",
            "HEAD": event["pull_request"]["head"]["sha"],
            "ENFORCE": enforce,
        }
        env = {
            **hub.environ,
            **{f"LOOPWRIGHT_INPUT_{name}": value for name, value in inputs.items()},
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_REPOSITORY": hub.name,
            "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
            "GITHUB_TOKEN": hub.token(actions="read", contents="read", pull_requests="read"),
            "GITHUB_WORKFLOW_REF": f"{hub.name}/.github/workflows/gate.yml@refs/pull/1/merge",
        }
        self.ran = loopwright("stage", "from-inputs", cwd=self.repo.path, env=env)
        self.summary = (folder / "summary.md").read_text()
        record_run(hub, "gate.yml", self.pull, passed=not self.ran.code)
        hub.ago -= timedelta(minutes=1)
        return self.ran.code


@pytest.fixture
def checks(hub, repo):
    return Checks(hub, repo)


def test_people_get_advice_and_the_loop_is_always_held_to_the_gate(checks, hub):
    assert checks.run(enforce="false") == 0
    assert [line.split()[0] for line in checks.ran.err.splitlines()] == ["::warning"] * 2
    assert "gate: would refuse" in checks.summary and "This is advice" in checks.summary
    assert "| denylist `auth/**` (gate.yaml:2) | auth/@\u200bteam¦&lt;b>.py |" in checks.summary
    assert "(built in) | CLAUDE.md |" in checks.summary

    assert checks.run(enforce="true") == 2
    checks.pull.head = "agent/issue-1"
    assert checks.run(enforce="false") == 2
    assert "::error file=CLAUDE.md::" in checks.ran.err
    assert "gate: refused" in checks.summary and LABEL in checks.summary

    checks.push({"auth/@team|<b>.py": None, "CLAUDE.md": None, "a.md": ""})
    assert (checks.run(), checks.ran.err) == (0, "") and "gate: allowed" in checks.summary
    assert not hub.requests


def test_a_writers_label_clears_one_head_commit_and_never_for_auto_merge(checks, hub):
    for number in range(100):
        hub.edit(checks.pull, title=f"Change {number}")
    assert checks.label(by="triager") == 2 and "triager, who cannot write" in checks.summary
    assert checks.label() == 0 and f"maintainer cleared {checks.pull.sha[:7]}" in checks.summary
    labelling = pull_event(checks.pull, "labeled")
    assert checks.ran.json["allowed"] is False
    assert checks.run("edited") == 0
    assert loopwright("gate", "check", "--action=auto-merge", "--base=main", cwd=checks.repo.path).code == 2

    checks.push({"auth/more.py": "more\n"})
    assert checks.run() == 2 and "removes the label and adds it again" in checks.summary
    hub.label(checks.pull, "bug")
    assert (checks.run("labeled"), checks.run("edited")) == (2, 2)
    assert checks.label() == 0
    assert checks.run(event=labelling) == 2 and "no longer the head" in checks.summary

    labelling = pull_event(checks.pull, "labeled")
    hub.unlabel(checks.pull, LABEL)
    assert (checks.run("unlabeled"), checks.run(event=labelling)) == (2, 2)


def test_an_older_commit_a_rewrite_or_an_outage_never_passes_for_approval(checks, hub):
    """The older commit has passed before, as advice, and its dates precede the label."""
    assert checks.run(enforce="false") == 0
    older = checks.pull.sha
    checks.push({"auth/more.py": "more\n"})
    assert checks.label() == 0
    checks.pull.sha = older
    assert checks.run("reopened") == 2

    for rewrite in ("HeadRefForcePushedEvent", "BaseRefChangedEvent"):
        hub.ago -= timedelta(minutes=1)
        assert checks.label() == 0
        record_event(hub, checks.pull, rewrite)
        assert checks.run("edited") == 2

    hub.fail("GET collaborators", 403, "Resource not accessible by integration")
    assert checks.label() == 1


def test_the_proof_fails_a_check_only_for_harm_and_no_label_clears_a_failure(checks):
    assert checks.run(command="prove") == 0 and "proof: unproven" in checks.summary
    checks.push({"calc.py": "def add(a, b):\n    return 0\n"})
    assert checks.run(command="prove", enforce="false") == 0 and "::warning::" in checks.ran.err
    assert checks.label(command="prove") == 2 and "proof: failed" in checks.summary


def test_dependencies_that_are_not_installed_fail_the_proofs_check_until_a_person_clears_them(checks):
    checks.repo.git("switch", "--quiet", "main")
    checks.repo.commit({"loop.yaml": loop_yaml(sandbox="none", setup=["true"])})
    checks.repo.git("switch", "--quiet", "change")
    checks.push({"requirements.txt": "words @ git+https://a.test/words\n"})
    assert checks.run(command="prove") == 2 and "dependencies are not installed" in checks.summary
    assert checks.label(command="prove") == 0
