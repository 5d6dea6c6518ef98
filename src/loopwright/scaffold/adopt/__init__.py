"""Carry a loop-engineering repository's loops and limits over into its first loop.yaml."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loopwright.loops.loop_md import LOOP_MD, StatedLoop, built_in, lists_loops, stated_loops
from loopwright.loops.loop_md.cadence import servable
from loopwright.loops.loop_md.markdown import PageSection, plain_lines, sections_of
from loopwright.models.config import LOWEST_DEFAULT_USD, Budget
from loopwright.models.loops import Timing
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.models.yaml_text import MAX_BYTES
from loopwright.policy.schedule.cadence import describe_timing
from loopwright.policy.schedule.callers import Caller
from loopwright.scaffold.adopt.limits import BUDGET_MD, PRICE, Loops, apply_limits
from loopwright.scaffold.adopt.other_files import CONSTRAINTS, unused_files, used_files
from loopwright.scaffold.adopt.state_files import apply_state_file, loop_of

_SWITCH = "(loop-pause-all|kill.switch)"
_SWITCHED_ON = rf"(?i)([-*+] )?(loop-pause-all|{_SWITCH} ?[:=] ?(true|on|yes|active)\b.*)"
_OUR_SWITCH = (
    "A kill switch that is written in a file stops nothing here. "
    "Use `loopwright pause`, or the label `loop-pause-all` on an open issue."
)
_ADDED = {
    "daily-triage": "It lists open work, since the files name no loop that is built in.",
    ISSUE_QUEUE: "It is only for issues that you label agent:queued.",
}
_SECTIONS_NAMED = 12


@dataclass(frozen=True)
class Adoption:
    loops: Loops
    budget: Budget = field(default_factory=Budget)
    carried: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """What was left out or lowered, and why."""
    price: str | None = None
    """The price at which tokens were turned into dollars, if any were."""
    added: list[str] = field(default_factory=list)
    """The loops that were in none of their files."""


def adopt(root: Path, ceiling: str, caller: Caller | None = None) -> Adoption:
    """The loops and limits in their files, or the usual start without them. No loop is above `ceiling`."""
    unread: list[str] = []
    state_files = sorted(path.name for path in root.glob("*.md") if loop_of(path.name))
    names = (name for name in (LOOP_MD, BUDGET_MD, *state_files) if (root / name).is_file())
    texts = {name: _text(root / name, unread) for name in names}
    pages = {name: sections_of(texts[name]) for name in (LOOP_MD, BUDGET_MD) if name in texts}
    stated = stated_loops(pages.get(LOOP_MD, []), ceiling, unread)
    if LOOP_MD in pages and not stated:
        unread.append(f"{LOOP_MD} has no table row or heading that gives a built-in loop a cadence or level.")
    if not (
        lists_loops(pages.get(LOOP_MD, [])) or texts.keys() - {LOOP_MD} or (root / CONSTRAINTS).is_file()
    ):
        return Adoption({"daily-triage": {"level": "L1"}, ISSUE_QUEUE: {"level": ceiling}}, unread=unread)
    loops = {name: _settings(name, loop, caller, unread) for name, loop in stated.items()}
    loops = loops or _named_elsewhere(texts, pages.get(BUDGET_MD, []), unread)
    for file_name, text in texts.items():
        name = loop_of(file_name)
        if name and name in loops:
            apply_state_file(file_name, text, loops[name], unread)
        elif name:
            unread.append(f"{file_name} is not read, because {LOOP_MD} does not list {name}.")
    theirs = list(loops)
    loops = loops or {"daily-triage": {"level": "L1"}}
    loops.setdefault(ISSUE_QUEUE, {"level": max("L1", *(loop["level"] for loop in loops.values()))})
    if (root / "STATE.md").is_file():
        texts["STATE.md"] = _text(root / "STATE.md", unread)
    _obey_kill_switch(texts, loops, unread)
    total = apply_limits(pages[BUDGET_MD], loops, unread) if BUDGET_MD in pages else None
    budget = _within(total)
    unread += [*_prose(pages.get(LOOP_MD, [])), *unused_files(root)]
    described = {name: _described(name, loop, budget) for name, loop in loops.items()}
    carried = [described.pop(name) for name in theirs]
    carried += [f"all loops together: ${budget.day_usd:.2f} a day"] if total is not None else []
    is_priced = total is not None or any("day_usd" in loop.get("budget", ()) for loop in loops.values())
    carried += [f"Dollars are tokens at {PRICE}."] if is_priced else []
    added = [f"{words}. {_ADDED[name]}" for name, words in described.items()]
    return Adoption(loops, budget, [*carried, *used_files(root)], unread, PRICE if is_priced else None, added)


def _settings(name: str, loop: StatedLoop, caller: Caller | None, unread: list[str]) -> dict[str, Any]:
    timing = servable(loop.timing, caller)
    if caller and timing != loop.timing:
        unread.append(
            f"{LOOP_MD}:{loop.line}: {name} runs {describe_timing(Timing.model_validate(timing))}, "
            "because at its own cadence "
            f"{caller.shortfall(Timing.model_validate(loop.timing))}. To keep its own, change both."
        )
    return {"level": loop.level, **timing}


def _named_elsewhere(texts: dict[str, str], budget: Sequence[PageSection], unread: list[str]) -> Loops:
    """The loops that have a state file or a budget. Some starters come without a LOOP.md."""
    sources = {loop_of(file_name): file_name for file_name in texts}
    sources |= {built_in(row.name): f"{BUDGET_MD}:{row.line}" for section in budget for row in section.rows}
    unread += [
        f"{source}: {name} is at L1 and its default cadence, because no {LOOP_MD} gives it a level and a "
        "cadence. Set them in loop.yaml."
        for name, source in sources.items()
        if name
    ]
    return {name: {"level": "L1"} for name in sources if name}


def _obey_kill_switch(texts: dict[str, str], loops: Loops, unread: list[str]) -> None:
    for name, text in texts.items():
        is_a_state_page = name not in (LOOP_MD, BUDGET_MD)
        if is_a_state_page and any(re.fullmatch(_SWITCHED_ON, line) for line in plain_lines(text)):
            for loop in loops.values():
                loop["level"] = "L0"
            unread.append(
                f"Every loop is at L0, because the kill switch in {name} is on. Raise them in loop.yaml."
            )
    if re.search(_SWITCH, "".join(texts.values()), re.IGNORECASE):
        unread.append(_OUR_SWITCH)


def _prose(sections: Sequence[PageSection]) -> Iterator[str]:
    others = [each for each in sections if each.above and not lists_loops([each])]
    named = ", ".join(f"`{each.title}` (line {each.line})" for each in others[:_SECTIONS_NAMED])
    if sections:
        rest = f"The rest of {LOOP_MD} is not read{f', including {named}' if named else ''}."
        yield f"{rest} Put its rules in gate.yaml and {CONSTRAINTS}."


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
    words = ", ".join(
        [f"{name}: {loop['level']}", *(f"{key} {_shown(value)}" for key, value in settings.items())]
    )
    is_tight = loop["level"] == "L2" and 0 < limits.get("day_usd", 0) < budget.task_usd
    return f"{words} (one small attempt a day: consider raising it)" if is_tight else words


def _shown(value: object) -> str:
    return " ".join(value) if isinstance(value, list) else str(value)
