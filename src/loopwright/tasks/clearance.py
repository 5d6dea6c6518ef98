"""A writer's `gate:approved` on an issue, which lets one kept patch past the denylist and the file count."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

from loopwright.models.facts import Labelling
from loopwright.models.gate import Change, Gate, GateDecision, Trigger
from loopwright.models.reasons import NoteCode
from loopwright.models.state import GateClearance, TaskRecord
from loopwright.policy.gate import decide

CLEARABLE: tuple[Trigger, ...] = ("denylist", "file-count")
_PLACES = re.compile(rb"(?m)^index \w+\.\.\w+|^@@ .*")


def _digest(patch: bytes) -> str:
    return hashlib.sha256(_PLACES.sub(b"@@", patch)).hexdigest()


def is_asked_for(record: TaskRecord, label: Labelling) -> bool:
    """Whether the label answers the present refusal. One that was on already is about another patch."""
    is_new = label.id not in record.heard and label.at >= record.since
    return is_new and record.note_code is NoteCode.NEEDS_CLEARANCE


def clearance_of(label: Labelling, patch: bytes) -> GateClearance:
    return GateClearance(by=label.by, patch=_digest(patch))


def is_cleared(record: TaskRecord, patch: bytes) -> bool:
    return bool(record.clearance and record.clearance.patch == _digest(patch))


def decide_on(record: TaskRecord, gate: Gate, patch: bytes, changes: Sequence[Change]) -> GateDecision:
    """The gate's decision on the task's patch. Its trigger is clearable only if every refusal is."""
    lasting = decide(replace(gate, rules=gate.rules.replace(denylist=[], max_files=None)), "commit", changes)
    return lasting if not lasting.allowed or is_cleared(record, patch) else decide(gate, "commit", changes)
