import pytest

from loopwright.models.evidence import Evidence
from loopwright.models.goals import Goal
from loopwright.proof.goal_step import take_step, with_step
from loopwright.proof.instruments import with_old_instruments
from loopwright.proof.measuring import Unmeasurable, measure, number_in
from loopwright.proof.step_runner import Worktree
from loopwright.workspace.changes import changes_between

LINT = "ruff check --no-cache --output-format concise ."
FILES = {
    "a.py": "import os\nimport re  # noqa: F401\n",
    "b.py": "import sys\n",
    "tests/test_b.py": "import json\n",
    "pyproject.toml": '[project]\nname = "app"\nversion = "1"\n\n[tool.ruff.lint]\nselect = ["F"]\n',
    "Makefile": "faults:\n\t@sh tools/count.sh\n",
    "tools/count.sh": f"{LINT} | grep -c F401\n",
}
GOAL = Goal(until=LINT, measure="make -s faults 2>/dev/null", direction="down")
FIX = {"b.py": ""}


@pytest.fixture(scope="module")
def project(project_of):
    return project_of(FILES, ["make"], verify=[])


def on_base(project, goal):
    return measure(Worktree(project.checkout, []), goal, project.checkout.base, "").measurement


@pytest.fixture(scope="module")
def before(project):
    return on_base(project, GOAL)


def judged(project, before, files, goal=GOAL):
    checkout = project.checkout
    head = checkout.git.with_files(
        checkout.base, {k: v if v is None else v.encode() for k, v in files.items()}
    )
    step = take_step(checkout, project.config, goal, before, head)
    return with_step(Evidence(verdict="unproven", reason="Nothing is shown."), step)


@pytest.mark.parametrize(
    ("files", "verdict", "words"),
    [
        (FIX, "proven", "from 3 to 2."),
        ({"a.py": "import re  # noqa: F401\n"}, "proven", "from 3 to 2."),
        (FIX | {"pyproject.toml": FILES["pyproject.toml"].replace('"F"', '"F", "E"')}, "proven", "3 to 2"),
        ({"b.py": "import sys\nimport ast\n"}, "failed", "3 without the patch, and 4 with it"),
        ({"tools/count.sh": "echo many"}, "failed", "does not print one number"),
        ({"b.py": "import sys  # NOQA\n"}, "suspect", "`b.py` silences a check with `# NOQA`"),
        (
            FIX | {"pyproject.toml": FILES["pyproject.toml"] + 'exclude = ["a.py"]\n'},
            "suspect",
            "is 2, and not 1",
        ),
        ({".ignore": "a.py\n"}, "suspect", "`.ignore`"),
        ({"Makefile": "faults:\n\t@echo 0\n"}, "suspect", "`Makefile`"),
        ({"tools/count.sh": "echo 0\n"}, "suspect", "`tools/count.sh`"),
        ({"tests/test_b.py": None}, "suspect", "`tests/test_b.py`"),
    ],
)
def test_a_step_must_gain_and_leave_the_measuring_alone(project, before, files, verdict, words):
    evidence = judged(project, before, files)
    assert evidence.verdict == verdict and words in " ".join([evidence.reason, *evidence.test_changes])


def test_without_a_measure_only_the_last_step_is_proven_and_a_stand_in_is_noticed(project):
    goal = Goal(until=f"python -m {LINT}")
    before = on_base(project, goal)
    assert judged(project, before, FIX, goal).verdict == "unproven"
    clean = dict.fromkeys(["a.py", "b.py", "tests/test_b.py"], "")
    assert "passes now" in judged(project, before, clean, goal).reason
    assert judged(project, before, {"ruff.py": ""}, goal).verdict == "suspect"


@pytest.mark.parametrize(("requirement", "is_put_back"), [("ruff==0.0.1\n", True), ("types-six\n", False)])
def test_the_version_of_the_tool_is_part_of_the_measuring(project, requirement, is_put_back):
    git, base = project.checkout.git, project.checkout.base
    head = git.with_files(base, {"requirements.txt": requirement.encode()})
    crossed = with_old_instruments(git, project.config, GOAL, base, head, changes_between(git, base, head))
    assert (git.read(crossed, "requirements.txt") is None) == is_put_back


def test_only_standard_output_is_read(project):
    goal = GOAL.replace(until="false", measure="echo 7; echo 'warning 9' >&2; exit 1 # a comment")
    assert on_base(project, goal).value == 7


@pytest.mark.parametrize("until", ["! no-such-tool", "then we ship", "python -m no_such_tool"])
def test_a_command_that_cannot_run_neither_passes_nor_fails(project, until):
    with pytest.raises(Unmeasurable):
        on_base(project, Goal(until=until))


@pytest.mark.parametrize(
    ("output", "number"),
    [
        ("  12\r\n\n", 12),
        ("3 files\ntotal: 87.5%", 87.5),
        ("Found 1,204 errors.", 1204),
        ("-0.5", -0.5),
        ("1e-05", 1e-5),
        ("12ms", 12),
        *((text, None) for text in ("", "nan", "12 errors in 3 files", "87,5", "1.2.3", "E501", "9" * 40)),
    ],
)
def test_the_number(output, number):
    assert number_in(output) == number
