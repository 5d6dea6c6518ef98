"""A YAML block in the docs whose first line is `# loop.yaml` or `# gate.yaml` must load."""

import re
import textwrap

import pytest
import yaml

from loopwright.documents.load import load_config, load_gate
from tests.rig import ROOT

BLOCKS = [
    (str(page.relative_to(ROOT)), textwrap.dedent(block))
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
    for block in re.findall(r"(?s)```ya?ml\n(.*?) *```", page.read_text(encoding="utf-8"))
]


def examples(name):
    found = [(page, block) for page, block in BLOCKS if block.startswith(f"# {name}")]
    assert found
    # A fragment may leave the version out.
    return [(page, block if "version:" in block else f"{block}version: 1\n") for page, block in found]


def test_loop_yaml_examples_load():
    for page, block in examples("loop.yaml"):
        assert load_config(block.encode(), page).version == 1


def test_gate_yaml_examples_load_without_a_warning():
    for page, block in examples("gate.yaml"):
        assert load_gate(block.encode(), page, warn=pytest.fail).rules.version == 1


def test_every_whole_example_names_its_file():
    whole = [(page, block) for page, block in BLOCKS if re.search(r"(?m)^version: 1\b", block)]
    assert [page for page, block in whole if not block.startswith(("# loop.yaml", "# gate.yaml"))] == []


def test_the_readmes_caller_is_the_template():
    [caller] = [yaml.safe_load(block) for page, block in BLOCKS if page == "README.md" and "jobs:" in block]
    template = yaml.safe_load((ROOT / "workflows-templates/loopwright-triage.yml").read_text())
    del template["jobs"]["triage"]["name"]
    assert caller == template


def test_this_repositorys_own_files_load():
    assert load_config((ROOT / "loop.yaml").read_bytes()).verify
    assert load_gate((ROOT / "gate.yaml").read_bytes(), warn=pytest.fail).rules.denylist


def test_every_link_between_pages_leads_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for name, anchor in re.findall(r"\]\(([\w./-]+\.md|(?=#))(?:#([\w-]+))?\)", page.read_text()):
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / name if name else page).read_text())
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors, f"{page.name}: {name}#{anchor}"
