"""The gate: may these changes be committed or merged without a person?"""

import json
from collections.abc import Iterator, Sequence

from loopwright.models.gate import Action, Change, Gate, GateDecision, Refusal, Trigger
from loopwright.policy.globs import denying_rule, exactly

HARNESS = (
    "**/{gate,loop}.{yaml,yml}",
    "**/.loopwright",
    "**/.github/{workflows,actions,agents,chatmodes,instructions,prompts,hooks,skills}",
    "**/.github/copilot-instructions.md",
    "**/action.{yaml,yml}",
    "**/CODEOWNERS",
    "**/{AGENT,AGENTS,AGENTS.override,CLAUDE,CLAUDE.local,GEMINI,SKILL}.md",
    "{LOOP,STATE,loop-budget,loop-constraints}.md",
    "skills/**/*.md",
    "**/.{agents,claude,codex,cursor,gemini,grok,junie,kiro,opencode,roo,windsurf}",
    "**/{.aider.conf.yml,.vscode/mcp.json,opencode.json}",
    "**/.{clinerules,cursorrules,windsurfrules,mcp.json}",
    "**/.{git,gitmodules}",
)
_SHOWN = 5


def decide(gate: Gate, action: Action, changes: Sequence[Change]) -> GateDecision:
    return decision_from(refusals(gate, action, changes))


def refusals(gate: Gate, action: Action, changes: Sequence[Change]) -> list[Refusal]:
    """Every rule's refusal, the most serious first."""
    found = [*_denied(gate, changes), *_too_much(gate, changes)]
    return [*found, *_not_by_itself(gate, changes)] if action == "auto-merge" else found


def decision_from(found: Sequence[Refusal]) -> GateDecision:
    """The decision, whose trigger is that of the first refusal."""
    if not found:
        return GateDecision(allowed=True, trigger="ok", reason="No rule objects.", matched_paths=[])
    alike = [refusal for refusal in found if refusal.trigger == found[0].trigger]
    reasons = [refusal.reason for refusal in alike[:_SHOWN]]
    if alike[_SHOWN:]:
        reasons.append(
            f"Other rules object to {_listed([p for each in alike[_SHOWN:] for p in each.paths])}."
        )
    paths = list(dict.fromkeys(path for refusal in alike for path in refusal.paths))
    return GateDecision(
        allowed=False, trigger=found[0].trigger, reason=" ".join(reasons), matched_paths=paths
    )


def _refuse(trigger: Trigger, rule: str, complaint: str, paths: list[str]) -> Refusal:
    return Refusal(trigger, rule, f"{complaint}. Rule: {rule}.", paths)


def _listed(paths: list[str]) -> str:
    shown = ", ".join(path if path.isprintable() else json.dumps(path) for path in paths[:_SHOWN])
    return f"{shown} and {len(paths) - _SHOWN} more" if paths[_SHOWN:] else shown


def _names(changes: Sequence[Change]) -> list[str]:
    return list(dict.fromkeys(name for change in changes for name in change.names))


def _by_rule(patterns: Sequence[str], paths: list[str]) -> dict[int, list[str]]:
    find = denying_rule(patterns)
    matched: dict[int, list[str]] = {}
    for path in paths:
        if (index := find(path)) is not None:
            matched.setdefault(index, []).append(path)
    return matched


def _denied(gate: Gate, changes: Sequence[Change]) -> Iterator[Refusal]:
    reached = list(dict.fromkeys(name for change in changes for name in (*change.names, *change.aliases)))
    for index, paths in _by_rule(gate.rules.denylist, reached).items():
        rule = f"denylist `{gate.rules.denylist[index]}` ({gate.place('denylist', index)})"
        yield _refuse("denylist", rule, f"Only a person may change {_listed(paths)}", paths)
    for index, paths in _by_rule(HARNESS, reached).items():
        complaint = f"Only a person may change the agents' instructions and rules: {_listed(paths)}"
        yield _refuse("harness", f"`{HARNESS[index]}` (built in)", complaint, paths)
    if leaking := [change.path for change in changes if change.adds_credential]:
        complaint = f"A credential is added to {_listed(leaking)}"
        yield _refuse("credential", "no credentials (built in)", complaint, leaking)


def _too_much(gate: Gate, changes: Sequence[Change]) -> Iterator[Refusal]:
    if gate.rules.max_files is not None and len(changes) > gate.rules.max_files:
        rule = f"maxFiles is {gate.rules.max_files} ({gate.place('maxFiles')})"
        yield _refuse("file-count", rule, f"{len(changes)} files change", _names(changes))


def _not_by_itself(gate: Gate, changes: Sequence[Change]) -> Iterator[Refusal]:
    allowed = exactly(gate.rules.auto_merge_allowlist)
    if outside := [name for name in _names(changes) if not allowed(name)]:
        rule = f"autoMergeAllowlist ({gate.place('autoMergeAllowlist')})"
        yield _refuse("not-allowlisted", rule, f"No pattern allows {_listed(outside)}", outside)
    if odd := [change for change in changes if change.special_kind]:
        complaint = f"{_listed([odd[0].path])} is {odd[0].special_kind}, which never merges by itself"
        yield _refuse("not-plain-text", "plain text only (built in)", complaint, _names(odd))
    if (lines := sum(change.lines for change in changes)) > gate.rules.max_lines:
        rule = f"maxLines is {gate.rules.max_lines} ({gate.place('maxLines')})"
        yield _refuse("line-count", rule, f"{lines} lines change", _names(changes))
