import pytest

from loopwright.loops.common.updates import risk_between, risk_of, updates_in
from tests.fakes.github.actions import project, tick
from tests.fakes.github.records import Alert, Commit
from tests.loops.watcher import Watcher, item

NAME, BOT = "dependency-sweeper", "dependabot[bot]"
TABLE = "This PR contains the following updates:\r\n\r\n| Package | Change | Age |\r\n|---|---|---|\r\n"


def message(*updates, declared="patch"):
    said = [f"Updates `{name}` from {old} to {new}" for name, old, new in updates]
    if len(updates) == 1:
        said = ["Bumps [{}](https://example.com/x) from {} to {}.".format(*updates[0])]
    fields = [
        f'- dependency-name: "{name}"\n  update-type: version-update:semver-{declared}'
        for name, *_ in updates
    ]
    return "\n".join(["Bump", "", *said, "", "---", "updated-dependencies:", *fields, "..."])


def bump(hub, title, new="1.2.4", ci="SUCCESS", sha=None, signed=True, **fields):
    sha = sha or f"{next(hub.ids):040x}"
    hub.commits[sha] = Commit(hub.now(), message(("lib", "1.2.3", new)), BOT, signed)
    hub.run_checks(sha, {"test": ci})
    return hub.open_pull(title, f"dependabot/{title}", author=BOT, sha=sha, **fields)


@pytest.mark.parametrize(
    ("old", "new", "risk"),
    [
        ("1.2.3", "1.2.10", "patch"),
        ("^1.2.3", "^1.3.0", "minor"),
        ("v4", "v5", "major"),
        ("==2.1", "==2.1.1", "patch"),
        ("0.3.1", "0.3.2", "patch"),
        ("0.3.1", "0.4.0", "major"),
        ("0.0.1", "0.0.2", "major"),
        ("1.2.3", "1.2.4-rc.1", "unknown"),
        ("1.2.3", "1.2.2", "unknown"),
        ("3d3c42e", "bbbca2d", "unknown"),
    ],
)
def test_the_risk_of_a_step(old, new, risk):
    assert risk_between(old, new) == risk


@pytest.mark.parametrize(
    ("author", "text", "risk"),
    [
        ("dependabot", message(("@types/node", "1.0.0", "1.0.1")), "patch"),
        ("dependabot", message(("a", "1.0.0", "1.0.1"), ("b", "1.0.0", "1.1.0")), "minor"),
        ("dependabot", message(("a", "1.0.0", "1.0.1"), declared="major"), "major"),
        ("dependabot", message(("a", "1.0.0", "1.0.1")).replace("...", "- dependency-name: b\n"), "unknown"),
        ("dependabot", message(("a", "6.2.0", "8.4.1"), ("a", "8.4.0", "8.4.1")), "major"),
        ("dependabot", "Update", "unknown"),
        (
            "renovate",
            TABLE + "| [a](u) ([source](u)) | [`1.0.0` → `1.0.1`](u) | 3 |\r\n\r\n---\r\n| x |",
            "patch",
        ),
        ("renovate", TABLE + "| a | `1.0.0` -> `1.0.1` |\n| b | `1.0.0` -> `2.0.0` |", "major"),
        ("renovate", TABLE + "| a | `1.0.0` -> `1.0.1` |\n| lockFileMaintenance | All locks |", "unknown"),
    ],
)
def test_a_pull_request_is_as_risky_as_its_riskiest_update(author, text, risk):
    assert risk_of(updates_in(item(author=author, message=text, body=text))) == risk


def test_only_untouched_patches_are_verified_and_a_new_commit_takes_the_recommendation_back(hub):
    hub.commit({})
    patch, running = bump(hub, "patch"), bump(hub, "running", ci=None)
    bump(hub, "major", "2.0.0")
    for title, fields in {"red": {"ci": "FAILURE"}, "edited": {"commits": 2}, "fork": {"fork": True}}.items():
        bump(hub, title, **fields)
    bump(hub, "unsigned", signed=False)
    hub.alerts += [Alert("lib", "LOW", "Slow"), Alert("lib", "CRITICAL", "Runs code", "1.2.4")]
    watcher = Watcher(hub)
    result = watcher.run(NAME, level="L2")
    assert (result.findings[0].title, len(result.findings)) == ("major", 7), "no permission, so no alerts"
    assert (watcher.queued, result.actions) == (["update-1", "update-2"], [])

    for task_id in watcher.queued:
        watcher.finish(task_id, "passed")
    notes = {note.number: note.markdown for note in watcher.run(NAME, level="L2").actions}
    assert notes[patch.number].startswith("**Recommended") and "CI is running" in notes[running.number]
    assert notes[running.number].startswith("**Not yet")
    assert not watcher.run(NAME, level="L2").actions

    patch.sha, patch.commits = "b" * 40, 2
    [note] = watcher.run(NAME, level="L2").actions
    assert note.markdown.startswith("**A person decides**")

    token = hub.token(
        **dict.fromkeys(["contents", "pull_requests", "checks", "vulnerability_alerts"], "read")
    )
    alert = Watcher(hub, GITHUB_TOKEN=token).run(NAME).findings[0]
    assert (alert.name, alert.rank, alert.lines[0]) == (
        "lib",
        "high",
        "Runs code (requirements.txt; fixed in 1.2.4)",
    )


@pytest.mark.slow
def test_updates_are_verified_on_their_own_branches(hub):
    hub.commit(project(loops={NAME: {"level": "L2"}}))
    good = bump(hub, "good", sha=hub.commit({"requirements.txt": "lib==1.2.4\n"}, "dependabot/good"))
    bad = bump(hub, "bad", sha=hub.commit({"calc.py": "import gone\n"}, "dependabot/bad"))
    assert [tick(hub).code for _ in range(2)] == [0, 0]
    assert "**Recommended.**" in good.comments[0].body
    assert "**Not recommended.**" in bad.comments[0].body and "No module named 'gone'" in bad.comments[0].body
    assert (good.state, hub.repo.outcomes()) == ("open", ["answered", "answered"])


def test_a_package_on_the_denylist_is_left_to_a_person(hub):
    hub.commit({})
    pull = bump(hub, "lib")
    watcher = Watcher(hub)
    (finding,) = watcher.run(NAME, level="L2", denylist=["LI*"]).findings
    assert "on the denylist" in finding.why and watcher.queued == []
    watcher.run(NAME, level="L2", denylist=["li"])
    assert watcher.queued == [f"update-{pull.number}"]


@pytest.mark.parametrize("reporter", [NAME, "pr-babysitter", "daily-triage"])
def test_a_red_update_says_how_to_have_it_fixed(hub, reporter):
    hub.commit({})
    bump(hub, "red", "2.0.0", ci="FAILURE")
    bump(hub, "green", "2.0.0")
    bump(hub, "fork", "2.0.0", ci="FAILURE", fork=True)
    watcher = Watcher(hub)

    def advice(name, **settings):
        findings = watcher.run(name, **settings).findings
        return {each.title: each.why for each in findings if "agent:babysit" in each.why}

    assert list(advice(reporter)) == ["red"] and "With pr-babysitter at L2" in advice(reporter)["red"]
    fixed = advice("pr-babysitter", level="L2") or advice(reporter)
    assert fixed["red"].endswith(". The label `agent:babysit` will have it fixed.")
