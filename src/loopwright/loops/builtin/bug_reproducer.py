"""bug-reproducer: try each new bug report in the sandbox. It never queues work or closes an issue."""

import textwrap
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from pydantic import AwareDatetime, Field

from loopwright.loops.common.triage import may_be_a_bug
from loopwright.loops.common.wording import Priority, as_data, code, digest, finding_on, listed
from loopwright.loops.spec import LoopContext, LoopMemory, LoopResult, LoopSpec, Volume, forget_old
from loopwright.models.base import Several, StrictModel
from loopwright.models.facts import Issue
from loopwright.models.findings import Finding, Rank
from loopwright.models.forge_actions import PostComment
from loopwright.models.loops import Loop, LoopBudget
from loopwright.models.reproductions import BUG_REPRODUCER, Reproduction
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Task
from loopwright.models.values import OneName
from loopwright.render.pages import page
from loopwright.tasks.phase import is_unstarted
from loopwright.tasks.reproduction import report_digest, reproduction_id
from loopwright.text.visible import visible, without_invisibles

WEEK = timedelta(days=7)
"""How long a report is new, and how long a try counts against its author."""
MOST_WAITING = 10
LONGEST_REPORT = 20_000
_WHY = {
    "reproduced": "reproduced by a test that fails on {commit}. Add `agent:queued` to start a fix from it.",
    "not-reproduced": "could not be reproduced on {commit}.",
    "question": "a model needs an answer from its author.",
    "unfinished": "its reproduction ended without a result.",
}


class BugReproducerSettings(Loop):
    budget: LoopBudget = LoopBudget(task_usd=1, day_usd=3, month_usd=20, day_runs=10)
    labels: Several[OneName] = []
    """Try only the issues that have one of these labels."""
    per_author: Annotated[int, Field(ge=1)] = 3
    """The most tries in 7 days for one author's reports. An edit that is tried again counts."""


class SeenReport(StrictModel):
    asked: str = ""
    """A digest of the text that was last queued."""
    has_ended: bool = False
    """That text was tried, and is not tried again if the issue is closed and reopened."""
    posted: str = ""
    """A digest of our comment."""


class BugReproducerMemory(LoopMemory):
    reports: dict[str, SeenReport] = {}
    """By issue."""
    tries: dict[str, list[AwareDatetime]] = {}
    """By author, for the last week."""


Context = LoopContext[BugReproducerSettings, BugReproducerMemory]


def run(context: Context) -> LoopResult:
    issues = context.facts.open_issues()
    reports = forget_old(_with_endings(context), issues)
    tries = {
        author: recent
        for author, times in context.memory.tries.items()
        if (recent := [time for time in times if context.now - time < WEEK])
    }
    waiting = sum(record.status == "queued" for record in context.tasks.values())
    findings, tasks, kept, actions, held = list[Finding](), [], [], [], []
    for issue in (each for each in issues if str(each.number) in reports or _is_new(context, each)):
        task, seen = task_for(issue), reports.get(str(issue.number), SeenReport())
        record, is_wanted = context.tasks.get(task.id), _is_wanted(context, issue)
        if is_wanted and seen.asked != task.approval and task.id not in context.state.dismissals:
            if record and is_unstarted(record):
                seen = seen.replace(asked=task.approval)
            elif waiting < MOST_WAITING and len(tries.get(issue.author, [])) < context.settings.per_author:
                tries[issue.author] = [*tries.get(issue.author, []), context.now]
                seen, waiting = seen.replace(asked=task.approval, has_ended=False), waiting + 1
            else:
                held.append(issue)
        if is_wanted and seen.asked == task.approval and not seen.has_ended:
            tasks.append(task)
        if record and task.id in context.ended:
            kept.append(task.id)
            findings += _findings(issue, record, is_current=record.task.approval == task.approval)
            if comment := _comment(context, issue, record, task, seen):
                actions.append(comment)
                seen = seen.replace(posted=digest(comment.markdown))
        if seen != SeenReport():
            reports[str(issue.number)] = seen
    memory = BugReproducerMemory(reports=reports, tries=tries)
    return LoopResult([*findings, *_held_back(context, held)], tasks, kept, actions=actions, memory=memory)


def _with_endings(context: Context) -> dict[str, SeenReport]:
    ended = {task_id: record.task.approval for task_id, record in context.ended.items()}
    return {
        number: seen.replace(has_ended=True)
        if ended.get(reproduction_id(int(number))) == seen.asked
        else seen
        for number, seen in context.memory.reports.items()
    }


def _is_new(context: Context, issue: Issue) -> bool:
    return context.now - issue.created < WEEK and _is_wanted(context, issue)


def _is_wanted(context: Context, issue: Issue) -> bool:
    """An issue that is queued is left to the maker, who reproduces it anyway."""
    labels = {label.lower() for label in issue.labels}
    if issue.by_bot or any(label.startswith("agent:") for label in labels):
        return False
    if context.settings.labels:
        return not labels.isdisjoint(map(str.lower, context.settings.labels))
    return may_be_a_bug(issue)


def task_for(issue: Issue) -> Task:
    title, body = without_invisibles(issue.title), visible(issue.body)
    return Task(
        id=reproduction_id(issue.number),
        loop=BUG_REPRODUCER,
        kind="reproduce",
        title=f"Reproduce issue {issue.number}",
        body=as_data(f"{title}\n\n{body}", LONGEST_REPORT),
        url=issue.url,
        approved_by="loop.yaml",
        approval=report_digest(title, body),
        priority=int(Priority.TRIAGE),
    )


def _comment(
    context: Context, issue: Issue, record: TaskRecord, task: Task, seen: SeenReport
) -> PostComment | None:
    """What is new to say. An unfinished try starts no comment, and only replaces one that it outdates."""
    found = record.reproduction
    if not context.acts or not found or task.id in context.state.dismissals:
        return None
    if found.result == "unfinished" and not seen.posted:
        return None
    markdown = page(
        "reproduction",
        found=found,
        text=_wrapped(found.text),
        is_current=record.task.approval == task.approval,
        cut_at=LONGEST_REPORT if len(issue.title) + len(visible(issue.body)) + 2 > LONGEST_REPORT else 0,
    )
    return PostComment(issue.number, "reproduction", markdown) if digest(markdown) != seen.posted else None


def _wrapped(text: str) -> str:
    return "\n".join(textwrap.fill(line, 100, break_on_hyphens=False) for line in text.splitlines())


def _findings(issue: Issue, record: TaskRecord, is_current: bool) -> list[Finding]:
    if not (found := record.reproduction):
        return []
    why = _WHY[found.result].format(commit=found.commit[:8]) if is_current else "edited since it was tried."
    rank: Rank = "noise" if found.result == "unfinished" or not is_current else "watch"
    return [finding_on(issue, record.task.id, rank, why, _details(found) if is_current else ())]


def _details(found: Reproduction) -> list[str]:
    """As code, so that the report's author cannot have a link put on the page."""
    lines = [code(line) for line in textwrap.wrap(found.text, 250)]
    if found.failure:
        lines += [f"Fails: {code(name)}" for name in found.failure.names[:3]]
    if found.result == "not-reproduced":
        lines += [f"Ran: {code(command)}" for command in found.commands[-3:]]
    return lines


def _held_back(context: Context, issues: Sequence[Issue]) -> list[Finding]:
    why = (
        f"{listed((f'#{each.number}' for each in issues), 20)}. An author gets {context.settings.per_author} "
        f"tries in 7 days, and {MOST_WAITING} reports can wait at once."
    )
    finding = Finding(key="reproduce-held", rank="watch", name="Bug reports", title="Not tried", why=why)
    return [finding] if issues else []


LOOP = LoopSpec(
    every="30m",
    settings=BugReproducerSettings,
    memory=BugReproducerMemory,
    usual_volume=lambda *_: Volume(reports=20),
    run=run,
    needs_github=True,
    follows_issues=True,
)
