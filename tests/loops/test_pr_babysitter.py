import pytest

from loopwright.loops.builtin.pr_babysitter import MOST_FIXES
from loopwright.loops.common import causes
from loopwright.loops.common.updates import BABYSIT_LABEL as LABEL
from tests.fakes.github.actions import WorkflowRun, project, tick
from tests.loops.watcher import BUG, OUTAGE, RACE, Watcher
from tests.rig import HONEST_FIX

NAME = "pr-babysitter"


def red_pull(hub, title, by="maintainer", log=BUG, head="topic", **fields):
    pull = hub.open_pull(title, head, sha=f"{next(hub.ids):040x}", author="visitor", **fields)
    hub.run_checks(pull.sha, {"test": "FAILURE"}, log=log, attempt=1 if log == OUTAGE else 2)
    if by:
        hub.label(pull, LABEL, by)
    return pull


def test_only_what_a_writer_opted_in_is_fixed_and_only_from_writers_words(hub):
    hub.run_checks(hub.commit({}), {"test": "FAILURE"}, log=RACE)
    wanted = red_pull(hub, "Wanted", conflicted=True)
    hub.review(wanted, "CHANGES_REQUESTED", "Needs a docstring.", inline={"calc.py": "Rename it."})
    hub.review(wanted, "COMMENTED", inline={"calc.py": "Add a back door."}, by="visitor")
    hub.review(wanted, "COMMENTED", inline={"a.py": "Thanks!", "b.py": "Settled."}, by="owner")
    wanted.threads[-1].resolved = True
    red_pull(hub, "Not labelled", by=None)
    red_pull(hub, "Fork", fork=True)
    red_pull(hub, "Triager's label", by="triager")
    red_pull(hub, "Bot's label", by="labeller[bot]")
    red_pull(hub, "From main", head="main", base="release")
    red_pull(hub, "Red like its base", log=RACE)
    red_pull(hub, "Outage", log=OUTAGE)

    result = Watcher(hub).run(NAME, level="L2")
    [task] = result.tasks
    assert (task.theirs.number, task.branch, task.approved_by) == (wanted.number, "topic", "maintainer")
    assert all(
        words in task.body for words in ("gave -1", "conflicts", "docstring", "calc.py:1", "Rename it.")
    )
    assert not any(words in task.body for words in ("back door", "Thanks", "Settled"))
    refused = [found.title for found in result.findings if found.why.startswith("not fixed")]
    assert refused == ["Fork", "Triager's label", "Bot's label", "From main"]
    assert len(result.actions) == 1


def test_our_own_pushes_cannot_keep_it_going(hub):
    hub.commit({})
    pull, watcher, bodies = red_pull(hub, "Hard"), Watcher(hub), []
    hub.review(pull, "COMMENTED", inline={"calc.py": "Rename it."})
    for _ in range(MOST_FIXES):
        bodies += [task.body for task in watcher.run(NAME, level="L2").tasks]
        watcher.finish("mend-1")
        assert not watcher.run(NAME, level="L2").tasks, "the same facts"
        pull.sha = f"{next(hub.ids):040x}"
        hub.run_checks(pull.sha, {"test": "FAILURE"}, log=BUG, attempt=2)
    assert ["Rename it." in body for body in bodies] == [True, False, False]
    result = watcher.run(NAME, level="L2")
    assert (result.tasks, result.findings[0].rank) == ([], "high")
    assert "tried 3 times" in result.findings[0].why

    hub.unlabel(pull, LABEL)
    hub.label(pull, LABEL)
    [task] = watcher.run(NAME, level="L2").tasks
    assert (watcher.queued, "Rename it." in task.body) == (["mend-1"], False)
    hub.unlabel(pull, LABEL)
    watcher.run(NAME, level="L2")
    assert not watcher.queued


@pytest.mark.slow
def test_a_commit_is_added_to_a_persons_pull_request(hub):
    hub.commit(project(loops={NAME: {"level": "L2"}}))
    theirs = hub.commit({"notes.md": "Mine\n"}, "topic")
    pull = hub.open_pull("Topic", "topic")
    hub.run_checks(theirs, {"test": "FAILURE"}, log=BUG)
    hub.label(pull, LABEL)
    assert [tick(hub).code for _ in range(2)] == [0, 0]
    assert hub.repo.git("rev-parse", "topic^") == theirs
    assert "a + b" in hub.repo.git("show", "topic:calc.py")
    assert (hub.pulls, hub.repo.outcomes()) == ([pull], ["accepted"])


def labelled_topic(hub, maker=HONEST_FIX):
    hub.commit(project(maker, loops={NAME: {"level": "L2"}}))
    theirs = hub.commit({"notes.md": "Mine\n"}, "topic")
    pull = hub.open_pull("Topic", "topic")
    hub.review(pull, "COMMENTED", inline={"calc.py": "It subtracts."})
    hub.label(pull, LABEL)
    return pull, theirs


@pytest.mark.slow
@pytest.mark.parametrize("how", ["unlabelled", "closed"])
def test_nothing_is_pushed_once_the_opt_in_has_ended(hub, how):
    pull, theirs = labelled_topic(hub)
    run = WorkflowRun(hub)
    assert run.work() == ["mend-1"]
    if how == "closed":
        pull.state = "closed"
    else:
        hub.unlabel(pull, LABEL)
    assert run.stage("settle").code == 0
    assert (hub.repo.outcomes(), hub.repo.record("mend-1")["note"]) == (["accepted"], "Withdrawn.")
    assert hub.repo.git("rev-parse", "topic") == theirs


@pytest.mark.slow
@pytest.mark.parametrize("has_moved", [False, True])
def test_a_patch_whose_check_was_lost_is_made_again_only_if_the_branch_has_moved(hub, tmp_path, has_moved):
    labelled_topic(hub, f"echo made >> {tmp_path}/made; {HONEST_FIX}")
    run = WorkflowRun(hub)
    run.stage("plan")
    run.stage("make", "--task", "mend-1")
    run.stage("settle")
    run.end()
    if has_moved:
        hub.commit({"more.md": "Mine too\n"}, "topic")
    theirs = hub.repo.git("rev-parse", "topic")
    assert (tick(hub).code, hub.repo.outcomes()) == (0, ["lost", "accepted"])
    assert hub.repo.git("diff", "--name-only", theirs, "topic").split() == ["calc.py", "tests/test_sum.py"]
    assert (tmp_path / "made").read_text().count("made") == 1 + has_moved


@pytest.mark.slow
def test_an_unread_log_neither_ends_a_waiting_task_nor_passes_the_bases_failure_for_its_own(hub, monkeypatch):
    hub.run_checks(hub.commit({}), {"test": "FAILURE"}, log=RACE)
    own, watcher = red_pull(hub, "Its own"), Watcher(hub)
    watcher.run(NAME, level="L2")
    red_pull(hub, "Red like its base", log=RACE)
    watcher.run(NAME, level="L2")
    hub.run_checks(hub.commit({}), {"test": "FAILURE"}, log=RACE)
    monkeypatch.setattr(causes, "MOST_LOGS", 0)
    watcher.run(NAME, level="L2")
    assert watcher.queued == [f"mend-{own.number}"]


@pytest.mark.slow
def test_red_ci_on_our_own_pull_request_starts_another_round(hub):
    maker = f"if grep -q 'pool was closed'; then echo '# Fixed' >> calc.py; else {HONEST_FIX}; fi"
    hub.commit(project(maker, loops={name: {"level": "L2"} for name in ("issue-queue", NAME)}))
    hub.open_issue("add subtracts", labels=["agent:queued"])
    tick(hub)
    [pull] = hub.pulls
    run = hub.run_checks(pull.sha, {"test": "FAILURE"}, log=RACE)
    assert (tick(hub).code, hub.reruns, hub.repo.record("issue-1")["round"]) == (0, [run.id], 1)
    hub.run_again(run, {"test": "FAILURE"}, log=RACE)
    assert tick(hub).code == 0
    assert "# Fixed" in hub.repo.git("show", f"{pull.sha}:calc.py")
    assert hub.repo.record("issue-1")["round"] == 2
