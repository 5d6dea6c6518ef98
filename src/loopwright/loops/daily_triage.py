"""daily-triage: rank what needs a maintainer's eye."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from loopwright.documents.facts import BranchChecks, Check, Issue, Item, Merge, PullRequest
from loopwright.documents.findings import Finding, Rank
from loopwright.loops.survey import Look, Survey

EVERY = "1d"
UNANSWERED = timedelta(days=7)
IDLE = timedelta(days=14)
IDLE_DRAFT = timedelta(days=30)

Ranking = tuple[Rank, str]


def survey(look: Look) -> Survey:
    facts, now = look.facts, look.now
    findings = list(_red_branch(facts.branch_checks()))
    for pull in sorted(facts.open_pulls(), key=lambda pull: pull.number):
        findings += _found("pull", pull, rank_pull(pull, now))
    for issue in sorted(facts.open_issues(), key=lambda issue: issue.number):
        findings += _found("issue", issue, rank_issue(issue, now))
    for merge in sorted(facts.merges(look.since), key=lambda merge: merge.merged):
        findings += _found("merged", merge, rank_merge(merge))
    return Survey(findings)


def rank_pull(pull: PullRequest, now: datetime) -> Ranking | None:
    states = {check.state for check in pull.checks}
    idle, last = now - pull.updated, f"since {pull.updated:%Y-%m-%d}"
    if pull.draft:
        return ("watch", f"a draft, idle {last}.") if idle >= IDLE_DRAFT else None
    if "failed" in states:
        return "watch" if pull.by_bot else "high", f"CI is red: {_failed(pull.checks)}."
    if pull.by_bot:
        return "noise", f"a routine update by {pull.author}."
    if pull.conflicted:
        return "high", "it conflicts with its base."
    if pull.review == "changes-requested":
        return "high", f"changes were requested, and it waits on {pull.author}."
    if "awaiting-approval" in states:
        return "high", "its CI waits for a maintainer's approval."
    if idle >= IDLE:
        return "watch", f"stale: nothing has happened {last}."
    if "pending" in states:
        return None
    ci = (
        "a check was cancelled"
        if "cancelled" in states
        else "CI is green"
        if "passed" in states
        else "no CI ran"
    )
    if pull.review == "approved" and ci == "CI is green":
        return "watch", "ready to merge: approved, and CI is green."
    return "watch", f"{'approved' if pull.review else 'ready for review'}; {ci}."


def rank_issue(issue: Issue, now: datetime) -> Ranking | None:
    if issue.by_bot:
        return "noise", f"opened by {issue.author}."
    if not issue.answered:
        rank: Rank = "high" if now - issue.created >= UNANSWERED else "watch"
        return rank, f"nobody has answered {issue.author} since {issue.created:%Y-%m-%d}."
    return ("watch", f"idle since {issue.updated:%Y-%m-%d}.") if now - issue.updated >= IDLE else None


def rank_merge(merge: Merge) -> Ranking:
    return (
        "noise" if merge.by_bot else "watch",
        f"merged on {merge.merged:%Y-%m-%d}, written by {merge.author}.",
    )


def _failed(checks: Sequence[Check]) -> str:
    names = sorted({check.name for check in checks if check.state == "failed"})
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")


def _red_branch(branch: BranchChecks | None) -> Iterator[Finding]:
    if branch and (red := next((check for check in branch.checks if check.state == "failed"), None)):
        why = f"{_failed(branch.checks)} failed on {branch.commit[:7]}."
        yield Finding(
            key="default-branch", rank="high", name=branch.branch, title="CI is red", why=why, url=red.url
        )


def _found(kind: str, item: Item, ranking: Ranking | None) -> Iterator[Finding]:
    if ranking:
        rank, why = ranking
        yield Finding(
            key=f"{kind}-{item.number}",
            rank=rank,
            name=f"#{item.number}",
            title=item.title,
            why=why,
            url=item.url,
        )
