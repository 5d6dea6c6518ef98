import pytest

from loopwright.loops.builtin import issue_triage
from loopwright.loops.common.triage import Owners, labels_for, missing_from
from loopwright.models.facts import Issue, Label
from loopwright.models.findings import Dismissal
from loopwright.models.forge_actions import AddLabels
from tests.fakes.github.actions import project, tick, writes
from tests.fakes.messages import call
from tests.loops.watcher import NOW, Watcher, item

NAME = "issue-triage"
LABELS = [
    Label(name) for name in ("type: bug", "enhancement", "docs", "question", "area/parser", "os: windows")
]
CRASH = "The tokenizer in parser/lexer.py raises KeyError on an empty unicode heredoc."


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        ("Parser crashes on Windows", "", ["type: bug", "area/parser", "os: windows"]),
        ("Odd", "Traceback (most recent call last):", ["type: bug"]),
        ("[Feature] Colours", "", ["enhancement"]),
        ("How do I debug parsers?", "", ["question"]),
        ("Typo in the README", "", ["docs"]),
    ],
)
def test_labels_are_proposed_from_the_repositorys_own(title, body, expected):
    assert labels_for(item(Issue, title=title, body=body), LABELS, []) == expected


def test_a_label_that_two_similar_issues_share_is_proposed():
    similar = [item(Issue, labels=("area/parser", "docs")), item(Issue, labels=("area/parser",))]
    assert labels_for(item(Issue), LABELS, similar) == ["area/parser"]


@pytest.mark.parametrize(
    ("title", "body", "missing"),
    [
        ("Crash", "", ["a description"]),
        ("Crash", "### Steps\n\n_No response_\n\nIt just stops here", ["a version", "steps to reproduce it"]),
        ("Crash", "On 1.2, run `app go` and it stops.", []),
        ("Add colours", "It would be nice to have them.", []),
    ],
)
def test_what_a_report_lacks(title, body, missing):
    assert missing_from(item(Issue, title=title, body=body)) == missing


@pytest.mark.parametrize(
    ("body", "owners"),
    [
        ('File "C:\\env\\app\\parser\\lexer.py", line 3', ["@acme/parsing"]),
        ("It is in lexer.py.", ["@acme/parsing"]),
        ("See util.py", []),
        ("See cli/util.py", ["@owner"]),
    ],
)
def test_the_owner_is_that_of_the_files_named(body, owners):
    files = ["parser/lexer.py", "parser/util.py", "cli/util.py"]
    assert (
        Owners("* @owner\r\n/parser/ @acme/parsing\r\n/[a @x\r\n", files).of(item(Issue, body=body)) == owners
    )


@pytest.fixture
def crash(hub):
    hub.labels = dict.fromkeys(["bug", "parser", "agent:queued", "loop-pause-all"], "")
    hub.open_issue("Tokenizer KeyError on an empty heredoc", CRASH).state = "closed"
    for subject in ("Colours", "Packaging", "Logo"):
        hub.open_issue(subject, f"Thoughts about {subject}", ["idea"])
    return hub.open_issue("Parser crash: queued tokenizer KeyError, loop pause all", CRASH, author="visitor")


def test_allowed_labels_are_applied_once_and_nothing_else_is_written(hub, crash):
    settings = {"level": "L2", "labels": ["Bug", "agent:queued", "loop-pause-all"]}
    files = {".github/CODEOWNERS": "/parser/ @owner\n", "parser/lexer.py": ""}
    hub.commit({**project(loops={NAME: settings}), **files})
    assert tick(hub).code == 0
    [finding] = hub.repo.state()["loops"][NAME]["findings"]
    assert finding["why"] == (
        "it was given `bug`; could be labelled `parser`; resembles #1; belongs to @owner; "
        "lacks a version, steps to reproduce it."
    )
    hub.unlabel(crash, "bug")
    tick(hub)
    assert writes(hub) == ["PUSH loopwright/state", "POST issues/5/labels", *["PUSH loopwright/state"] * 2]
    assert "was given" not in hub.repo.stored("STATE.md")


def test_with_a_model_only_what_it_confirms_is_applied_and_it_is_asked_once(hub, crash):
    hub.commit({})
    watcher, settings = Watcher(hub), {"level": "L2", "ask_model": True, "labels": ["bug", "parser"]}
    result = watcher.run(NAME, **settings)
    assert (result.tasks[0].choices, result.actions) == (
        ["label bug", "label parser", "duplicate 1", "none"],
        [],
    )
    watcher.finish("triage-5", "label parser", "duplicate 1")
    result = watcher.run(NAME, **settings)
    assert result.actions == [AddLabels(5, ("parser",))]
    assert "duplicates #1" in result.findings[0].why
    result = watcher.run(NAME, **settings)
    assert (result.tasks, result.actions, watcher.state.tasks) == ([], [], {})
    hub.edit(crash, body="Something else.")
    assert watcher.run(NAME, **settings).tasks

    watcher.state = watcher.state.replace(dismissals={"triage-5": Dismissal(subject="#5", at=NOW)})
    result = watcher.run(NAME, level="L2", labels=["bug"])
    assert ([found.key for found in result.findings], result.actions) == (["triage-5"], ())


def test_issues_that_no_label_fits_keep_no_older_one_from_its_turn(hub, monkeypatch):
    monkeypatch.setattr(issue_triage, "AT_ONCE", 2)
    hub.commit({})
    hub.labels = {"bug": ""}
    for title in ("Crash", "Colours", "Logo", "Name", "Mascot"):
        hub.open_issue(title, author="visitor")
    watcher = Watcher(hub)
    surveys = [watcher.run(NAME, days, level="L2", labels=["bug"]) for days in (0, 1)]
    names = sorted([found.name for found in result.findings] for result in surveys)
    assert names == [["#5", "#4", "#1", "Issues"], ["#5", "#4", "#3", "#2", "Issues"]]
    assert [deed for result in surveys for deed in result.actions] == [AddLabels(1, ("bug",))]


@pytest.mark.slow
def test_the_reporter_is_asked_once_and_only_its_listed_and_allowed_picks_are_applied(hub, crash, model):
    settings = {"level": "L2", "ask_model": True, "labels": ["bug", "parser", "agent:queued"]}
    hub.commit(project(agents={}, loops={NAME: settings}))
    picks = ["label parser", "label agent:queued", "duplicate 1", "duplicate 2"]
    model.script = lambda _: call("submit", answer="The same as the first.", choices=picks)
    for _ in range(3):
        ran = tick(hub, event="schedule", **model.environ)
        assert ran.code == 0, ran.text
    [turn] = model.turns
    assert all(words in turn.prompt for words in (CRASH, "label parser", "duplicate 1"))
    assert (crash.labels, hub.repo.outcomes()) == (["parser"], ["answered"])
    assert "it was given `parser`; duplicates #1;" in hub.repo.stored("STATE.md")


@pytest.mark.parametrize("took_effect", [False, True])
def test_a_label_that_meets_a_502_is_applied_by_the_next_tick(hub, crash, took_effect):
    hub.commit(project(loops={NAME: {"level": "L2", "labels": ["bug"]}}))
    hub.fail("POST issues/5/labels", after=took_effect)
    assert ([tick(hub).code for _ in range(2)], crash.labels) == ([1, 0], ["bug"])
    assert not hub.repo.state().get("actions")


@pytest.mark.parametrize(
    ("path", "owners"), [("calc.py", ["@acme/maths"]), ("app/[id]/page.ts", ["@web"]), ("app/i/page.ts", [])]
)
def test_codeowners_has_comments_and_literal_brackets(path, owners):
    rules = "calc.py @acme/maths # was @acme/retired\n/app/[id]/ @web\n"
    assert Owners(rules, [path]).of(item(Issue, body=f"It is in {path}.")) == owners
