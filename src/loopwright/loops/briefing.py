"""The facts that plan has gathered, as text for a prompt."""

import re
from collections.abc import Iterable, Mapping, Sequence

from loopwright.forge.facts import Facts
from loopwright.loops.registry import BUILT_IN
from loopwright.models.facts import Check, IssueOrPull, PullRequest
from loopwright.models.state import State
from loopwright.text.console import printable
from loopwright.workspace.mirror import Mirror

MOST_BRANCHES = 5
MOST_ROWS = 40
LONGEST_ROW = 300


def branches_named(mirror: Mirror, prompt: str) -> dict[str, str]:
    """The tips of the branches that the prompt names: "the release branch" finds release/2.0."""
    words = set(re.findall(r"[a-z0-9]+", prompt.lower())) - {"agent", "loopwright"}
    named = [each for each in mirror.tips("").items() if re.split("[^a-z0-9]", each[0].lower())[0] in words]
    return dict(sorted(named)[-MOST_BRANCHES:])


def briefing(facts: Facts, state: State, branches: Mapping[str, str] | None = None) -> str:
    """The facts as fenced rows.

    Strangers wrote much of them, so each row is one line that cannot be a heading.
    """
    found = [(name, each) for name, loop in state.loops.items() if name in BUILT_IN for each in loop.findings]
    findings = (
        f"{name}, {each.rank}: {each.name} {each.title[:100]}: {each.why} {' '.join(each.lines[:3])}"
        for name, each in sorted(found, key=lambda pair: pair[1].rank != "high")
        if each.rank != "noise"
    )
    branch = facts.branch_checks()
    checks = [f"{branch.branch} at {branch.commit[:7]}: {_ci(branch.checks)}"] if branch else []
    for name, tip in (branches or {}).items():
        if name != facts.default_branch():
            checks += [f"{name} at {tip[:7]}: {_ci(commit.checks)}" for commit in facts.history(tip)[:1]]
    pulls, issues = (
        sorted(items, key=lambda item: (item.updated, item.number), reverse=True)
        for items in (facts.open_pulls(), facts.open_issues())
    )
    lists = {
        "Findings of the other loops": findings,
        "Branch checks": checks,
        "Open pull requests, last changed first": map(_item, pulls),
        "Open issues, last changed first": map(_item, issues),
    }
    return "\n".join(
        ["```text", *(row for title, rows in lists.items() for row in _rows(title, rows)), "```"]
    )


def _rows(title: str, rows: Iterable[str]) -> list[str]:
    every = list(rows)
    shown = [f"- {' '.join(printable(row).split())[:LONGEST_ROW]}" for row in every[:MOST_ROWS]]
    return [f"{title} ({len(every)}{f', {MOST_ROWS} shown' if every[MOST_ROWS:] else ''})", *shown]


def _ci(checks: Sequence[Check]) -> str:
    failed = sorted({check.name for check in checks if check.state == "failed"})
    states = ", ".join(sorted({check.state for check in checks})) or "none"
    return f"checks failed: {', '.join(failed)}" if failed else f"checks {states}"


def _item(item: IssueOrPull) -> str:
    about = [f"by {item.author}", f"changed {item.updated:%Y-%m-%d}"]
    if isinstance(item, PullRequest):
        flags = (item.draft and "draft", item.conflicted and "conflicted", item.review)
        about += [*(flag for flag in flags if flag), _ci(item.checks)]
    return f"#{item.number} {item.title[:100]} ({'; '.join(about)})"
