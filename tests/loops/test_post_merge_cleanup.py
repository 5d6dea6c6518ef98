import pytest

from tests.fakes.github.actions import project, tick
from tests.loops.watcher import Watcher

NAME = "post-merge-cleanup"
BEFORE = {
    "docs/old guide.md": "",
    "docs/setup.md": "Set up\n",
    "tools/run.sh": "run\n",
    "util.py": "# TODO: old\n",
    "lib/util.py": "pass\n",
    "README.md": "See [setup](docs/setup.md).\nRun ./tools/run.sh\nIn util.py, or other/tools/run.sh\n",
    "docs/índex.md": "[Setup](setup.md#top)\n",
    "CHANGELOG.md": "Added tools/run.sh\n",
}


def test_a_local_repository_shows_what_merges_left(repo):
    repo.commit(BEFORE)
    watcher = Watcher(repo)
    assert not watcher.run(NAME).findings

    gone = dict.fromkeys(["docs/setup.md", "docs/old guide.md", "tools/run.sh", "util.py"])
    code = "    # TODO: old\nx = 'TODO'\ny = 1  # FIXME: overflows\n"
    sha = repo.commit({**gone, "docs/install.md": "Set up\n", "a.py": code, "b.py": "# TODO: soon\n"}, "Move")
    for branch in ("done", "develop", "12-crash", "2.x", "7-1-stable"):
        repo.git("branch", branch)
    repo.commit({"b.py": ""})
    result = watcher.run(NAME, level="L2")
    references, todos, branches = result.findings
    assert [line.split()[0] for line in references.lines] == ["README.md:1", "README.md:2", "docs/índex.md:1"]
    assert todos.lines == ["a.py:3 `y = 1 # FIXME: overflows`"]
    assert branches.why == "`12-crash`, `done`."
    assert [(task.id, task.approval) for task in result.tasks] == [(references.key, sha)]

    repo.commit({f"{number}.md": "tools/run.sh\n" for number in range(4)})
    repo.git("branch", "--delete", "done")
    result = watcher.run(NAME, level="L2")
    assert not result.tasks, "no longer small"
    assert result.findings[-1] == branches.replace(why="`12-crash`."), "a dismissal would hold"
    repo.git("branch", "another")
    assert watcher.run(NAME).findings[-1].key != branches.key


@pytest.mark.slow
def test_on_github_it_also_sees_squashed_branches_and_open_issues_and_opens_a_pull_request(hub):
    maker = "sed -i 's/setup.md/install.md/' README.md"
    hub.commit(
        {**project(maker, loops={NAME: {"level": "L2"}}), "README.md": "setup.md\n", "setup.md": "Go\n"}
    )
    still_open, closed = hub.open_issue("Open"), hub.open_issue("Closed")
    closed.state = "closed"
    for branch, files in {"moved": {"setup.md": None, "install.md": "Go\n"}, "goes-on": {"a": ""}}.items():
        hub.commit(files, branch)
        hub.merge(hub.open_pull(branch, branch, closes=[still_open, closed] * (branch == "moved")))
    hub.commit({"b": ""}, "goes-on")
    assert tick(hub).code == 0
    page = hub.repo.stored("STATE.md")
    assert "but #1 stayed open" in page and "not deleted: `moved`." in page
    assert hub.repo.git("show", f"{hub.pulls[-1].sha}:README.md") == "install.md"
