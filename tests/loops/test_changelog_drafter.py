import pytest

from loopwright.loops.builtin.changelog_drafter import entry_for
from loopwright.loops.common.history import Commit, changes
from tests.fakes.github.actions import project, tick
from tests.loops.watcher import NOW, Watcher

NAME = "changelog-drafter"


@pytest.mark.parametrize(
    ("subject", "body", "group", "text"),
    [
        ("feat(cli): read stdin", "", "Added", "cli: read stdin"),
        ("fix!: refuse floats", "", "Breaking", "refuse floats"),
        ("refactor: split", "Why.\n\nBREAKING CHANGE: `a` is gone", "Breaking", "split: `a` is gone"),
        ("perf: add faster", "", "Changed", "add faster"),
        ("chore(deps): update lib", "", "Dependencies", "deps: update lib"),
        ("ci: cache", "", "Internal", "cache"),
        ("parser: Fix a crash", "", "Fixed", "parser: Fix a crash"),
        ("Remove Python 3.8", "", "Removed", "Remove Python 3.8"),
        ("Address the reader", "", "Changed", "Address the reader"),
        ("", "", "Changed", ""),
    ],
)
def test_a_commit_is_grouped(subject, body, group, text):
    entry = entry_for(Commit("a" * 40, (), NOW, "Maintainer", subject, body))
    assert (entry.group, entry.text) == (group, text)


def test_a_breaking_commit_marks_the_pull_request_that_brought_it_and_no_later_one():
    def commit(sha, parents, subject, body=""):
        return sha, Commit(sha, tuple(parents), NOW, "Maintainer", subject, body)

    known = dict(
        [
            commit("e", "cd", "Merge pull request #2 from acme/next", "Add div"),
            commit("d", "b", "feat: div"),
            commit("c", "ab", "Merge pull request #1 from acme/next", "Add mul"),
            commit("b", "a", "feat!: refuse floats"),
            commit("a", "", "Start"),
        ]
    )
    assert [str(entry_for(each)) for each in changes(known, "e")[:2]] == [
        "Added: Add div (#2, Maintainer)",
        "Breaking: Add mul; refuse floats (#1, Maintainer)",
    ]


def test_a_local_repository_is_drafted_since_its_last_release(repo):
    repo.commit({"CHANGES.rst": "1.0\n---\n"}, "Add the start")
    repo.git("tag", "--annotate", "v1.0", "--message", "One")
    watcher = Watcher(repo)
    assert not watcher.run(NAME).findings

    for branch, merge in {
        "pull": "Merge pull request #7 from acme/pull\n\nAdd mul",
        "plain": "Merge plain",
    }.items():
        repo.git("switch", "--quiet", "--create", branch)
        repo.git(
            "commit", "--quiet", "--allow-empty", "--author=Visitor <v@example.com>", "-m", f"Fix {branch}"
        )
        repo.git("switch", "--quiet", "main")
        repo.git("merge", "--quiet", "--no-ff", branch, "-m", merge)
    repo.git("tag", "nightly")
    repo.commit({}, "feat!: drop sub (#8)\n\nCo-authored-by: Helper <h@example.com>")
    repo.commit({}, "chore: tidy")
    repo.commit({"CHANGES.rst": "Next\n----\n- mul (#7)\n"}, "Deprecate div (#9)")
    result = watcher.run(NAME, level="L2")
    [draft], [task] = result.findings, result.tasks
    assert (draft.title, draft.why) == ("Draft since v1.0", "4 changes, 1 breaking, and 1 internal left out.")
    assert draft.lines == [
        "Thanks to Helper, Maintainer, Visitor",
        "Breaking: drop sub (#8, Maintainer, Helper)",
        "Added: Add mul (#7, Visitor)",
        "Deprecated: Deprecate div (#9, Maintainer)",
        f"Fixed: Fix plain ({repo.git('rev-parse', 'plain')[:7]}, Visitor)",
    ]
    assert [words in task.body for words in ("CHANGES.rst", "drop sub", "Add mul", "div")] == [1, 1, 0, 0]

    watcher.finish(task.id)
    repo.commit({"CHANGES.rst": "Next\n----\n- mul (#7)\n- sub (#8)\n"}, "Update the changelog (#10)")
    assert (watcher.run(NAME, level="L2").findings, watcher.queued) == ([draft], [])


@pytest.mark.slow
def test_a_pull_request_is_opened_and_closing_it_is_a_no_until_the_next_release(hub):
    hub.commit(project("grep -o 'Added: .*' >> CHANGELOG.md", loops={NAME: {"level": "L2"}}))
    hub.repo.git("tag", "--annotate", "v1.0", "--message", "One", "main")
    hub.commit({}, message="Add mul (#40)")
    assert tick(hub).code == 0
    [pull] = hub.pulls
    assert hub.repo.git("show", f"{pull.sha}:CHANGELOG.md") == "Added: Add mul (#40, Maintainer)"
    pull.state = "closed"
    hub.commit({}, message="Add div (#41)")
    assert tick(hub).code == 0
    assert (hub.pulls, hub.repo.outcomes()) == ([pull], ["accepted"])


def drafted(repo):
    return [line for finding in Watcher(repo).run(NAME).findings for line in finding.lines[1:]]


def test_a_change_and_its_revert_are_both_left_out(repo):
    repo.commit({"a": ""})
    repo.git("tag", "v1.0")
    repo.commit({"b": ""}, "feat!: export")
    repo.git("revert", "--no-edit", "HEAD")
    assert drafted(repo) == []
    repo.git("revert", "--no-edit", "HEAD")
    assert ["export" in line for line in drafted(repo)] == [True]


def test_what_a_release_branch_shipped_is_not_drafted_again(repo):
    repo.commit({"a": ""})
    repo.git("tag", "v1.0.0")
    cut = repo.commit({"b": ""}, "feat: before the branch")
    repo.commit({"c": ""}, "feat: after the branch")
    fix = repo.commit({"d": ""}, "fix: picked")
    repo.git("switch", "--quiet", "--create", "release", cut)
    repo.git("cherry-pick", fix)
    repo.git("tag", "v1.1.0")
    repo.git("switch", "--quiet", "main")
    assert ["after the branch" in line for line in drafted(repo)] == [True]


@pytest.mark.parametrize("fragment", ["news/12.bugfix.rst", ".chloggen/fix-add.yaml"])
def test_a_change_with_its_own_fragment_needs_no_task(repo, fragment):
    repo.commit({"NEWS.rst": ""})
    repo.git("tag", "v1.0")
    repo.commit({"calc.py": "", fragment: "Adds."}, "Fix add")
    assert not Watcher(repo).run(NAME, level="L2").tasks
