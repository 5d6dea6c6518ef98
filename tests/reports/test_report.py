from datetime import timedelta
from html.parser import HTMLParser

import pytest

from loopwright.analysis.failure_causes import wilson
from loopwright.models.state import Pause, State
from loopwright.reports.earned_level import advise, steady
from loopwright.reports.figures import by_day, by_loop_and_harness, histories_in
from tests.fakes.messages import making
from tests.reports.ledgers import START, entry, record
from tests.rig import HONEST_FIX, SAMPLE, loop_yaml, loopwright

MARKUP = '<img src=x onerror="document.title=1"></summary><script>alert(1)</script>'
LEDGER = [
    # Right at once. It waits 4 hours, and is reverted later.
    entry(0, "a", "accepted", 1.0),
    entry(1, "a", "published"),
    entry(5, "a", "merged", commit="1", edited=False),
    # Right on the second try, then revised. It waits 2 hours and then 8.
    entry(6, "b", "failed", 0.5),
    entry(7, "b", "accepted", 1.5),
    entry(8, "b", "published"),
    entry(10, "b", "feedback", round=2),
    entry(10, "b", "feedback", round=2),
    entry(11, "b", "accepted", 1.0, harness="two"),
    entry(12, "b", "published"),
    entry(20, "b", "merged", commit="2", edited=True),
    # An outage is no first attempt. It waits 1 hour, and is refused.
    entry(30, "c", "trouble", harness=None),
    entry(31, "c", "accepted", 2.0),
    entry(32, "c", "published"),
    entry(33, "c", "closed"),
    # The same issue, asked anew under another harness, and never finished.
    entry(50, "c", "failed", 0.25, harness="two"),
    entry(51, "c", "rejected", 0.75, harness="two"),
    # Merged by the loop, so nobody was waited for.
    entry(52, "d", "accepted", 0.5, loop="ci-sweeper", harness="two"),
    entry(53, "d", "published", loop="ci-sweeper"),
    entry(59, "d", "merged", commit="3", auto=True, edited=False, loop="ci-sweeper"),
    entry(60, "a", "reverted", commit="1"),
    entry(61, "digest", "answered", 0.1, loop="daily-triage", step=None, harness="two"),
]


def test_the_figures_of_a_small_ledger(repo, tmp_path):
    repo.commit({})
    record(repo, LEDGER)
    summary = tmp_path / "summary.md"
    told = loopwright("report", "--json", cwd=repo.path, env={"GITHUB_STEP_SUMMARY": str(summary)}).json
    keys = (
        "tasks",
        "first_attempt_passes",
        "merged",
        "closed",
        "reverted",
        "usd",
        "usd_per_merged",
        "median_hours_waiting",
    )
    assert {
        (row["loop"], row["harness"]): [row[key] for key in keys] for row in [*told["loops"], told["total"]]
    } == {
        ("issue-queue", "one"): [3, 2, 2, 1, 1, 6.0, 3.0, 4.0],
        ("issue-queue", "two"): [1, 0, 0, 0, 0, 1.0, None, None],
        ("ci-sweeper", "two"): [1, 1, 1, 0, 0, 0.5, 0.5, None],
        ("daily-triage", "two"): [0, 0, 0, 0, 0, 0.1, None, None],
        ("all", None): [5, 3, 3, 1, 1, 7.6, pytest.approx(7.6 / 3), 4.0],
    }
    causes = {"broke-verification": 2, "asked-to-revise": 1, "checker-refused": 1, "closed": 1, "reverted": 1}
    assert told["total"]["causes"] == causes
    assert [day["usd"] for day in told["days"].values()] == [4.0, 2.0, 1.6]
    assert "| issue-queue | one | 3 | 67% | 2 | 1 | 1 |" in summary.read_text()
    assert loopwright("report", "--days", 9, "--json", cwd=repo.path).json["total"]["usd"] in (3.6, 1.6)
    assert "knows no task" in loopwright("report", "99", cwd=repo.path).err


def test_a_tasks_story_and_its_page_keep_markup_as_text(repo, model, tmp_path):
    repo.commit({**SAMPLE, "loop.yaml": loop_yaml(sandbox="none")})
    repo.task(text=f"# {MARKUP}\n")
    model.script = making(f"{HONEST_FIX}\necho '# {MARKUP}' | tee -a calc.py")
    loopwright("run", cwd=repo.path, env=model.environ)
    story = loopwright("report", "1", cwd=repo.path).out
    for part in ("approved by its file", "evidence proven, gate ok", "checker: claude-opus-5-6", "published"):
        assert part in story

    loopwright("report", "--html", tmp_path / "report.html", cwd=repo.path)
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed((tmp_path / "report.html").read_text())
    assert not {"img", "script", "link", "src", "href", "onerror"} & set(tags) and tags.count("rect") == 2
    assert f"+# {MARKUP}" in texts and "maker: bash" in texts
    start = texts.index("Waiting for you")
    assert texts[start + 1 : start + 3] == ["1", "1 to review and 0 blocked."]
    assert {"Proven", "Ran", "in review"} <= set(texts)
    loopwright("report", "1", "--html", tmp_path / "one.html", cwd=repo.path)
    assert '<div class="added">+    return a + b</div>' in (tmp_path / "one.html").read_text()


def test_the_interval_is_wilsons():
    assert wilson(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


@pytest.mark.parametrize(
    ("merged", "other", "level"),
    [
        (15, None, "L2"),
        (16, None, "L3"),
        (16, "edited", "L2"),
        (16, "closed", "L2"),
        (16, "reverted", "L2"),
        (30, "closed", "L3"),
    ],
)
def test_l3_takes_enough_changes_merged_unedited(merged, other, level):
    ledger = [entry(number, f"t{number}", "merged", commit=str(number)) for number in range(merged)]
    ledger += {
        None: [],
        "edited": [entry(99, "x", "merged", edited=True)],
        "closed": [entry(99, "x", "closed")],
        "reverted": [entry(99, "t0", "reverted", commit="0")],
    }[other]
    assert advise("issue-queue", "L2", State(), 0, histories_in(ledger)).recommended == level


def test_l2_takes_ten_steady_runs_and_a_revert_takes_l3_away():
    def daily(*days):
        return steady([START - timedelta(days=day) for day in days], timedelta(hours=1), START)

    assert (daily(*range(10)), daily(0, 1, *range(5, 20)), daily(*range(4, 20))) == (10, 2, 0)
    assert [advise("x", "L1", State(), runs, []).recommended for runs in (9, 10)] == ["L1", "L2"]
    demoted = State(pauses={"x": Pause(at=START, reason="Reverted.", merging_only=True)})
    assert advise("x", "L3", demoted, 0, []).recommended == "L2"


def test_subagents_bookings_belong_to_their_task(repo, tmp_path):
    booking = entry(0, "a", "tried", 1.0, loop="claude-code", step=None, claim="a1b2c3")
    repo.commit({})
    record(
        repo,
        [booking, entry(0, "a", "rejected"), booking, entry(0, "a", "accepted"), entry(1, "a", "merged")],
    )
    told = loopwright("report", "--json", "--html", tmp_path / "report.html", cwd=repo.path).json
    [row], [day] = told["loops"], told["days"].values()
    assert [row[key] for key in ("loop", "tasks", "first_attempt_passes", "usd_per_merged")] == [
        "issue-queue",
        1,
        0,
        2,
    ]
    assert day == {"usd": 2, "attempts": {"failed": 1, "passed": 1}}


@pytest.mark.parametrize("outcome", ["tried", "failed", "rejected"])
def test_a_trial_counts_as_spend_and_never_as_a_tasks_attempt(outcome):
    trial = entry(0, "a", outcome, 0.5, step=None, harness="trial", patch_sha256="0" * 64)
    ledger = [trial, entry(1, "a", "accepted", 1.0)]
    [row], [day] = by_loop_and_harness(histories_in(ledger)), by_day(ledger).values()
    assert (row.harness, row.tasks, row.first_attempt_passes, row.causes, row.usd) == ("one", 1, 1, {}, 1.5)
    assert (day.usd, day.outcomes) == (1.5, {"passed": 1})
