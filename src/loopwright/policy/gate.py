"""The gate: may these changes be committed or merged without a person?"""

from collections.abc import Iterator, Sequence

from loopwright.documents.gate import Action, Change, Gate, GateDecision, Trigger
from loopwright.policy.globs import broadly, exactly

HARNESS = (
    "**/{gate,loop}.{yaml,yml}",
    "**/.loopwright",
    "**/.github/{workflows,actions,agents,instructions,prompts,hooks,skills}",
    "**/.github/copilot-instructions.md",
    "**/action.{yaml,yml}",
    "**/CODEOWNERS",
    "**/{AGENT,AGENTS,AGENTS.override,CLAUDE,CLAUDE.local,GEMINI,SKILL}.md",
    "{LOOP,STATE,loop-budget,loop-constraints}.md",
    "**/.{agents,claude,codex,cursor,gemini,windsurf}",
    "**/.{clinerules,cursorrules,windsurfrules,mcp.json}",
    "**/.{git,gitmodules}",
)
_NAMES_SHOWN = 5


def decide(gate: Gate, action: Action, changes: Sequence[Change]) -> GateDecision:
    refusals = _refusals(gate, changes)
    refusal = next(refusals, None)
    if not refusal and action == "auto-merge":
        refusal = next(_auto_merge_refusals(gate, changes), None)
    return refusal or GateDecision(allowed=True, trigger="ok", reason="No rule objects.", matched_paths=[])


def _refuse(trigger: Trigger, reason: str, paths: list[str]) -> GateDecision:
    return GateDecision(allowed=False, trigger=trigger, reason=reason, matched_paths=paths)


def _listed(paths: list[str]) -> str:
    more = len(paths) - _NAMES_SHOWN
    return ", ".join(paths[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def _names(changes: Sequence[Change]) -> list[str]:
    return list(dict.fromkeys(name for change in changes for name in change.names))


def _refusals(gate: Gate, changes: Sequence[Change]) -> Iterator[GateDecision]:
    rules, names = gate.rules, _names(changes)
    if denied := list(filter(broadly(rules.denylist), names)):
        index, rule = next((i, rule) for i, rule in enumerate(rules.denylist) if broadly([rule])(denied[0]))
        reason = f"{denied[0]} matches the denylist rule `{rule}` ({gate.place('denylist', index)})."
        others = f" Also denied: {_listed(denied[1:])}." if denied[1:] else ""
        yield _refuse("denylist", reason + others, denied)
    if harness := list(filter(broadly(HARNESS), names)):
        reason = f"Only a person may change what steers the agents (built-in rule): {_listed(harness)}."
        yield _refuse("harness", reason, harness)
    if leaking := [change.path for change in changes if change.adds_credential]:
        yield _refuse("credential", f"A credential is added (built-in rule): {_listed(leaking)}.", leaking)
    if rules.max_files is not None and len(changes) > rules.max_files:
        reason = f"{len(changes)} files change, and maxFiles is {rules.max_files} ({gate.place('maxFiles')})."
        yield _refuse("file-count", reason, names)


def _auto_merge_refusals(gate: Gate, changes: Sequence[Change]) -> Iterator[GateDecision]:
    rules, allowed = gate.rules, exactly(gate.rules.auto_merge_allowlist)
    if outside := [name for name in _names(changes) if not allowed(name)]:
        reason = f"Not on the autoMergeAllowlist ({gate.place('autoMergeAllowlist')}): {_listed(outside)}."
        yield _refuse("not-allowlisted", reason, outside)
    if odd := [change for change in changes if change.oddity]:
        reason = f"{odd[0].path} is {odd[0].oddity}, which never merges by itself (built-in rule)."
        yield _refuse("not-plain-text", reason, _names(odd))
    if (lines := sum(change.lines for change in changes)) > rules.max_lines:
        reason = f"{lines} lines change, and maxLines is {rules.max_lines} ({gate.place('maxLines')})."
        yield _refuse("line-count", reason, _names(changes))
