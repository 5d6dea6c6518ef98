"""A YAML block in the docs whose first line is `# loop.yaml` or `# gate.yaml` must load."""

import re
import textwrap

import pytest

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
