"""Add the hooks to .claude/settings.json, and lose nothing that is there."""

import copy
import json
from typing import Any

from loopwright.errors import LoopError
from loopwright.policy.budget import STAGE_MINUTES

SETTINGS = ".claude/settings.json"
_HOOKS = {
    "UserPromptSubmit": ("user-prompt-submit", 120),
    # Only exit code 2 blocks, and a missing program gives another.
    "PreToolUse": ("pre-tool-use || exit 2", 120),
    "SubagentStop": ("subagent-stop", 60 * STAGE_MINUTES),
    "Stop": ("stop", 120),
    "SessionEnd": ("session-end", 60),
}
_ALLOWED = (
    "Bash(loopwright hook next)",
    "Bash(loopwright status)",
    "Bash(loopwright run --loop daily-triage)",
)
"""Permissions for the settings. In a command's `allowed-tools`, `/loop` would ask at every tick."""
_FIX = "Correct it, and run this again. Nothing was changed."


def merged(content: bytes) -> bytes:
    """The settings with our hooks added. They are the same bytes if nothing is missing."""
    theirs = _parsed(content)
    settings = copy.deepcopy(theirs)
    hooks = _part(settings, "hooks", {})
    for event, (words, seconds) in _HOOKS.items():
        groups, command = _part(hooks, event, []), f"loopwright hook {words}"
        if f"loopwright hook {words.split()[0]}" not in json.dumps(groups):
            groups.append({"hooks": [{"type": "command", "command": command, "timeout": seconds}]})
    allowed = _part(_part(settings, "permissions", {}), "allow", [])
    allowed += [rule for rule in _ALLOWED if rule not in allowed]
    # The orchestrator must wait for the maker before it can launch the checker.
    _part(settings, "env", {}).setdefault("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
    # Otherwise a maker starts from origin's branch, without what has been merged here.
    _part(settings, "worktree", {}).setdefault("baseRef", "head")
    if settings == theirs:
        return content
    return f"{json.dumps(settings, indent=2, ensure_ascii=False)}\n".encode(errors="backslashreplace")


def _parsed(content: bytes) -> dict[str, Any]:
    try:
        settings = json.loads(content, object_pairs_hook=_each_key_once) if content.strip() else {}
    except ValueError as error:
        raise LoopError(
            f"{SETTINGS} is not JSON: {error}", f"It takes no comments or last commas. {_FIX}"
        ) from None
    if not isinstance(settings, dict):
        raise LoopError(f"{SETTINGS} does not hold a JSON object.", _FIX)
    return settings


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise LoopError(f"{SETTINGS} has the key `{key}` twice, and one would be lost.", _FIX)
        found[key] = value
    return found


def _part(parent: dict[str, Any], key: str, empty: Any) -> Any:
    if not isinstance(parent.setdefault(key, empty), type(empty)):
        kind = "a list" if isinstance(empty, list) else "an object"
        raise LoopError(f"In {SETTINGS}, `{key}` is not {kind}.", _FIX)
    return parent[key]
