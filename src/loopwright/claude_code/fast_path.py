"""End a hook quickly, from the cache. The fast path never blocks a call. In doubt it runs the full check."""

import json
from pathlib import Path
from typing import Any

from loopwright.claude_code import protected
from loopwright.claude_code.cache import Cache, CacheKey, up_to_date
from loopwright.claude_code.files import recall, remember
from loopwright.claude_code.subagents import HANDBACK, launch_of, role_of, transcript_of
from loopwright.models.paths import TASKS_FOLDER

AT_REST = "queue-at-rest"
_RawEvent = dict[str, Any]


def is_enough(hook: str, asked: bytes) -> bool:
    try:
        event = json.loads(asked)
        cache = up_to_date(event["transcript_path"])
        return bool(cache and cache.usd < cache.check_at_usd and FAST_PATHS[hook](cache, event))
    except Exception:
        # The full check says what is wrong.
        return False


def has_tasks(root: Path) -> bool:
    return any((root / TASKS_FOLDER).glob("[Tt][Aa][Ss][Kk]-*"))


def _user_prompt_submit(cache: Cache, event: _RawEvent) -> bool:
    protected.begin_turn(cache, event["transcript_path"])
    return True


def _pre_tool_use(cache: Cache, event: _RawEvent) -> bool:
    own = transcript_of(event.get("agent_id"), map(Path, cache.read))
    return not (
        (own and cache.read[str(own)][1] >= cache.task_usd and role_of(own))
        or (own and event["tool_name"] == HANDBACK and role_of(own))
        or launch_of(event["tool_input"])
        or protected.edited(cache, event["cwd"], event["tool_name"], event["tool_input"])
    )


def _subagent_stop(cache: Cache, event: _RawEvent) -> bool:
    return not role_of(Path(event["agent_transcript_path"]))


def _stop(cache: Cache, event: _RawEvent) -> bool:
    transcript = event["transcript_path"]
    rest = recall(transcript, AT_REST)
    may_have_work = has_tasks(Path(cache.root)) and not (rest and CacheKey(*rest).holds)
    if may_have_work or protected.changed_in_turn(cache, transcript):
        return False
    remember(transcript, protected.TURN, None)
    return True


def _session_end(cache: Cache, event: _RawEvent) -> bool:
    return cache.usd <= cache.booked_usd


FAST_PATHS = {
    "user-prompt-submit": _user_prompt_submit,
    "pre-tool-use": _pre_tool_use,
    "subagent-stop": _subagent_stop,
    "stop": _stop,
    "session-end": _session_end,
}
