"""docs/actions.md has a row for each input, output and secret, and for nothing else."""

import re

import pytest

from tests.rig import ROOT
from tests.workflows.files import ACTION, WORKFLOWS, load, template

MANUAL = (ROOT / "docs" / "actions.md").read_text()
REUSABLE = {
    path.stem: called
    for path in WORKFLOWS.glob("*.yml")
    if (called := load(path)["on"].get("workflow_call")) is not None
}


def rows(*headings):
    """The other cells of each name in the first column of the table with these headings."""
    _, found, rest = MANUAL.partition(f"| {' | '.join(headings)} |\n")
    assert found, f"no table has the headings {headings}"
    lines = [line.strip("| ").split(" | ") for line in rest.partition("\n\n")[0].splitlines()[1:]]
    return {name: cells for first, *cells in lines for name in re.findall(r"`(.+?)`", first)}


@pytest.mark.parametrize(
    ("kind", "headings"),
    [("inputs", ("Input", "Commands", "Meaning")), ("outputs", ("Output", "Meaning"))],
)
def test_the_action(kind, headings):
    assert rows(*headings).keys() == ACTION[kind].keys()


@pytest.mark.parametrize("workflow", REUSABLE)
def test_the_inputs_of_a_reusable_workflow(workflow):
    listed = rows("Input", "Workflows", "Meaning")
    taken = {name for name, (which, _) in listed.items() if which in ("all", workflow)}
    assert taken == REUSABLE[workflow]["inputs"].keys()
    assert "outputs" not in REUSABLE[workflow] and "The workflows have no outputs." in MANUAL


def test_the_secrets_and_what_the_caller_passes_for_each():
    listed = rows("Secret", "The caller passes", "Meaning")
    declared = {name: set(called["secrets"]) for name, called in REUSABLE.items() if "secrets" in called}
    assert declared == {"loop": set(listed)}
    for name, passed in load(template("loop"))["jobs"]["loop"]["secrets"].items():
        assert re.sub(r"\$\{\{ secrets\.(\w+) }}", r"`\1`", passed) in listed[name][0]
