"""What the state says, as the sections of STATE.md and of a job summary."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

from loopwright.models.config import Config
from loopwright.models.findings import Finding, Rank
from loopwright.models.schedules import SCHEDULES, Answered
from loopwright.models.state import State, TaskRecord
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.models.values import AUTO
from loopwright.policy import budget, levels
from loopwright.policy.schedule import cadence, prompts
from loopwright.render.goal_trend import trend_text
from loopwright.render.markdown import Markdown, inline, link
from loopwright.render.pages import dollars
from loopwright.render.task_status import TaskStatus, task_status
from loopwright.render.trouble import trouble_text
from loopwright.tasks import dismissals

HIGH, WATCH, NOISE, REPORTS, SPEND = "High Priority", "Watch List", "Recent Noise", "Reports", "Spend"
GOALS, SCHEDULED, DISMISSED = "Goals", "Schedules", "Dismissed"
_SECTION_OF: dict[Rank, str] = {"high": HIGH, "watch": WATCH, "noise": NOISE}
_AT_A_TIME = 5
_MOST_LINES = 40


@dataclass(frozen=True)
class ListItem:
    key: str
    text: Markdown
    lines: tuple[Markdown, ...] = ()
    stamp: str = ""
    """The stamp of its dismissal."""


def overview(
    state: State, config: Config, now: datetime, apply_command: Callable[[str], str]
) -> dict[str, list[ListItem]]:
    sections: dict[str, list[ListItem]] = {
        HIGH: [*_pauses(state), *_troubles(state), *_schedules(state, now, ended=True)],
        WATCH: [],
        NOISE: [],
        GOALS: list(_goals(state)),
        REPORTS: list(_reports(state)),
        SCHEDULED: [*_paces(state, config, now), *_schedules(state, now, ended=False)],
        SPEND: [],
        DISMISSED: list(_dismissed(state)),
    }
    records = [record for record in state.tasks.values() if record.status != "done"]
    told = {record.task.id for record in records if record.task.number}
    told |= {f"pull-{record.pull.number}" for record in records if record.pull}
    for finding in _in_turn(state):
        if finding.key not in told:
            told.add(finding.key)
            sections[_SECTION_OF[finding.rank]].append(_finding(finding))
    for section, statuses in ((HIGH, ("review", "blocked")), (WATCH, ("working", "queued"))):
        ordered = sorted(
            (r for r in records if r.status in statuses), key=lambda r: (r.status, r.since, r.task.id)
        )
        items = [_task(record, task_status(state, config, record, now), apply_command) for record in ordered]
        sections[section] = (
            [*items, *sections[section]] if section == WATCH else _merged(sections[section], items)
        )
    if state.spend or records:
        sections[SPEND] = _spend(state, config, now)
    return sections


def _in_turn(state: State) -> Iterator[Finding]:
    """All findings, a few from each loop at a time, so that no loop fills a section that is cut."""
    placed = []
    for loop in state.loops.values():
        seen = Counter[Rank]()
        for finding in loop.findings:
            placed.append((seen[finding.rank] // _AT_A_TIME, finding))
            seen[finding.rank] += 1
    return (finding for _, finding in sorted(placed, key=lambda each: each[0]))


def _merged(found: list[ListItem], tasks: list[ListItem]) -> list[ListItem]:
    """The tasks, placed after the first few findings so that a long list does not bury them."""
    return [*found[:5], *tasks, *found[5:]]


def _lines(lines: list[str]) -> tuple[Markdown, ...]:
    written = [inline(line, 1000) for line in lines if line.strip()]
    more = (
        [Markdown(f"and {len(written) - _MOST_LINES} more lines, in state.json")]
        if written[_MOST_LINES:]
        else []
    )
    return (*written[:_MOST_LINES], *more)


def _pauses(state: State) -> Iterator[ListItem]:
    if state.pause_label:
        yield ListItem("pause-label", Markdown(f"**Paused:** {inline(levels.pause_on(state, ''))}."))
    for name, pause in state.pauses.items():
        what = "merges nothing" if pause.merging_only else "paused"
        text = f"**{inline(name)}: {what}** since {pause.at:%Y-%m-%d}. {inline(pause.reason)}"
        yield ListItem(f"pause.{name}", Markdown(f"{text} To go on: `{levels.resume_command(name)}`"))


def _troubles(state: State) -> Iterator[ListItem]:
    for trouble in state.troubles:
        if trouble.until:
            key = f"trouble.{trouble.loop}.{zlib.crc32(trouble.fix.encode(errors='replace')):08x}"
            yield ListItem(key, inline(trouble_text(trouble)), _lines([trouble.cause, f"Fix: {trouble.fix}"]))


def _goals(state: State) -> Iterator[ListItem]:
    for record in state.tasks.values():
        task, progress = record.task, record.progress
        if task.goal and progress and progress.trend:
            name = (
                f"{link(task.name, task.url)} — {inline(task.title, 150)}"
                if task.loop == ISSUE_QUEUE
                else inline(task.loop)
            )
            text = Markdown(f"{name}: {inline(trend_text(task.goal, progress))}")
            setbacks = [f"No gain: {each.reason}" for each in progress.setbacks]
            yield ListItem(f"goal.{task.id}", text, _lines(setbacks))


def _answer(answered: Answered) -> tuple[Markdown, ...]:
    return _lines([line.strip().lstrip("-*# ") for line in answered.text.splitlines()])


def _reports(state: State) -> Iterator[ListItem]:
    for task_id, record in state.tasks.items():
        if record.task.loop != SCHEDULES and (answered := prompts.last_answer(state, task_id)):
            when = cadence.format_time(answered.at)
            heading = Markdown(f"{inline(record.task.title, 150)} ({when}, written by a model)")
            yield ListItem(f"report.{task_id}", heading, _answer(answered))


def _schedules(state: State, now: datetime, ended: bool) -> Iterator[ListItem]:
    """The schedules' items. An ended one stays under High Priority until a person has seen its answer."""
    for each in state.schedules:
        if bool(prompts.end_of(state, each, now)) == ended:
            text = (
                f"`{each.id}` — {inline(each.title, 150)}: {inline(prompts.status_text(state, each, now))}."
            )
            if answered := prompts.last_answer(state, each.task_id):
                text += f" A model's answer of {cadence.format_time(answered.at)}:"
            yield ListItem(each.key, Markdown(text), _answer(answered) if answered else ())


def _paces(state: State, config: Config, now: datetime) -> Iterator[ListItem]:
    for name, loop in config.loops.items():
        if loop and loop.every == AUTO and (record := state.loops.get(name)):
            chosen = cadence.chosen_by_loop(state, name, loop)
            text = (
                f"{name}: {chosen.sentence}" if chosen else f"{name} {cadence.reason_for_pace(record, now)}"
            )
            yield ListItem(f"pace.{name}", inline(f"{text}."))


def _dismissed(state: State) -> Iterator[ListItem]:
    for key, dismissal in sorted(state.dismissals.items(), key=lambda pair: pair[1].at, reverse=True):
        until = dismissal.until
        how = (
            f"snoozed until {cadence.format_time(until)}"
            if until
            else f"dismissed on {dismissal.at:%Y-%m-%d}"
        )
        yield ListItem(key, inline(f"{dismissal.subject}: {how}."), stamp=dismissals.stamp_of(dismissal))


def _finding(finding: Finding) -> ListItem:
    text = f"{link(finding.name, finding.url)} — {inline(finding.title, 150)}: {inline(finding.why)}"
    return ListItem(finding.key, Markdown(text), _lines(finding.lines))


def _task(record: TaskRecord, status: TaskStatus, apply_command: Callable[[str], str]) -> ListItem:
    task = record.task
    text = f"{link(task.name, task.url)} — {inline(task.title, 150)}: {status.list_item}"
    if record.status == "blocked" and record.patch_kept:
        text += f" The patch is kept: `{apply_command(task.id)}`"
    return ListItem(f"task.{task.id}", Markdown(text))


def _spend(state: State, config: Config, now: datetime) -> list[ListItem]:
    today, caps = budget.day_of(now), config.budget
    items = []
    for key, period, cap in (("day", today, caps.day_usd), ("month", today[:7], caps.month_usd)):
        held = budget.reserved(state, period).usd
        text = f"{period}: {dollars(budget.booked(state, period).usd)} of {dollars(cap)}"
        items.append(ListItem(key, Markdown(f"{text}, and {dollars(held)} reserved" if held else text)))
    return items
