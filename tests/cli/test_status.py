from datetime import UTC, datetime, timedelta

import pytest

from loopwright.render.status_screen import LoopTime, Spend, StatusReport, TaskLine, screen
from tests.cli.person import locally, published_on_github
from tests.fakes.github.actions import writes

NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)


def turns(ran):
    return {task["name"]: (task["turn"], task["status"]) for task in ran.json["tasks"]}


def test_it_shows_what_the_next_tick_would_find_and_writes_nothing(hub):
    person = published_on_github(hub)
    hub.open_issue("More \x1b[2Jsums", "Please.", ["agent:queued"])
    hub.label(hub.open_issue("Not theirs to queue", "Please."), "agent:queued", by="triager")
    hub.requests.clear()
    ran = person("status")
    assert "Review #2 (proven, 1 to check by hand).  $ loopwright review 1 --repo acme/app" in ran.out
    assert "#3  More sums: queued, and starts with the next run" in ran.out
    assert "triager queued it without write permission" in ran.out
    hub.comment(hub.pulls[0], "Also handle strings.")
    hub.open_issue("Stop", labels=["loop-pause-all"])
    ran = person("status", "--json")
    assert turns(ran) == {"#1": ("loop", "queued"), "#3": ("loop", "queued"), "#4": ("you", "blocked")}
    assert "#5 has the label" in ran.json["pauses"][0]
    assert ran.json["loops"] == [{"name": "issue-queue", "level": "L2", "next_run": None}]
    assert (ran.code, writes(hub)) == (0, [])


def test_before_any_run_and_after_a_pause(repo):
    person = locally(repo, loops={"issue-queue": None})
    assert person("status").out.splitlines()[:4] == [
        "Nothing waits for you.",
        "",
        "Spent $0.00 of $10.00 today; $0.00 of $100.00 this month.",
        "issue-queue  L1  due now",
    ]
    assert repo.branches() == ["main"]
    repo.task()
    person("pause", "--reason", "Release week.")
    shown = person("status").out
    assert "Release week. To go on: loopwright resume" in shown
    assert "Work needs `issue-queue` at L2" in shown


@pytest.mark.parametrize(("minutes", "words"), [(0, "due now"), (20, "in 20m"), (300, "5h (Mon 14:00 UTC)")])
def test_a_long_queue_still_fits_a_screen(minutes, words):
    tasks = [TaskLine("id", f"#{n}", "long\n" * 99, "queued", "loop", "queued") for n in range(200)]
    spend = dict.fromkeys(("day", "month"), Spend(1.5, 2, 10))
    loops = [LoopTime("issue-queue", "L2", NOW + timedelta(minutes=minutes))]
    lines = "\n".join(screen(StatusReport("app", NOW, [], tasks, 0, spend, loops), "")).splitlines()
    assert len(lines) < 24 and max(map(len, lines)) < 100
    assert "  and 192 more, which --json lists" in lines
    assert "$1.50 of $10.00 today, and $2.00 reserved" in lines[-2] and words in lines[-1]
