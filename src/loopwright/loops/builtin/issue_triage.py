"""issue-triage: propose labels, duplicates and an owner for new issues. It never closes one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from loopwright.analysis.duplicates import WORTH_SHOWING, BugReport, candidates
from loopwright.loops.common.triage import Owners, is_proposable, labels_for, missing_from
from loopwright.loops.common.wording import Priority, as_data, code, counted, digest, finding_on, listed
from loopwright.loops.spec import LoopContext, LoopMemory, LoopResult, LoopSpec, Volume, forget_old
from loopwright.models.base import Several, StrictModel
from loopwright.models.facts import Issue, Label
from loopwright.models.findings import Finding
from loopwright.models.forge_actions import AddLabels
from loopwright.models.loops import Loop
from loopwright.models.tasks import Task
from loopwright.models.values import OneName
from loopwright.text.visible import visible

NEW = timedelta(days=14)
AT_ONCE = 25
"""How many of the newest issues get proposals, and how many of the older ones."""
_PREFIX = "triage-"
_CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_BRIEF = """\
Triage the issue below. Pick each label that plainly fits it, and each earlier issue that reports the
very same problem, not merely a related one. If nothing fits, pick `none`.

{issue}

The labels:

{labels}

Earlier issues that look alike:

{earlier}
"""


class Handled(StrictModel):
    """What has been done for one issue."""

    asked: str = ""
    """A digest of the text that the model was asked about."""
    choices: list[str] | None = None
    """The model's choices, or None if it gave no answer."""
    applied: list[str] = []
    """The labels that were added. One that a person removes is not added again."""


class IssueTriageSettings(Loop):
    ask_model: bool = False
    """Have the reporter confirm the proposed labels and duplicates."""
    labels: Several[OneName] = []
    """The labels that it may apply at L2."""


class IssueTriageMemory(LoopMemory):
    handled: dict[str, Handled] = {}
    """By issue."""


@dataclass(frozen=True)
class Triage:
    issue: Issue
    labels: Sequence[str] = ()
    duplicates: Sequence[Issue] = ()
    owners: Sequence[str] = ()
    is_confirmed: bool = False


def needs_triage(issue: Issue, now: datetime) -> bool:
    is_labelled = any("triage" not in label.lower() for label in issue.labels)
    return not issue.by_bot and (not is_labelled or (not issue.answered and now - issue.created < NEW))


def run(context: LoopContext[IssueTriageSettings, IssueTriageMemory]) -> LoopResult:
    issues = context.facts.open_issues()
    memory = _with_answers(context, forget_old(context.memory.handled, issues))
    due = sorted(
        (issue for issue in issues if needs_triage(issue, context.now)), key=lambda issue: -issue.number
    )
    # A dismissed issue gives up its place and gets no label. It is still found, so that it stays dismissed.
    findings = [_finding(Triage(issue), ()) for issue in due if _key(issue) in context.state.dismissals]
    due = [issue for issue in due if _key(issue) not in context.state.dismissals]
    if not due:
        return LoopResult(findings, memory=IssueTriageMemory(handled=memory))
    labels = [label for label in context.facts.labels() if is_proposable(label.name)]
    allowed = set(map(str.lower, context.settings.labels)) if context.acts else set()
    tasks, actions, unanswered = [], [], []
    in_turn = _todays_batch(due, context.now)
    for proposal in _proposals(context, in_turn, issues, labels):
        issue, key = proposal.issue, str(proposal.issue.number)
        handled = memory.get(key, Handled())
        if context.settings.ask_model:
            task = _task(context, proposal, labels)
            if handled.asked != task.approval:
                tasks.append(task)
            elif handled.choices is None:
                unanswered.append(task.id)
            else:
                proposal = _confirmed(proposal, labels, handled.choices)
        proposal = replace(proposal, labels=[name for name in proposal.labels if name not in handled.applied])
        is_sure = proposal.is_confirmed or not context.settings.ask_model
        if fitting := [name for name in proposal.labels if is_sure and name.lower() in allowed]:
            actions.append(AddLabels(issue.number, tuple(fitting)))
            handled = handled.replace(applied=[*handled.applied, *fitting])
        if handled != Handled():
            memory[key] = handled
        # GitHub may have refused a label, or a person taken it off.
        given = [name for name in handled.applied if name in (*issue.labels, *fitting)]
        findings.append(_finding(proposal, given))
    served = {issue.number for issue in in_turn}
    backlog = _backlog([issue for issue in due if issue.number not in served])
    return LoopResult(
        [*findings, *backlog], tasks, unanswered, actions=actions, memory=IssueTriageMemory(handled=memory)
    )


def _todays_batch(due: list[Issue], now: datetime) -> list[Issue]:
    """The newest issues, and a batch of older ones that changes daily, so that none holds up the rest."""
    starts = range(AT_ONCE, len(due), AT_ONCE) or [AT_ONCE]
    start = starts[now.toordinal() % len(starts)]
    return due[:AT_ONCE] + due[start : start + AT_ONCE]


def _with_answers(context: LoopContext, memory: dict[str, Handled]) -> dict[str, Handled]:
    """The memory with the model's new answers, even for issues that are not in today's batch."""
    for task_id, record in context.ended.items():
        number, choices = task_id.removeprefix(_PREFIX), record.answer.choices if record.answer else None
        handled = memory.get(number, Handled())
        memory = {**memory, number: handled.replace(asked=record.task.approval, choices=choices)}
    return memory


def _key(issue: Issue) -> str:
    return f"{_PREFIX}{issue.number}"


def _proposals(
    context: LoopContext, due: Sequence[Issue], issues: Sequence[Issue], labels: Sequence[Label]
) -> list[Triage]:
    known = {issue.number: issue for issue in (*context.facts.closed_issues(), *issues)}
    reports = [BugReport(number, known[number].title, known[number].body) for number in sorted(known)]
    alike = candidates(reports, of={issue.number for issue in due})
    rules = next(filter(None, (context.mirror.read(context.head, path) for path in _CODEOWNERS)), b"")
    owners = Owners(
        rules.decode("utf-8-sig", errors="replace"), context.mirror.names(context.head) if rules else ()
    )
    proposals = []
    for issue in (replace(issue, body=visible(issue.body)) for issue in due):
        similar = [known[each.id] for each in alike[issue.number] if each.score >= WORTH_SHOWING]
        owned_by = [] if issue.assigned else owners.of(issue)
        proposals.append(Triage(issue, labels_for(issue, labels, similar), similar[:3], owned_by))
    return proposals


def _confirmed(proposal: Triage, labels: Sequence[Label], choices: Sequence[str]) -> Triage:
    names = (label.name for label in labels if label.name not in proposal.issue.labels)
    return replace(
        proposal,
        labels=[name for name in names if f"label {name}" in choices],
        duplicates=[other for other in proposal.duplicates if f"duplicate {other.number}" in choices],
        is_confirmed=True,
    )


def _task(context: LoopContext, proposal: Triage, labels: Sequence[Label]) -> Task:
    issue = proposal.issue
    earlier = (
        f"Issue {each.number}: {each.title}\n{visible(each.body)[:2000]}" for each in proposal.duplicates
    )
    return Task(
        id=_key(issue),
        loop=context.name,
        kind="report",
        title=f"Triage issue {issue.number}",
        body=_BRIEF.format(
            issue=as_data(f"{issue.title}\n\n{issue.body}", 6000),
            labels=as_data(
                "\n".join(f"{label.name}: {label.description}" for label in labels) or "None.", 6000
            ),
            earlier=as_data("\n\n".join(earlier) or "None."),
        ),
        url=issue.url,
        approved_by="loop.yaml",
        approval=digest(issue.title, issue.body),
        priority=int(Priority.TRIAGE),
        choices=[
            *(f"label {label.name}" for label in labels),
            *(f"duplicate {other.number}" for other in proposal.duplicates),
            "none",
        ],
    )


def _finding(proposal: Triage, applied: Sequence[str]) -> Finding:
    issue, sure = proposal.issue, proposal.is_confirmed
    parts = {
        "was given": [code(name) for name in applied],
        "could be labelled": [code(name) for name in proposal.labels if name not in applied],
        "duplicates" if sure else "resembles": [f"#{other.number}" for other in proposal.duplicates],
        "belongs to": list(proposal.owners),
        "lacks": missing_from(issue),
    }
    said = "; ".join(f"{verb} {listed(names, 5)}" for verb, names in parts.items() if names)
    why = f"it {said or 'needs a look'}.{' A model judged the labels and duplicates.' * sure}"
    return finding_on(issue, _key(issue), "watch" if said else "noise", why)


def _backlog(issues: Sequence[Issue]) -> list[Finding]:
    why = f"{counted(issues, 'more issue')} to triage: {listed((f'#{each.number}' for each in issues), 20)}."
    finding = Finding(key="triage-backlog", rank="watch", name="Issues", title="Backlog", why=why)
    return [finding] if issues else []


LOOP = LoopSpec(
    every="2h",
    settings=IssueTriageSettings,
    memory=IssueTriageMemory,
    usual_volume=lambda settings, _: Volume(reports=30 if settings.ask_model else 0),
    run=run,
    needs_github=True,
)
