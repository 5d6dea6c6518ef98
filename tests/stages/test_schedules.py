from datetime import datetime

import pytest

from loopwright.errors import LoopError
from loopwright.forge.github.forge import GitHubForge
from loopwright.models.forge_actions import Remind
from loopwright.operations import pause
from loopwright.operations.schedule import cancel_schedule
from loopwright.policy.schedule import prompts
from tests.conversation.test_rounds import slack
from tests.fakes.github.actions import project, tick
from tests.fakes.messages import call
from tests.rig import loopwright
from tests.stages.timekeeping import Timekeeper, answering


def test_a_plain_reminder_needs_no_model(repo):
    repo.commit({"loop.yaml": "version: 1\nloops: {}\n"})
    keeper = Timekeeper(repo)
    keeper.add("in 45 minutes", "Remind me to tag the release")
    with slack() as (env, heard):
        keeper.environ |= env
        assert (keeper.tick(minutes=44), keeper.tick(minutes=1)) == (0, 2)
    assert len(heard) == 1 and heard[0].endswith("Reminder: Remind me to tag the release")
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


def test_a_slash_prompt_runs_the_command_and_an_unknown_name_is_refused(repo):
    loops = {"own": {"prompt": "/look 12"}}
    config = answering("grep -o 'Look at [0-9]*'", loops=loops)
    repo.commit({"loop.yaml": config, ".claude/commands/look.md": "Look at $ARGUMENTS."})
    refused = loopwright("schedule", "add", "every 1h", "/lok 34", cwd=repo.path)
    assert refused.code == 1 and "Did you mean `/look`?" in refused.err
    keeper = Timekeeper(repo)
    added = keeper.add("every 1h", "/look 34")
    keeper.tick()
    assert "Look at 12" in keeper.section("Reports") and "Look at 34" in keeper.section("Schedules")
    repo.git("rm", "-q", ".claude/commands/look.md")
    repo.commit({})
    keeper.tick(hours=1)
    assert f"Schedule {added.id}: The default branch has no skill" in keeper.report.errors[-1].cause


def test_on_auto_a_prompt_chooses_its_delay_within_limits(repo, model):
    repo.commit({"loop.yaml": "version: 1\nsandbox: none\nloops: {own: {every: auto, prompt: look}}\n"})
    keeper, asked = Timekeeper(repo, **model.environ), []
    minutes = 200

    def script(turn):
        asked.append("You choose when this is asked next" in turn.prompt)
        return call("submit", answer="Fine.", delay={"minutes": minutes, "why": "The build is slow."})

    model.script = script
    keeper.add("auto", "watch the build")
    keeper.tick()
    assert keeper.section("Schedules").count("11:25 UTC for the next run: The build is slow.") == 2
    assert keeper.tick(minutes=199) == 0
    minutes = 1
    keeper.tick(minutes=1)
    assert asked == [True] * 4
    assert keeper.section("Schedules").count("11:55 UTC for the next run") == 2
    assert "brought within 30m to 1d" in keeper.section("Schedules")


def test_schedules_for_the_same_minute_keep_their_own_offsets(repo):
    repo.commit({"loop.yaml": answering("echo Fine.")})
    keeper = Timekeeper(repo)
    whens = (
        "every day at 9:00",
        "every weekday at 9:00",
        "every day at 9:01",
        "every day at 15:00",
        "at 9:00",
    )
    added = [keeper.add(when, "remind me to look") for when in whens]
    assert [f"{each.due:%H:%M}" for each in added] == ["09:00", "09:01", "09:02", "15:00", "09:00"]
    cancel_schedule(keeper.context(), added[0].id)
    keeper.tick(hours=1)
    assert [f"{each.due:%d %H:%M}" for each in keeper.report.state.schedules[:2]] == ["12 09:01", "12 09:02"]


def test_a_long_loop_md_is_cut_and_the_personal_one_is_the_fallback(repo, tmp_path):
    repo.commit({"loop.yaml": answering("grep -o -e 'Mine' -e 'First' -e 'Last' -e 'is cut'")})
    (tmp_path / "home/.claude").mkdir(parents=True, exist_ok=True)
    (tmp_path / "home/.claude/loop.md").write_text("Mine\n")
    keeper = Timekeeper(repo, HOME=str(tmp_path / "home"))
    keeper.add("every 1h")
    keeper.tick()
    assert "  - Mine" in keeper.section("Schedules")
    repo.commit({".claude/loop.md": "First\n" + "見てください。\n" * 1200 + "Last\n"})
    keeper.tick(hours=1)
    assert keeper.section("Schedules").count("  - ") == 2 and "  - is cut" in keeper.section("Schedules")
    assert "longer than 25,000 bytes, so it is cut at line 1137" in keeper.section("Watch")


def test_the_personal_loop_md_never_reaches_github(hub, tmp_path):
    hub.commit(project())
    (tmp_path / "own/.claude").mkdir(parents=True)
    (tmp_path / "own/.claude/loop.md").write_text("Mine\n")
    env = {**hub.environ, "HOME": str(tmp_path / "own")}
    added = loopwright("schedule", "add", "every 1h", "--repo", hub.name, cwd=tmp_path / "own", env=env)
    assert "the built-in prompt is used" in added.err


def test_a_due_reminder_opens_one_issue_even_during_a_pause(hub, tmp_path):
    hub.commit({**project(), "loop.yaml": answering("echo It is green, @everyone.")})
    environ = {**hub.environ, "GITHUB_TOKEN": hub.token("maintainer")}
    keeper = Timekeeper(hub.repo, GitHubForge(hub.name, environ, tmp_path / "forge"))
    plain = keeper.add("in 5m", "remind me to tag the release")
    keeper.add("in 5m", "is it green?")
    hub.open_issue("Mine", f"<!-- loop-agent --><!-- reminder_{plain.id} 0 -->", author="visitor")
    pause.pause(keeper.context(), None, "Holiday.")
    keeper.tick(minutes=5)
    assert hub.items[2].title == "Reminder: remind me to tag the release"
    assert "@maintainer This is the reminder" in hub.items[2].body
    keeper.forge.perform(Remind(f"reminder_{plain.id}", "Again", ""))
    pause.resume(keeper.context(), None)
    keeper.tick(minutes=5)
    assert "It is green" in hub.items[3].body and "@everyone" not in hub.items[3].body
    assert (keeper.tick(minutes=5), len(hub.items), hub.repo.state()["actions"]) == (0, 3, [])


def test_at_l2_a_schedule_makes_one_change_at_a_time_and_its_pull_request_outlives_it(repo):
    repo.commit({"loop.yaml": answering("false")})
    assert "prompt of its own" in loopwright("schedule", "add", "hourly", "--level", "L2", cwd=repo.path).err
    added = loopwright(
        "schedule", "add", "hourly", "Add a note", "--level", "l2", "--json", cwd=repo.path
    ).json
    assert added["level"] == "L2" and "makes changes" in added["standing"]
    keeper, branch = Timekeeper(repo), f"agent/schedule-{added['id']}"
    keeper.now = datetime.fromisoformat(added["due"])
    keeper.tick()
    assert repo.git("show", f"{branch}:notes.txt") == "more"
    keeper.tick(hours=2)
    assert loopwright("schedule", "cancel", added["id"], cwd=repo.path).code == 0
    assert "your turn" in keeper.section("High") and repo.outcomes() == ["accepted"]
    repo.git("merge", branch)
    keeper.tick(hours=1)
    keeper.tick(hours=1)
    assert not repo.state()["tasks"] and branch not in repo.branches()


def test_a_one_off_change_ends_with_its_pull_request(repo):
    repo.commit({"loop.yaml": answering("false")})
    keeper = Timekeeper(repo)
    added = keeper.add("in 5m", "remind me to add a note", level="L2")
    keeper.tick(minutes=5)
    repo.git("merge", f"agent/{added.task_id}")
    keeper.tick(hours=1)
    keeper.tick(hours=1)
    assert "its change has ended. Merged." in keeper.section("High") and repo.outcomes() == ["accepted"]
