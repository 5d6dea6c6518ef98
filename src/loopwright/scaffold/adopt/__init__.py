"""Carry a loop-engineering repository's loops and limits over into its first loop.yaml."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loopwright.models.config import LOWEST_DEFAULT_USD, Budget
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.models.yaml_text import MAX_BYTES
from loopwright.scaffold.adopt.limits import BUDGET_MD, PRICE, apply_limits
from loopwright.scaffold.adopt.loops import LOOP_MD, Loops, loops_in
from loopwright.scaffold.adopt.markdown import plain_lines, sections_of

_CONSTRAINTS = "loop-constraints.md"
_PROSE = f"The rest of {LOOP_MD} is not read. Put its rules in gate.yaml and {_CONSTRAINTS}."
_STATE_MD = (
    "STATE.md: the first run copies it, notes and all, to the branch loopwright/state, which needs no push "
    "to a protected branch and starts no CI. To have it edited in place, set `state_md: default-branch`."
)
_SWITCH = "(loop-pause-all|kill.switch)"
_SWITCHED_ON = rf"(?i)([-*+] )?(loop-pause-all|{_SWITCH} ?[:=] ?(true|on|yes|active)\b.*)"
_OUR_SWITCH = (
    "A kill switch that is written in a file stops nothing here. "
    "Use `loopwright pause`, or the label `loop-pause-all` on an open issue."
)


@dataclass(frozen=True)
class Adoption:
    loops: Loops
    budget: Budget = field(default_factory=Budget)
    carried: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """What was left out or lowered, and why."""
    price: str | None = None
    """The price at which tokens were turned into dollars, if any were."""


def adopt(root: Path, ceiling: str) -> Adoption:
    """The loops and limits in their files, or the usual start without them. No loop is above `ceiling`."""
    unread: list[str] = []
    texts = {name: _text(root / name, unread) for name in (LOOP_MD, BUDGET_MD) if (root / name).is_file()}
    pages = {name: sections_of(text) for name, text in texts.items()}
    loops = loops_in(pages.get(LOOP_MD, []), ceiling, unread)
    if LOOP_MD in pages and not loops:
        unread.append(f"{LOOP_MD} has no table row or heading that gives a built-in loop a cadence or level.")
    if not (loops or BUDGET_MD in pages or (root / _CONSTRAINTS).is_file()):
        return Adoption({"daily-triage": {"level": "L1"}, ISSUE_QUEUE: {"level": ceiling}}, unread=unread)
    loops = loops or {"daily-triage": {"level": "L1"}}
    loops.setdefault(ISSUE_QUEUE, {"level": max("L1", *(loop["level"] for loop in loops.values()))})
    state = _text(root / "STATE.md", unread) if (root / "STATE.md").is_file() else ""
    if any(re.fullmatch(_SWITCHED_ON, line) for line in plain_lines(state)):
        loops = {name: loop | {"level": "L0"} for name, loop in loops.items()}
        unread.append(
            "Every loop is at L0, because the kill switch in STATE.md is on. Raise them in loop.yaml."
        )
    unread += [_OUR_SWITCH] if re.search(_SWITCH, "".join([state, *texts.values()]), re.IGNORECASE) else []
    total = apply_limits(pages[BUDGET_MD], loops, unread) if BUDGET_MD in pages else None
    budget = _within(total)
    unread += [_PROSE] if LOOP_MD in pages else []
    carried = [_described(name, loop, budget) for name, loop in loops.items()]
    carried += [f"all loops together: ${budget.day_usd:.2f} a day"] if total is not None else []
    is_priced = total is not None or any("day_usd" in loop.get("budget", ()) for loop in loops.values())
    carried += [f"Dollars are tokens at {PRICE}."] if is_priced else []
    carried += [_STATE_MD] if (root / "STATE.md").is_file() else []
    return Adoption(loops, budget, carried, unread, PRICE if is_priced else None)


def _text(path: Path, unread: list[str]) -> str:
    if path.stat().st_size > MAX_BYTES:
        unread.append(f"{path.name} is larger than {MAX_BYTES:,} bytes, and was not read.")
        return ""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\ufffd" in text or "\0" in text:
        unread.append(f"{path.name} is not all UTF-8. Save it as that, delete loop.yaml and run this again.")
    return text


def _within(day_usd: float | None) -> Budget:
    usual = Budget()
    if day_usd is None or day_usd >= usual.day_usd:
        return usual
    return (
        Budget(day_usd=day_usd, task_usd=day_usd)
        if 0 < day_usd < LOWEST_DEFAULT_USD
        else Budget(day_usd=day_usd)
    )


def _described(name: str, loop: dict[str, Any], budget: Budget) -> str:
    limits = loop.get("budget", {})
    settings = {key: value for key, value in loop.items() if key not in ("level", "budget")} | limits
    words = ", ".join([f"{name}: {loop['level']}", *(f"{key} {value}" for key, value in settings.items())])
    is_tight = loop["level"] == "L2" and 0 < limits.get("day_usd", 0) < budget.task_usd
    return f"{words} (one small attempt a day: consider raising it)" if is_tight else words
