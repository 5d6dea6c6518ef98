import pytest

from loopwright.errors import LoopError
from loopwright.operations import pause
from loopwright.policy.schedule import prompts
from tests.fakes.github.actions import project, tick
from tests.fakes.messages import call
from tests.rig import loopwright
from tests.stages.timekeeping import Timekeeper, answering


def test_a_plain_reminder_needs_no_model(repo):
    repo.commit({"loop.yaml": "version: 1\nloops: {}\n"})
    keeper = Timekeeper(repo)
    keeper.add("in 45 minutes", "Remind me to tag the release")
    assert (keeper.tick(minutes=44), keeper.tick(minutes=1)) == (0, 1)
    assert keeper.report.events == ["Reminder: Remind me to tag the release"]
    assert "tag the release: your reminder." in keeper.section("High")
    assert loopwright("run", cwd=repo.path).out == "reminder Remind me to tag the release\n"
    assert (keeper.tick(days=9), keeper.report.events, repo.state()["tasks"]) == (0, [], {})
    keeper.edit_page("- [ ]", "- [x]")
    keeper.tick(minutes=1)
    assert not repo.state()["schedules"]


def test_a_one_off_prompt_waits_for_its_time_and_for_a_pause_and_stays_until_it_is_seen(repo):
    repo.commit({"loop.yaml": answering("grep -o 'tag the release'")})
    keeper = Timekeeper(repo)
    keeper.add("in 45 minutes", "tag the release")
    assert keeper.tick(on_schedule=False, minutes=44) == 0
    pause.pause(keeper.context(), None, "Holiday.")
    assert keeper.tick(hours=1) == 0
    pause.resume(keeper.context(), None)
    keeper.tick(hours=1)
    assert keeper.tick(days=9) == 0
    assert repo.outcomes() == ["answered"]
    assert "your reminder" in keeper.section("High") and "\n  - tag the release" in keeper.section("High")
    keeper.edit_page("- [ ]", "- [x]")
    keeper.tick(minutes=1)
    assert "release" not in repo.stored("STATE.md") + repo.stored("state.json")


@pytest.mark.slow
def test_a_recurring_prompt_runs_once_after_a_gap_keeps_its_answer_and_ends_itself(repo, model):
    repo.commit({"loop.yaml": "version: 1\nsandbox: none\nloops: {}\nbudget: {task_usd: 1, day_usd: 1}\n"})
    keeper, prompts = Timekeeper(repo, **model.environ), []

    def script(turn):
        prompts.append(turn.prompt)
        return call("submit", answer=f"Answer {len(prompts)}", finished=len(prompts) == 2)

    model.script = script
    keeper.add("every 20m")
    keeper.tick()
    assert "Look after this repository" in prompts[0]
    assert keeper.tick(minutes=14) == 0
    repo.commit({".claude/loop.md": "\ufeffIs the release green?\r\n"})
    keeper.tick(hours=3)
    assert "cannot fund" in keeper.section("Watch") and "Answer 1" in keeper.section("Schedules")
    assert keeper.tick(hours=1) == 0
    keeper.tick(days=1)
    assert "Is the release green?" in prompts[1]
    assert (keeper.tick(days=1), len(prompts)) == (0, 2)
    assert "ended its own schedule" in keeper.section("High") and "Answer 2" in keeper.section("High")
    assert "Answer 1" not in repo.stored("STATE.md")


def test_schedules_expire_and_are_limited(repo):
    repo.commit({"loop.yaml": answering("true", budget={"day_usd": 0})})
    keeper = Timekeeper(repo)
    with pytest.raises(LoopError, match="expire before its first run"):
        keeper.add("0 9 1 * *")
    added = keeper.add("every 1h", "look")
    keeper.tick()
    state = keeper.report.state
    full = state.replace(schedules=[added] * prompts.MOST_SCHEDULES)
    with pytest.raises(LoopError, match="50 schedules"):
        prompts.added(full, added, keeper.now)
    keeper.tick(days=7)
    assert "with no answer" in keeper.section("High") and not repo.state()["tasks"]
    assert len(prompts.added(full, added, keeper.now).schedules) == 51
    keeper.tick(days=30)
    assert not repo.state()["schedules"]


def test_the_commands_at_a_terminal(repo):
    repo.commit({"loop.yaml": answering("echo It is green.")})

    def schedule(*args, zone="Asia/Kolkata"):
        return loopwright("schedule", *args, cwd=repo.path, env={"TZ": zone})

    reminder = schedule("add", "at 15:00", "stand up", "--json")
    assert reminder.json["due"].endswith("T09:30:00Z") and "run --watch" in reminder.err
    assert "--timezone" in schedule("add", "at 15:00", zone="XYZ-9").err
    assert schedule("add", "every 1h", " ").code == 1
    recurring = schedule("add", "every 20m", "is it green?", "--expires", "never").out.split()[0]
    assert schedule("cancel", reminder.json["id"].upper()).code == 0
    assert "There is no schedule" in schedule("cancel", reminder.json["id"]).err
    assert "It is green." in loopwright("run", cwd=repo.path).out
    (listed,) = schedule("list", "--json").json
    assert (listed["id"], listed["expires"], listed["answer"]["text"]) == (recurring, None, "It is green.")
    schedule("cancel", recurring)
    assert schedule("list").out == "Nothing is scheduled.\n"
    assert "green" not in repo.stored("STATE.md")


@pytest.mark.slow
def test_on_github_a_prompt_reads_the_facts_and_too_fine_a_cadence_is_told(hub, tmp_path):
    config = answering("grep -o -e 'failed: unit' -e 'Slow start'", loops={"daily-triage": {"every": "10m"}})
    hub.run_checks(hub.commit({**project(), "loop.yaml": config}), {"unit": "FAILURE"})
    hub.open_issue("Slow start")
    (folder := tmp_path / "laptop").mkdir()
    added = loopwright(
        "schedule", "add", "every 20m", "look", "--repo", hub.name, cwd=folder, env=hub.environ
    )
    assert "leaves 30m between ticks" in added.err
    ran = tick(hub, event="schedule")
    assert ran.code == 0 and "daily-triage: asks to run every 10m" in ran.err, ran.text
    page = hub.repo.stored("STATE.md")
    assert all(text in page for text in ("  - failed: unit", "  - Slow start", "asks to run every 20m"))


def test_a_prompt_learns_of_the_branch_that_it_names_and_the_digest_is_written(hub, tmp_path):
    reporter = "grep -o -e 'release/2.* checks failed: unit' -e 'other.* checks' -e 'nobody has answered'"
    config = answering(reporter, loops={"daily-triage": {"ask_model": True}})
    hub.commit({**project(), "loop.yaml": config})
    hub.open_issue("Slow start", author="visitor")
    for branch in ("release/2.0", "other"):
        hub.run_checks(hub.commit({branch: ""}, branch), {"unit": "FAILURE"})
    (folder := tmp_path / "laptop").mkdir()
    asking = ("schedule", "add", "every 20m", "see whether the release branch is green", "--repo", hub.name)
    loopwright(*asking, cwd=folder, env=hub.environ)
    assert tick(hub).code == 0
    reports = hub.repo.stored("STATE.md")
    assert "  - release/2.0 at" in reports and "  - other" not in reports
    assert "  - nobody has answered" in reports.partition("Digest")[2]


def test_adding_one_that_no_reporter_could_answer_says_so(repo):
    repo.commit({})
    added = loopwright("schedule", "add", "in 5m", "stand up", cwd=repo.path)
    assert added.code == 0 and "ANTHROPIC_API_KEY is not set" in added.err
    assert '"remind me to"' in added.err
    assert "KEY" not in loopwright("schedule", "add", "in 5m", "remind me to stand up", cwd=repo.path).err
