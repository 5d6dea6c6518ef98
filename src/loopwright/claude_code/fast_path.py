"""End a hook that has nothing to refuse, book or hand in, by the last note. Any doubt gets a full look."""

import json
from pathlib import Path
from typing import Any

from loopwright.claude_code import protected
from loopwright.claude_code.cache import Basis, Note, up_to_date
from loopwright.claude_code.files import recall, remember
from loopwright.claude_code.subagents import launch_of, role_of, transcript_of
from loopwright.models.paths import TASKS_FOLDER

AT_REST = "queue-at-rest"
_Event = dict[str, Any]


def is_enough(hook: str, asked: bytes) -> bool:
    try:
        event = json.loads(asked)
        note = up_to_date(event["transcript_path"])
        return bool(note and note.usd < note.look_at_usd and GLANCES[hook](note, event))
    except Exception:
        # The full look says what is wrong.
        return False


def has_tasks(root: Path) -> bool:
    return any((root / TASKS_FOLDER).glob("[Tt][Aa][Ss][Kk]-*"))


def _user_prompt_submit(note: Note, event: _Event) -> bool:
    protected.begin_turn(note, event["transcript_path"])
    return True


def _pre_tool_use(note: Note, event: _Event) -> bool:
    own = transcript_of(event.get("agent_id"), map(Path, note.read))
    return not (
        (own and note.read[str(own)][1] >= note.task_usd and role_of(own))
        or launch_of(event["tool_input"])
        or protected.edited(note, event["cwd"], event["tool_name"], event["tool_input"])
    )


def _subagent_stop(note: Note, event: _Event) -> bool:
    return not role_of(Path(event["agent_transcript_path"]))


def _stop(note: Note, event: _Event) -> bool:
    transcript = event["transcript_path"]
    rest = recall(transcript, AT_REST)
    may_have_work = has_tasks(Path(note.root)) and not (rest and Basis(*rest).holds)
    if may_have_work or protected.changed_in_turn(note, transcript):
        return False
    remember(transcript, protected.TURN, None)
    return True


def _session_end(note: Note, event: _Event) -> bool:
    return note.usd <= note.booked_usd


GLANCES = {
    "user-prompt-submit": _user_prompt_submit,
    "pre-tool-use": _pre_tool_use,
    "subagent-stop": _subagent_stop,
    "stop": _stop,
    "session-end": _session_end,
}
