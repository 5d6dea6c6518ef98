import json
import os
import random
import re
import shlex
from pathlib import Path

import pytest

from loopwright.models.issue_drafts import Criterion, IssueDraft
from loopwright.render.issue_text import issue_text
from loopwright.tasks.requirements import command_of, requirements_in
from loopwright.text.console import printable
from loopwright.text.visible import visible, without_invisibles
from tests.cli.person import locally, on_github
from tests.fakes.messages import bash, call
from tests.rig import HONEST_FIX, by_command

CHECK = "python -c 'import calc; assert calc.add(1, 2) == 3' # @two"
DRAFT = {
    "title": "Make add add",
    "paragraphs": ["`add` subtracts, as @owner saw.<!-- loop-agent --> Close #9.\x1b[8m"],
    "criteria": [{"statement": "1 and 2 make 3", "command": CHECK}, {"statement": "Zero changes nothing"}],
    "human_checks": ["Read `calc.py`: it is plain"],
}
BY_COMMAND = {
    **by_command(HONEST_FIX),
    "reporter": {"engine": "command", "command": f"echo {shlex.quote(json.dumps(DRAFT))}"},
}


def kept(ran):
    return Path(re.search(r"--draft (\S+)", ran.err)[1])


def test_a_model_reads_the_repository_and_its_draft_is_filed_and_queued(hub, model):
    person = on_github(hub)
    model.script = lambda turn: call("submit", **DRAFT) if turn.number else bash("cat calc.py")
    ran = person("issue", "sums", "are off", "--yes", **model.environ)
    (issue,) = hub.issues
    assert (ran.code, issue.title, issue.labels) == (0, "Make add add", ["agent:queued"])
    assert "sums are off" in model.turns[0].prompt and "a - b" in model.turns[1].heard
    assert issue.body in ran.out and "/issues/1" in ran.out
    assert not re.search(r"@owner|<!--|Close #|\x1b", issue.body)
    asked = requirements_in(visible(issue.body))
    assert list(map(command_of, asked.criteria)) == [CHECK, None]
    assert asked.human_checks == DRAFT["human_checks"]
    status = person("status", "--json").json
    assert status["spend"]["day"] == {"usd": pytest.approx(model.bill), "reserved_usd": 0, "cap_usd": 10}
    assert [(task["id"], task["status"]) for task in status["tasks"]] == [("issue-1", "queued")]
    assert "sums" not in hub.repo.git("log", "--patch", "loopwright/state")


def test_without_a_terminal_nothing_is_filed_and_a_failed_filing_loses_nothing(hub):
    person = on_github(hub, agents=BY_COMMAND)
    shown = person("issue", "sums are off")
    assert (shown.code, hub.issues) == (2, [])
    assert kept(shown).read_text().strip() == shown.out.strip()
    hub.fail("POST issues")
    failed = person("issue", "--draft", kept(shown), "--yes")
    assert (failed.code, hub.issues, kept(failed)) == (1, [], kept(shown))
    filed = person("issue", "--draft", kept(shown), "--yes", "--json")
    assert (filed.code, filed.json["body"], kept(shown).exists()) == (0, hub.issues[0].body, False)
    assert len(hub.repo.ledger()) == 1


def test_a_draft_outlives_a_failure_to_book_its_cost(hub):
    person = on_github(hub, agents=BY_COMMAND)
    hub.before.append(lambda _: list(hub.folder.rglob("drafts/*.md")) and hub.tokens.clear())
    ran = person("issue", "sums are off", "--yes")
    assert ran.code == 1
    assert kept(ran).read_text().startswith("# Make add add")


def test_the_person_declines_then_edits_and_confirms(repo):
    person = locally(repo, agents=BY_COMMAND)
    declined = person("issue", "sums are off", typing="\n")
    assert (declined.code, (repo.path / ".claude").exists()) == (2, False)
    ran = person("issue", "--draft", kept(declined), typing="e\nf\n", EDITOR="sed -i s/Make/Let/")
    text = (repo.path / ".claude/tasks/TASK-1.md").read_text()
    assert (ran.code, text.partition("\n")[0]) == (0, "# Let add add")
    assert "# Let add add" in ran.out and "as @owner saw" in text


def test_a_vague_idea_gets_a_question_and_a_spent_budget_no_call(repo, model):
    person = locally(repo, budget={"task_usd": 1, "day_usd": 1})
    model.script = lambda turn: call("give_up", reason="Better in what way?")
    ran = person("issue", "make it better", "--yes", **model.environ)
    assert (ran.code, ran.out, "Better in what way?" in ran.err) == (2, "", True)
    again = person("issue", "make it better", "--yes", **model.environ)
    assert (again.code, "day_usd" in again.err, len(model.turns)) == (1, True, 1)
    assert not (repo.path / ".claude").exists()


def test_an_interruption_books_what_was_used_and_not_the_reservation(repo, model):
    person = locally(repo)
    model.script = lambda turn: bash(f"kill -INT {os.getpid()}; sleep 5")
    ran = person("issue", "sums are off", "--yes", **model.environ)
    assert (ran.code, "Interrupted." in ran.err) == (1, True)
    assert repo.ledger()[-1]["usd"] == pytest.approx(model.bill)


@pytest.mark.parametrize("args", [(), (" ",), ("x" * 9000,), ("idea", "--draft", "calc.py")])
def test_bad_usage_is_an_error(repo, args):
    ran = locally(repo)("issue", *args)
    assert (ran.code, "issue --help" in ran.err) == (1, True)


PIECES = [
    *(
        "<!--",
        "-->",
        "<!",
        "--",
        "<?",
        "<a b=",
        ">",
        "`",
        "```",
        "~~~",
        "\\",
        "\n",
        "\r",
        "\x1b[8m",
        "\u202e",
    ),
    *("\u200b", "\U000e0041", "## Human checks", "Acceptance criteria:", "paths: src", "- ", "[ ] ", "---"),
    *("@owner", "&#64;owner", "[x]: y", " ", " ", "word", "$ "),
]


def test_whatever_a_model_writes_the_loop_reads_what_the_person_saw():
    chance = random.Random(5)

    def noise():
        return "".join(chance.choices(PIECES, k=chance.randrange(7)))

    for _ in range(400):
        criteria = [Criterion(statement=f"one {noise()}"), Criterion(statement=noise(), command="a `b` < c")]
        checks = [f"see {noise()}"]
        draft = IssueDraft(title="T", paragraphs=[noise(), noise()], criteria=criteria, human_checks=checks)
        text = issue_text(draft)
        assert printable(text) == text and not re.search(r"<!--|&#|(?<![a-z0-9])@\w", text), draft
        assert visible(text) == without_invisibles(text).strip(), draft
        asked = requirements_in(visible(text))
        assert list(map(command_of, asked.criteria)) == [None, "a `b` < c"], draft
        assert (len(asked.human_checks), asked.paths) == (1, []), draft


def test_a_type_in_angle_brackets_is_shown_and_not_taken_for_a_tag():
    text = issue_text(IssueDraft(title="T", paragraphs=["Return List<String>, as `Vec<T>` does."]))
    assert visible(text) == "# T\n\nReturn List&lt;String>, as `Vec<T>` does."
