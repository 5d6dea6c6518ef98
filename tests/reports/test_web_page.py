from datetime import timedelta

import pytest

from loopwright.models.state import State
from loopwright.reports.charts import monthly_charts
from loopwright.reports.figures import figures_of, histories_in
from loopwright.reports.headline import key_figures
from loopwright.reports.task_cards import Kept, kept_in, task_cards
from loopwright.reports.trend import by_month, trend_of
from loopwright.reports.web_page import WebPage
from tests.fakes.github.actions import WorkflowRun, project
from tests.reports.ledgers import START, entry
from tests.rig import HONEST_FIX, loopwright


def decided(days_ago, merged, closed):
    for number, ending in enumerate(["merged"] * merged + ["closed"] * closed):
        yield entry(-24 * days_ago, f"t-{days_ago}-{number}", "accepted", 1.0)
        yield entry(-24 * days_ago, f"t-{days_ago}-{number}", ending)


@pytest.mark.parametrize(
    ("earlier", "recent", "direction"),
    [
        ((10, 10), (18, 2), "better"),
        ((18, 2), (10, 10), "worse"),
        ((3, 2), (5, 0), "unclear"),
        ((6, 0), (6, 0), "unclear"),
        ((0, 20), (4, 0), "unknown"),
    ],
)
def test_only_a_difference_beyond_chance_is_a_trend(earlier, recent, direction):
    entries = [*decided(200, 0, 50), *decided(100, *earlier), *decided(5, *recent)]
    assert trend_of(entries, START).direction == direction


def test_the_answers_count_failures_in_the_cost():
    entries = [*decided(70, 10, 10), *decided(5, 18, 2)]
    figures = key_figures(figures_of(histories_in(entries)), trend_of(entries, START), [])
    assert [each.answer for each in figures] == ["28", "$1.43", "0", "Yes"]
    assert "90% of 20 merged, at $1.11 each. The 90 before: 50% of 20 merged, at $2.00" in figures[3].detail
    assert len(monthly_charts(by_month(entries))[0].bars) >= 3
    empty = key_figures(figures_of([]), trend_of([], START + timedelta(1)), [])
    assert [each.answer for each in empty] == ["0", "None yet", "0", "Too early"]


def test_a_removed_comment_is_not_taken_for_a_files_header():
    diff = "diff --git a/q b/q\nindex 1..2\n--- a/q\n+++ b/q\n@@ -1 +1 @@\n--- old\n+++ new\n x\n"
    assert [kind for kind, _ in Kept(diff).diff_lines] == ["file", "hunk", "removed", "added", "same"]


def test_a_task_shows_the_patch_of_its_pull_request_and_links_only_to_the_web():
    entries = [
        entry(0, "a", "failed"),
        entry(1, "a", "accepted"),
        entry(1, "a", "published", pull="https://github.example/pull/1"),
        entry(2, "a", "rejected"),
        entry(3, "b", "accepted"),
        entry(3, "b", "merged", pull="javascript:alert(1)"),
    ]
    read = []
    cards = task_cards(entries, State(), 3, lambda each: read.append(each) or Kept(f"{each.outcome}"))
    assert [(card.status, card.main_attempt[1].diff) for card in cards] == [
        ("merged", "accepted"),
        ("rejected", "accepted"),
    ]
    assert entries[0] not in read
    page = WebPage("Title", tasks=cards).as_html()
    assert page.count("href=") == 1 and 'href="https://github.example/pull/1"' in page


def test_a_broken_colour_code_takes_no_markup_with_it():
    entries = [entry(0, "a", "accepted", title="Red \x1b[31mtext \x1b[")]
    page = WebPage("Title \x1b[", tasks=task_cards(entries, State(), 1, lambda _: Kept())).as_html()
    assert "<title>Title [</title>" in page and "Red text [</span>" in page


def test_a_diff_shows_the_characters_that_could_disguise_a_change(tmp_path):
    patch = "@@ -0,0 +1,3 @@\n+if x:  # note\r  wipe()\n+a = 'u\u202e'\n+crlf\r\n"
    (tmp_path / "make/a").mkdir(parents=True)
    (tmp_path / "make/a/change.patch").write_bytes(patch.encode())
    assert kept_in(tmp_path, entry(0, "a", "accepted")).diff_lines[1:] == [
        ("added", "+if x:  # note<U+000D>  wipe()"),
        ("added", "+a = 'u<U+202E>'"),
        ("added", "+crlf"),
    ]


def test_an_attempt_does_not_show_what_a_rerun_saved_in_its_place(hub):
    maker = "echo '# First.' >> calc.py; echo 'assert False' > tests/test_first.py"
    hub.commit(project(maker))
    hub.open_issue("add subtracts", labels=["agent:queued"])
    run = WorkflowRun(hub)
    for attempt in (1, 2):
        run.env["GITHUB_RUN_ATTEMPT"], hub.runs[run.id, attempt] = str(attempt), "in_progress"
        assert run.work() == ["issue-1"]
        run.stage("settle")
        hub.commit(project(f"rm -f tests/test_first.py; {HONEST_FIX}"))
    assert hub.repo.outcomes() == ["failed", "accepted"]
    page = hub.folder / "report.html"
    loopwright("report", "--repo", hub.name, "--html", page, cwd=run.folder, env=hub.environ)
    assert page.read_text().count('<div class="added">+    return a + b</div>') == 1
