import json
import random
import unicodedata
from typing import get_args

import pytest

from loopwright.models.gate import Action, Change
from loopwright.models.load import load_gate
from loopwright.policy.gate import decide, refusals

GATE = load_gate(b"""version: 1
denylist:
  - "**/auth/**"
  - "**/*_key*"
maxFiles: 2
maxLines: 100
autoMergeAllowlist: ["docs/**", "**/*.md"]
""")
OPEN = load_gate(b"version: 1\ndenylist: []\nautoMergeAllowlist: ['**']")


@pytest.mark.parametrize(
    ("changes", "trigger", "paths", "rule"),
    [
        (["a", "b", "CLAUDE.md", "api_key"], "denylist", ["api_key"], "`**/*_key*` (gate.yaml:4)"),
        (["a", "b", "sub/CODEOWNERS"], "harness", ["sub/CODEOWNERS"], "`**/CODEOWNERS` (built in)"),
        (["a", "b", Change("c", adds_credential=True)], "credential", ["c"], "(built in)"),
        (["a", "b", "c"], "file-count", ["a", "b", "c"], "maxFiles is 2 (gate.yaml:5)"),
        (["a.md", Change("b.md", "b.py", "R")], "not-allowlisted", ["b.py"], "(gate.yaml:7)"),
        ([Change("a.md", lines=101, special_kind="binary")], "not-plain-text", ["a.md"], "(built in)"),
        ([Change("a.md", lines=101)], "line-count", ["a.md"], "maxLines is 100 (gate.yaml:6)"),
        (["docs/a", Change("a.md", lines=100)], "ok", [], ""),
    ],
)
def test_rules_apply_in_order_and_a_refusal_names_its_rule(changes, trigger, paths, rule):
    changes = [Change(each) if isinstance(each, str) else each for each in changes]
    decision = decide(GATE, "auto-merge", changes)
    assert (decision.allowed, decision.trigger, decision.matched_paths) == (trigger == "ok", trigger, paths)
    assert rule in decision.reason
    stops_people_too = trigger in ("denylist", "harness", "credential", "file-count")
    for action in ("commit", "merge"):
        assert decide(GATE, action, changes).trigger == (trigger if stops_people_too else "ok")


def test_every_rule_that_objects_is_heard():
    changes = [Change(path) for path in ("auth/a", "my_key", "auth/b", "gate.yaml")]
    assert [each.paths for each in refusals(GATE, "merge", changes)[:3]] == [
        ["auth/a", "auth/b"],
        ["my_key"],
        ["gate.yaml"],
    ]
    decision = decide(GATE, "merge", changes)
    assert sorted(decision.matched_paths) == ["auth/a", "auth/b", "my_key"]
    assert "gate.yaml:3" in decision.reason and "gate.yaml:4" in decision.reason


def test_no_policy_opens_the_harness():
    harness = [
        *("gate.yaml", "loop.yaml", ".loopwright/maker.md", "docs/CODEOWNERS", "tools/action.yml"),
        *(".github/workflows/ci.yml", ".github/actions/a/run.sh", ".github/workflows/..\\..\\a.yml"),
        *("CLAUDE.md", "docs/claude.md", "a/b/AGENTS.md", "LOOP.md", ".cursor/rules/a.mdc", ".mcp.json"),
        *("skills/a/SKILL.md", "skills/a/notes.md", ".codex/skills/a.md", "web/.claude/settings.json"),
    ]
    assert [path for path in harness if decide(OPEN, "commit", [Change(path)]).trigger != "harness"] == []
    ordinary = ["README.md", ".github/ISSUE_TEMPLATE/bug.md", "skills/attack.py", "docs/loop.md"]
    assert decide(OPEN, "auto-merge", list(map(Change, ordinary))).allowed


def test_with_no_allowlist_nothing_merges_by_itself():
    for gate in (load_gate(None), load_gate(b"version: 1\ndenylist: []")):
        assert decide(gate, "auto-merge", [Change("README.md")]).trigger == "not-allowlisted"


def test_no_change_that_touches_a_denied_path_is_allowed():
    """Each path is built to lie under a rule, so no matcher serves as the oracle."""
    dice = random.Random(1)
    words = ["auth", "Pay ments", "café", "認証", ".env", "straße", "k8s"]
    names = [*words, "docs", "a.md", 'quo"te', "new\nline", "..\\..", "[id]", "*", "\udcff", "-x"]
    rooted = ["{}", "{}/", "/{}/**", "./{}/**", "{{{},x}}/**", "@({}|x)/*"]
    disguises = [str, str.upper, str.lower, lambda word: unicodedata.normalize("NFD", word)]

    def some(fewest):
        return dice.choices(names, k=dice.randint(fewest, 3))

    for _ in range(60):
        word, shape = dice.choice(words), dice.choice([*rooted, "**/{}/**", "**/{}"])
        denylist = dice.sample([shape.format(word), "unrelated/**", "**/*.pem"], 3)
        policy = {"version": 1, "denylist": denylist, "autoMergeAllowlist": ["**"]}
        gate = load_gate(json.dumps(policy).encode())
        for _ in range(25):
            above = [] if shape in rooted else some(0)
            path = "/".join([*above, dice.choice(disguises)(word), *some(1)])
            touches = [
                Change(path, None, dice.choice("ADMT")),
                Change(path, "a", "R"),
                Change("a", path, "R"),
            ]
            changes = [*(Change(f"docs/{n}.md") for n in range(dice.randint(0, 4))), dice.choice(touches)]
            action = dice.choice(get_args(Action))
            decision = decide(gate, action, dice.sample(changes, len(changes)))
            assert (decision.allowed, decision.trigger, decision.matched_paths) == (False, "denylist", [path])
            assert decision.reason.isprintable()
            assert decide(gate, action, changes[:-1]).allowed
