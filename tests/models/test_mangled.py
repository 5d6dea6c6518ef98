"""Seeded damage to good files."""

import json
import random
import re

import jsonschema
import pytest
import yaml

from loopwright.errors import LoopError
from loopwright.loops.config import load_config
from loopwright.models.load import default_gate_text, load_gate
from loopwright.policy.globs import broadly
from tests.rig import ROOT

LOOP = b"""version: 1
repo: owner/name
setup: make deps
setup_secrets: [INDEX]
verify:
  - pytest --junitxml={junit}
  - {run: npm test, cwd: web, paths: ["web/**"], timeout: 10m}
services: [{run: postgres, ready: pg_isready}]
env: {NAME: value, COUNT: 3}
sandbox: {read: [/opt]}
budget: {task_usd: 2.5, open_pulls: 3}
agents:
  maker: &agent {max_turns: 9, effort: low}
  checker: *agent
loops:
  issue-queue: {every: 30m, level: L2}
"""
FILES = {"loop": (LOOP, load_config), "gate": (default_gate_text(), load_gate)}
NOISE = [
    *(bytes([byte]) for byte in b"\0\t\n\r !\"#%&'*,-:<>?[\\]{|}\xff"),
    b"<<: ",
    b"---\n",
    b"\\U0011ffff",
]
VALUES = [None, True, 0, -1, 1, 2.5, 10**9, "", "text", "none", "{a}", [], [1], ["a"], [[]], {}, {"a": "b"}]


def mangled_bytes(content, rng):
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(content)), rng.randrange(len(content))
        put = rng.choice([b"", rng.choice(NOISE), content[other : other + 12]])
        content = content[:at] + put + content[at + rng.choice([0, 1, 8]) :]
    return content


def mangled_value(data, rng):
    if not isinstance(data, dict | list) or not data or rng.random() < 0.15:
        return rng.choice(VALUES)
    changed = data.copy()
    key = rng.choice(list(data) if isinstance(data, dict) else range(len(data)))
    if rng.random() < 0.15:
        del changed[key]
    else:
        changed[key] = mangled_value(data[key], rng)
    return changed


@pytest.mark.parametrize("name", FILES)
def test_a_mangled_file_loads_or_gives_one_message(name):
    (content, load), rng, refused = FILES[name], random.Random(1), 0
    for _ in range(120):
        try:
            loaded = load(mangled_bytes(content, rng))
        except LoopError as error:
            assert re.fullmatch(rf"{name}\.yaml(:\d+:| is not UTF-8) .+\nFix: .+", str(error))
            refused += 1
        else:
            if name == "gate":
                assert broadly([*loaded.rules.denylist, "known"])("known")
    assert 30 < refused < 120


@pytest.mark.parametrize("name", FILES)
def test_the_editors_schema_and_the_command_agree(name):
    """The command may add only the rules that are written as code."""
    (content, load), rng, seen = FILES[name], random.Random(2), set()
    editor = jsonschema.Draft202012Validator(json.loads((ROOT / f"schemas/{name}.schema.json").read_text()))
    clean = yaml.safe_load(content)
    assert editor.is_valid(clean)
    for _ in range(80):
        data = mangled_value(clean, rng)
        try:
            load(json.dumps(data).encode())
            accepted = True
        except LoopError as error:
            accepted = error.cause.endswith("is not valid.") and not error.fix.startswith("Input should")
        assert accepted == editor.is_valid(data), data
        seen.add(accepted)
    assert seen == {True, False}
