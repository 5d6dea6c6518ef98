"""What the state says, as the sections of STATE.md and of a job summary."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from loopwright.documents.config import Config
from loopwright.documents.state import Finding, Rank, State, TaskRecord
from loopwright.policy import budget, claims
from loopwright.render.markdown import Markdown, inline, link
from loopwright.render.pages import dollars

HIGH, WATCH, NOISE, SPEND = "High Priority", "Watch List", "Recent Noise", "Spend"
_SECTION_OF: dict[Rank, str] = {"high": HIGH, "watch": WATCH, "noise": NOISE}


@dataclass(frozen=True)
class Item:
    key: str
    text: Markdown


def overview(
    state: State, config: Config, now: datetime, apply_command: Callable[[str], str]
) -> dict[str, list[Item]]:
    sections: dict[str, list[Item]] = {HIGH: [], WATCH: [], NOISE: [], SPEND: []}
    records = [record for record in state.tasks.values() if record.status != "done"]
    told = {record.task.id for record in records} | {f"pull-{r.pull.number}" for r in records if r.pull}
    for finding in (finding for loop in state.loops.values() for finding in loop.findings):
        if finding.key not in told:
            told.add(finding.key)
            sections[_SECTION_OF[finding.rank]].append(_finding(finding))
    obstacle = claims.obstacle(state, config, now)
    for record in sorted(records, key=lambda record: (record.status, record.since, record.task.id)):
        text = f"{link(record.task.name, record.task.url)} — {inline(record.task.title)}: "
        text += _turn(record, obstacle, apply_command)
        section = HIGH if record.status in ("review", "blocked") else WATCH
        sections[section].append(Item(record.task.id, Markdown(text)))
    if state.spend or records:
        sections[SPEND] = _spend(state, config, now)
    return sections


def _finding(finding: Finding) -> Item:
    text = f"{link(finding.name, finding.url)} — {inline(finding.title, 150)}: {inline(finding.why)}"
    return Item(finding.key, Markdown(text))


def _turn(record: TaskRecord, obstacle: str | None, apply_command: Callable[[str], str]) -> str:
    note = inline(record.note)
    if record.status == "review" and record.pull:
        name = f"#{record.pull.number}" if record.pull.number else f"`{record.task.branch}`"
        return f"**your turn** to review {link(name, record.pull.url)}. {note}"
    if record.status == "blocked":
        kept = f" The patch is kept: `{apply_command(record.task.id)}`" if record.patch_kept else ""
        return f"**blocked.** {note}{kept}"
    if record.status == "queued":
        return f"queued{f', and waits because {inline(obstacle)}' if obstacle else ''}. {note}".rstrip()
    return f"{link('working', record.claim.lease.run.url if record.claim else None)}. {note}".rstrip()


def _spend(state: State, config: Config, now: datetime) -> list[Item]:
    today, caps = budget.day_of(now), config.budget
    items = []
    for key, period, cap in (("day", today, caps.day_usd), ("month", today[:7], caps.month_usd)):
        held = budget.reserved(state, period)
        text = f"{period}: {dollars(budget.booked(state, period))} of {dollars(cap)}"
        items.append(Item(key, Markdown(f"{text}, and {dollars(held)} reserved" if held else text)))
    return items
