"""daily-triage: rank what needs a maintainer's eye."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import get_args

from loopwright.loops.common.causes import Causes
from loopwright.loops.common.ci_memory import CiMemory
from loopwright.loops.common.flakes import Flakes
from loopwright.loops.common.red_branches import RedBranch, red_branch, unresolved
from loopwright.loops.common.reruns import CiSettings, Reruns
from loopwright.loops.common.updates import is_update
from loopwright.loops.common.waiting import IDLE, waiting
from loopwright.loops.common.wording import Priority, as_data, counted, digest, finding_on, listed
from loopwright.loops.spec import LoopContext, LoopResult, LoopSpec, Volume
from loopwright.models.facts import Issue, Merge
from loopwright.models.findings import Finding, Rank
from loopwright.models.tasks import Task

UNANSWERED = timedelta(days=7)
NARROW = 3
"""The most commits between green and red that still make a failure narrow."""
MOST_ISSUES = 20
"""The most issues in a section of STATE.md. A backlog of hundreds would hide all that follows."""
_CHANGES = "changes-"
_DIGEST_ID = "digest"
_DIGESTED = 60
_DIGEST = """\
Write the maintainers' digest of today's triage: the three to five things most worth their time, and why.

{findings}
"""

Ranking = tuple[Rank, str]


class DailyTriageSettings(CiSettings):
    ask_model: bool = False
    """Have the reporter write a digest."""


class DailyTriageMemory(CiMemory):
    seen: dict[str, str] | None = None
    """The name of each finding in the last report, by its key."""


def run(context: LoopContext[DailyTriageSettings, DailyTriageMemory]) -> LoopResult:
    facts, causes, flakes = context.facts, Causes(context), Flakes(context)
    reds = red_branch(context, facts.default_branch(), context.head, causes, flakes)
    is_swept = "dependency-sweeper" in context.state.loops
    ci = [red.finding() for red in reds]
    pulls = waiting(
        context, (p for p in facts.open_pulls() if not (is_swept and is_update(p))), causes, flakes
    )
    issues = list(_issues(facts.open_issues(), context.now))
    current = [found for found in (*ci, *_interleaved(pulls, issues)) if found.rank != "noise"]
    shown = [found for found in current if found.key not in context.state.dismissals]
    seen = {found.key: found.name for found in current}
    changes = _changes(context, seen)
    # A loop that looks at one subject more often has the fresher word on it.
    findings = [
        *(() if "ci-sweeper" in context.state.loops else ci),
        *changes,
        *_interleaved(
            () if "pr-babysitter" in context.state.loops else pulls,
            _with_backlog(issues, context.state.dismissals),
            [_merge(merge) for merge in sorted(facts.merges(context.since), key=lambda merge: merge.merged)],
        ),
    ]
    reruns, narrow = Reruns(context), [red for red in reds if _is_narrow(red, reds)]
    for red in narrow:
        reruns.consider(red.failure)
    tasks = [red.task(context) for red in narrow if red.is_to_be_fixed(context, reruns)]
    wanted = [*unresolved(context, reds, causes), *(red.id for red in reds if red.is_fixable)]
    if context.settings.ask_model and shown:
        wanted.append(_DIGEST_ID)
        if context.is_due or _DIGEST_ID not in context.tasks:
            tasks.append(_digest(context, [*changes, *shown]))
    memory = DailyTriageMemory(
        jobs=causes.jobs, causes=causes.stored, flakes=flakes.stored, reruns=reruns.stored, seen=seen
    )
    return LoopResult(findings, tasks, wanted, actions=reruns.actions, memory=memory)


def rank_issue(issue: Issue, now: datetime) -> Ranking | None:
    if issue.by_bot:
        return "noise", f"opened by {issue.author}."
    if not issue.answered:
        rank: Rank = "high" if now - issue.created >= UNANSWERED else "watch"
        return rank, f"nobody has answered {issue.author} since {issue.created:%Y-%m-%d}."
    return ("watch", f"idle since {issue.updated:%Y-%m-%d}.") if now - issue.updated >= IDLE else None


def _issues(issues: Sequence[Issue], now: datetime) -> Iterator[Finding]:
    for issue in sorted(issues, key=lambda issue: (issue.answered, -issue.number)):
        if ranking := rank_issue(issue, now):
            yield finding_on(issue, f"issue-{issue.number}", *ranking)


def _with_backlog(issues: Sequence[Finding], dismissed: Container[str]) -> list[Finding]:
    """The issues, with all but the newest few of each rank made noise, and a line that counts those."""
    kept, backlog = [], []
    places: Counter[Rank] = Counter()
    for found in issues:
        takes_a_place = found.rank != "noise" and found.key not in dismissed
        places[found.rank] += takes_a_place
        if takes_a_place and places[found.rank] > MOST_ISSUES:
            backlog.append(found.replace(rank="noise"))
        else:
            kept.append(found)
    why = f"{counted(backlog, 'more issue')} unanswered or idle, under Recent Noise and in state.json."
    count = [Finding(key="issue-backlog", rank="high", name="Issues", title="Backlog", why=why)]
    return [*(count if backlog else ()), *kept, *backlog]


def _merge(merge: Merge) -> Finding:
    why = f"merged on {merge.merged:%Y-%m-%d}, written by {merge.author}."
    return finding_on(merge, f"merged-{merge.number}", "noise" if merge.by_bot else "watch", why)


def _interleaved(*kinds: Sequence[Finding]) -> list[Finding]:
    """The findings by rank, one of each kind in turn, since STATE.md shows only the start of a section."""
    ranks = ([[found for found in kind if found.rank == rank] for kind in kinds] for rank in get_args(Rank))
    return [found for ranked in ranks for row in zip_longest(*ranked) for found in row if found]


def _changes(
    context: LoopContext[DailyTriageSettings, DailyTriageMemory], seen: Mapping[str, str]
) -> list[Finding]:
    """What differs from the last report.

    It stands until the next difference, so a quiet run changes nothing.
    """
    earlier, before = context.state.loops.get(context.name), context.memory.seen
    if not earlier or before is None:
        return []
    if before == seen:
        return [found for found in (*earlier.findings, *earlier.dismissed) if found.key.startswith(_CHANGES)]
    old_names, names = set(before.values()), set(seen.values())
    fresh = [name for key, name in seen.items() if key not in before]
    groups = {
        "new": [name for name in fresh if name not in old_names],
        "changed": [name for name in fresh if name in old_names],
        "resolved": [name for key, name in before.items() if key not in seen and name not in names],
    }
    finding = Finding(
        key=f"{_CHANGES}{digest(groups)}",
        rank="watch",
        name="Changes",
        title=f"From the report of {earlier.last_run:%Y-%m-%d} to that of {context.now:%Y-%m-%d}",
        why=", ".join(f"{len(group)} {word}" for word, group in groups.items()) + ".",
        lines=[f"{word}: {listed(group, 15)}" for word, group in groups.items() if group],
    )
    return [finding]


def _is_narrow(red: RedBranch, reds: Sequence[RedBranch]) -> bool:
    """Whether it is the branch's only real failure, and came with a few known commits."""
    is_alone = sum(other.failure.kind == "real" for other in reds) == 1
    return red.is_fixable and is_alone and 0 < len(red.failure.suspects or ()) <= NARROW


def _digest(context: LoopContext, findings: Sequence[Finding]) -> Task:
    first = sorted(findings, key=lambda found: found.rank != "high")[:_DIGESTED]
    told = (
        "\n  ".join([f"[{found.rank}] {found.name} {found.title}: {found.why}", *found.lines])
        for found in first
    )
    return Task(
        id=_DIGEST_ID,
        loop=context.name,
        kind="report",
        title="Digest",
        body=_DIGEST.format(findings=as_data("\n".join(told), 20_000)),
        approved_by="loop.yaml",
        approval=digest(sorted((found.key, found.rank) for found in first)),
        priority=int(Priority.TRIAGE),
    )


LOOP = LoopSpec(
    every="1d",
    settings=DailyTriageSettings,
    memory=DailyTriageMemory,
    usual_volume=lambda settings, _: Volume(changes=4, reports=30 if settings.ask_model else 0),
    run=run,
    needs_github=True,
    follows_ci=True,
)
