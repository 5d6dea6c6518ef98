"""The manual's examples work, and its reference is whole."""

import json
import re
import textwrap
from importlib.resources import files

import click
import jsonschema
import pytest
import yaml

from loopwright.cli import loopwright
from loopwright.loops.config import load_config
from loopwright.models.load import load_gate
from loopwright.models.yaml_text import parse_yaml
from tests.rig import ROOT

PAGES = {
    str(page.relative_to(ROOT)): page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
}
BLOCKS = [
    (page, textwrap.dedent(block))
    for page, text in PAGES.items()
    for block in re.findall(r"(?s)```ya?ml\n(.*?) *```", text)
]


def declared(path):
    """What the action or a reusable workflow takes and gives."""
    data = parse_yaml((ROOT / path).read_bytes(), path).data
    return data if path == "action.yml" else data["on"]["workflow_call"]


def check_workflow(workflow):
    schema = files("check_jsonschema").joinpath("builtin_schemas/vendor/github-workflows.json")
    jsonschema.Draft7Validator(json.loads(schema.read_bytes())).validate(workflow)
    for job in workflow["jobs"].values():
        for use in (job, *job.get("steps", [])):
            if ours := re.fullmatch(r"OWNER/REPO/?(.*)@REF", use.get("uses", "")):
                takes = declared(ours[1] or "action.yml")
                assert use.get("with", {}).keys() <= takes["inputs"].keys()
                assert use.get("secrets", {}).keys() <= takes.get("secrets", {}).keys()


@pytest.mark.parametrize(("page", "block"), BLOCKS, ids=[page for page, _ in BLOCKS])
def test_every_yaml_example_is_valid(page, block):
    """It is a part of a workflow, a gate.yaml that says so in its first line, or a part of loop.yaml."""
    data = parse_yaml(block.encode(), page).data
    if isinstance(data, list):
        check_workflow({"on": "push", "jobs": {"job": {"runs-on": "ubuntu-latest", "steps": data}}})
    elif data.keys() & {"on", "jobs"}:
        check_workflow({"on": "push", "jobs": {"job": {"runs-on": "ubuntu-latest"}}, **data})
    else:
        whole = (block if "version" in data else f"{block}version: 1\n").encode()
        if block.startswith("# gate.yaml"):
            load_gate(whole, page, warn=pytest.fail)
        else:
            load_config(whole, page)


@pytest.mark.parametrize(
    "path", ["action.yml", *(f".github/workflows/{name}.yml" for name in ("loop", "triage", "gate"))]
)
def test_the_reference_has_each_input_secret_and_output(path):
    first_cells = " ".join(re.findall(r"(?m)^\|([^|]*)", PAGES["docs/actions.md"]))
    names = [name for kind in ("inputs", "secrets", "outputs") for name in declared(path).get(kind, {})]
    assert names and [name for name in names if f"`{name}`" not in first_cells] == []


def test_the_reference_has_each_prompt():
    prompts = files("loopwright.agents").joinpath("prompts").iterdir()
    assert [each.name for each in prompts if f"`{each.name}`" not in PAGES["docs/configuration.md"]] == []


def test_every_command_and_flag_that_a_page_names_exists():
    lines = [
        (page, line)
        for page, text in PAGES.items()
        for line in re.findall(r"(?m)(?:^|`|\$ )loopwright ([a-z][^`#\n]*)", text)
    ]
    assert len(lines) > 50
    for page, line in lines:
        command, words = loopwright, iter(line.split())
        while isinstance(command, click.Group) and re.fullmatch("[a-z]+", word := next(words, "")):
            command = command.get_command(click.Context(command), word)
            assert command, f"{page}: {line}"
        flags = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
        assert set(re.findall(r"--[a-z-]+", line)) <= {*flags, "--help"}, f"{page}: {line}"


def test_the_readme_leads_to_every_page():
    assert [page for page in PAGES if page != "README.md" and f"]({page})" not in PAGES["README.md"]] == []


def test_the_readmes_caller_is_the_template():
    [caller] = [yaml.safe_load(block) for page, block in BLOCKS if page == "README.md" and "jobs:" in block]
    template = yaml.safe_load((ROOT / "workflows-templates/loopwright-triage.yml").read_text())
    del template["jobs"]["triage"]["name"]
    assert caller == template


def test_this_repositorys_own_files_load():
    assert load_config((ROOT / "loop.yaml").read_bytes()).verify
    assert load_gate((ROOT / "gate.yaml").read_bytes(), warn=pytest.fail).rules.denylist


def test_every_link_between_pages_leads_somewhere():
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")):
        for name, anchor in re.findall(r"\]\(([\w./-]+\.md|(?=#))(?:#([\w-]+))?\)", page.read_text()):
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / name if name else page).read_text())
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors, f"{page.name}: {name}#{anchor}"
