"""The other files that loop-engineering's `loop-init` writes, and what becomes of each."""

from collections.abc import Iterator
from pathlib import Path

from loopwright.agents.skills import SKILL_FOLDERS

CONSTRAINTS = "loop-constraints.md"
_USED = {
    ("gate.yaml",): "used as it is.",
    (CONSTRAINTS, "AGENTS.md"): "read by the agents, as advice. Only gate.yaml and loop.yaml are enforced.",
    tuple(f"{folder}*/SKILL.md" for folder in SKILL_FOLDERS): "the agents are told of these skills.",
    ("STATE.md",): (
        "the first run copies it, notes and all, to the branch loopwright/state, which needs no push to a "
        "protected branch and starts no CI. To have it edited in place, set `state_md: default-branch`."
    ),
}
_UNUSED = {
    ("loop-run-log.md", "loop-ledger.json"): (
        "not read. Attempts and spend are counted afresh, and a level that is stated there does not count."
    ),
    (".claude/agents/*verifier.md", ".codex/agents/verifier.toml", "opencode.json"): (
        "these agents are not used. Loopwright has its own checker, which `agents` in loop.yaml configures."
    ),
    (".github/workflows/thin-loop.yml",): (
        "daily-triage takes over its list of open work, in STATE.md, and does not comment on new threads."
    ),
    (".foundry", "fleet-registry.md", "fleet-inbox.md", "memory-tiers.md", "memory-budget.md"): (
        "not read. Foundry, fleets and memory tiers have no settings here."
    ),
    ("GOAL.md", "goal-budget.md", "goal-run-log.md"): "not read.",
}


def used_files(root: Path) -> Iterator[str]:
    return _present(root, _USED)


def unused_files(root: Path) -> Iterator[str]:
    return _present(root, _UNUSED)


def _present(root: Path, fates: dict[tuple[str, ...], str]) -> Iterator[str]:
    for patterns, fate in fates.items():
        if found := [pattern for pattern in patterns if any(root.glob(pattern))]:
            yield f"{', '.join(found)}: {fate}"
