"""From the page to the state and back, as plan does it."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from loopwright.models.config import Config
from loopwright.models.findings import Dismissal, Finding, LoopRecord
from loopwright.models.state import State, TaskRecord
from loopwright.models.tasks import Task
from loopwright.render import state_md
from loopwright.render.overview import overview
from loopwright.tasks import dismissals

START = datetime(2027, 1, 10, 8, tzinfo=UTC)


class Desk:
    def __init__(self):
        task = Task(id="job", loop="issue-queue", title="a job", body="", approved_by="", approval="")
        self.state, self.now, self.page = State().with_record(TaskRecord(task=task, since=START)), START, ""
        self.tick()

    def tick(self, found="ab", days=0, writes=True):
        """Returns the keys of the findings that are shown."""
        self.now += timedelta(days=days, minutes=30)
        state, self.answers = dismissals.apply_marks(self.state, state_md.marked(self.page), self.now)
        findings = [Finding(key=key, rank="high", name=key, title="red", why="it is.") for key in found]
        state = state.replace(loops={"sweeper": LoopRecord(last_run=self.now, findings=findings)})
        self.state = dismissals.expire_dismissals(state, self.now)
        if writes:
            self.write()
        return "".join(each.key for each in self.state.loops["sweeper"].findings)

    def write(self):
        sections = overview(self.state, Config(version=1), self.now, str)
        self.page = state_md.updated(self.page, "app", self.now, sections)

    def edit(self, key, box=None, after=""):
        (line,) = re.findall(rf"(?m)^.*<!-- lw {key}(?:@\w+)? .*$", self.page)
        self.page = self.page.replace(line, (f"- [{box}]{line[5:]}" if box else line) + after)


@pytest.fixture
def desk():
    return Desk()


def test_a_checked_box_dismisses_while_the_finding_flaps_and_unchecking_undoes_it(desk):
    desk.edit("a", "x", "\n  known flake")
    assert [desk.tick(found, days=40) for found in ("ab", "b", "b", "ab", "b", "ab")] == ["b"] * 6
    assert "- [x] a — red: dismissed on 2027-02-19.\n  known flake" in state_md.without_marks(desk.page)
    desk.edit("a", " ")
    desk.write()
    assert [desk.tick(), desk.tick()] == ["ab", "ab"]
    assert "- [ ] a — red: it is.\n  known flake" in state_md.without_marks(desk.page)
    assert "## Dismissed" not in desk.page


@pytest.mark.parametrize(
    ("typed", "until"),
    [
        ("\n  dismiss", None),
        ("\ndismiss", None),
        ("\n- Dismissed.", None),
        (" `dismiss`", None),
        ("\n\t* dismiss: a known flake", None),
        ("\n  - snooze 3d", "01-13 09:00"),
        ("\n  Snooze for\u00a02 weeks, until the release", "01-24 09:00"),
        ("\n  snooze: a week", "01-17 09:00"),
        ("\n  **snooze until 2027-01-15**", "01-15 00:00"),
        ("\n  dismiss\n  snooze 1h", "01-10 10:00"),
    ],
)
def test_notes_as_people_type_them(desk, typed, until):
    desk.edit("a", after=typed)
    assert [desk.tick(), desk.tick()] == ["b", "b"]
    end = desk.state.dismissals["a"].until
    assert (end and f"{end:%m-%d %H:%M}") == until
    assert [desk.tick(days=20), desk.tick()] == (["ab", "ab"] if until else ["b", "b"])
    assert all(words in desk.page for words in ("known flake", "the release") if words in typed)


@pytest.mark.parametrize(("box", "line_end"), [("X", "\r\n"), ("x ", "\r"), ("✓", " \n")])
def test_a_page_as_editors_save_it(desk, box, line_end):
    desk.edit("b", box)
    desk.page = desk.page.replace("\n", line_end)
    assert desk.tick() == "a"


def test_a_word_typed_before_the_hidden_mark_counts(desk):
    desk.page = desk.page.replace("it is. <!-- lw a", "it is. snooze 2d <!-- lw a")
    assert [desk.tick(), desk.tick(days=2)] == ["b", "ab"]


def test_a_page_that_is_behind_does_not_prolong_a_snooze_and_a_new_note_does(desk):
    desk.edit("a", after="\n  snooze 3d")
    desk.tick(writes=False)
    first = desk.state.dismissals
    desk.tick(days=2)
    assert desk.state.dismissals == first
    desk.edit("a", after="\n  snooze 5d")
    assert [desk.tick(), desk.tick(days=4), desk.tick(days=1)] == ["b", "b", "ab"]


@pytest.mark.parametrize(
    ("key", "note", "advice"),
    [
        ("a", "snooze", "`snooze 3d`"),
        ("a", "snoze 3d", "`snooze 3d`"),
        ("a", "snooze until 01/02/2027", "YYYY-MM-DD"),
        ("a", "snooze until 2027-02-30", "YYYY-MM-DD"),
        ("a", "snooze until 2026-01-15", "later one"),
        ("a", "dismiss after the release", "`dismiss`"),
        ("a", "dismiss?", "`dismiss`"),
        ("task.job", "dismiss", "A task is not dismissed"),
    ],
)
def test_a_note_that_cannot_be_followed_is_answered_and_kept(desk, key, note, advice):
    desk.edit(key, "x", f"\n  {note}")
    assert [desk.tick(), desk.tick()] == ["ab", "ab"]
    (answer,) = desk.answers
    assert note in answer.why and advice in answer.why and note in desk.page


def test_other_notes_and_ticks_on_tasks_do_nothing(desk):
    desk.edit("task.job", "x")
    desk.edit("a", after="\n  do not dismiss\n  dismal")
    assert (desk.tick(), desk.state.dismissals, desk.answers) == ("ab", {}, [])


def test_the_memory_is_bounded(desk):
    desk.edit("a", "x")
    desk.edit("b", "x")
    desk.tick("b")
    desk.tick("b", days=90)
    assert list(desk.state.dismissals) == ["b"]
    many = {f"k{n}": Dismissal(subject="k", at=desk.now) for n in range(600)}
    desk.state = desk.state.replace(dismissals=desk.state.dismissals | many)
    assert (desk.tick(), len(desk.state.dismissals)) == ("a", dismissals.MOST_DISMISSALS)
