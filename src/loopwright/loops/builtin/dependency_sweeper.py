"""dependency-sweeper: order updates by risk, verify the smallest, and leave the rest to a person."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from loopwright.loops.common.updates import (
    RISKS,
    DependencyUpdate,
    how_to_have_it_fixed,
    is_update,
    risk_of,
    updates_in,
)
from loopwright.loops.common.waiting import ci_state
from loopwright.loops.common.wording import Priority, code, counted, digest, finding_on
from loopwright.loops.spec import LoopContext, LoopMemory, LoopResult, LoopSpec, Volume, forget_old
from loopwright.models.base import Several, Text
from loopwright.models.facts import Alert, PullRequest
from loopwright.models.findings import Finding, Rank
from loopwright.models.forge_actions import PostComment
from loopwright.models.loops import Loop
from loopwright.models.replies import Answer
from loopwright.models.tasks import Task
from loopwright.render.pages import page

_SEVERITIES = ("critical", "high", "moderate", "low")
_MOST_LINES = 5


class DependencySettings(Loop):
    denylist: Several[Text] = []
    """Packages whose updates are left to a person, and never recommended. `*` matches any characters."""


class DependencyMemory(LoopMemory):
    noted: dict[str, str] = {}
    """By pull request: a digest of our comment on it."""


def run(context: LoopContext[DependencySettings, DependencyMemory]) -> LoopResult:
    pulls = [(pull, updates_in(pull)) for pull in context.facts.open_pulls() if is_update(pull)]
    pulls.sort(key=lambda pair: (-RISKS.index(risk_of(pair[1])), pair[0].number))
    noted = forget_old(context.memory.noted, (pull for pull, _ in pulls))
    findings, tasks, notes = list(_alerts(context.facts.alerts())), [], []
    for pull, updates in pulls:
        objection = _objection(pull, updates, context.settings.denylist)
        tasks += [] if objection else [_task(context, pull)]
        answer = None if objection else _answer(context, pull)
        found = _finding(pull, updates, objection, answer)
        findings.append(found.replace(why=found.why + how_to_have_it_fixed(pull, context.fixing_loops)))
        if (answer or str(pull.number) in noted) and context.acts:
            text = page(
                "update",
                commit=pull.head[:7],
                objection=objection,
                answer=answer,
                ci=ci_state(pull.checks),
                recommended=_is_recommended(pull, answer),
            )
            if noted.get(str(pull.number)) != digest(text):
                noted[str(pull.number)] = digest(text)
                notes.append(PostComment(pull.number, "update", text))
    kept = [_id(pull) for pull, _ in pulls if _answer(context, pull)]
    return LoopResult(findings, tasks, kept, actions=notes, memory=DependencyMemory(noted=noted))


def _id(pull: PullRequest) -> str:
    return f"update-{pull.number}"


def _objection(pull: PullRequest, updates: list[DependencyUpdate], denylist: Sequence[str]) -> str | None:
    """Why it is not for the loop to verify."""
    names = [each.package.lower() for each in updates]
    is_denied = any(fnmatchcase(name, pattern.lower()) for name in names for pattern in denylist)
    reasons = {
        "it updates a package on the denylist": is_denied,
        "it is not patch-level": risk_of(updates) != "patch",
        "it comes from a fork": pull.from_fork,
        f"it is not one signed commit by {pull.author}": not pull.is_untouched,
        "it conflicts with its base": pull.conflicted,
        "its checks fail": any(check.state == "failed" for check in pull.checks),
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _task(context: LoopContext, pull: PullRequest) -> Task:
    return Task(
        id=_id(pull),
        loop=context.name,
        kind="verify",
        title=f"Verify {pull.title}"[:150],
        body="Run set-up and verification on the update's branch.",
        url=pull.url,
        approved_by="loop.yaml",
        approval=pull.head,
        priority=int(Priority.DEPENDENCIES),
        target=pull.branch,
        choices=["passed", "failed"],
    )


def _answer(context: LoopContext, pull: PullRequest) -> Answer | None:
    record = context.state.tasks.get(_id(pull))
    return record.answer if record and record.task.approval == pull.head else None


def _is_recommended(pull: PullRequest, answer: Answer | None) -> bool:
    is_clear = all(check.state in ("passed", "skipped") for check in pull.checks)
    return answer is not None and answer.choices == ["passed"] and is_clear


def _finding(
    pull: PullRequest, updates: list[DependencyUpdate], objection: str | None, answer: Answer | None
) -> Finding:
    risk, ci = risk_of(updates), ci_state(pull.checks)
    lines = [f"{each.package} {each.versions} ({each.risk})" for each in updates] if updates[1:] else []
    rank: Rank = "watch"
    if answer and answer.choices != ["passed"]:
        rank, stand, advice = "high", "broken", " Verification fails with it."
        lines = [code(line) for line in answer.answer.splitlines() if line.strip()][-_MOST_LINES:]
    elif _is_recommended(pull, answer):
        stand, advice = "recommended", " Verification passes, so merging it is recommended."
    elif objection:
        stand, advice = risk, f" A person decides, because {objection}."
    else:
        stand, advice = risk, " Verification passes." if answer else ""
    size = "an update of unknown size" if risk == "unknown" else f"a {risk} update"
    return finding_on(pull, f"{_id(pull)}.{stand}", rank, f"{size}; {ci}.{advice}", lines[:_MOST_LINES])


def _alerts(alerts: Sequence[Alert]) -> Iterator[Finding]:
    """One finding a package, the gravest first."""
    by_package = defaultdict(list)
    for alert in sorted(alerts, key=lambda alert: (_SEVERITIES.index(alert.severity), alert.number)):
        by_package[alert.package].append(alert)
    for package, own in by_package.items():
        yield Finding(
            key=f"alert-{max(alert.number for alert in own)}",
            rank="high" if own[0].severity in _SEVERITIES[:2] else "watch",
            name=package,
            title=counted(own, "security alert"),
            why=f"the gravest is {own[0].severity}.",
            url=own[0].url,
            lines=[
                f"{alert.summary} ({alert.manifest}; fixed in {alert.patched or 'no version yet'})"
                for alert in own[:_MOST_LINES]
            ],
        )


LOOP = LoopSpec(
    every="6h",
    settings=DependencySettings,
    memory=DependencyMemory,
    usual_volume=lambda *_: Volume(verifications=20),
    run=run,
    needs_github=True,
)
