"""Group red checks by cause, and tell a real failure from a flake and from an outage."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from loopwright.loops.common.causes import Cause, Causes
from loopwright.loops.common.wording import code, listed
from loopwright.models.facts import Check, CheckedCommit

Kind = Literal["real", "flaky", "infrastructure", "unknown"]
PERSISTENT = 3
"""How many failures in a row count as real, whatever the job did before."""


@dataclass(frozen=True)
class Red:
    """A check whose latest result is a failure."""

    check: Check
    commit: str
    streak: int
    """How many of its results in a row are failures."""
    has_passed_here: bool
    is_running: bool
    """Another job of its run has yet to finish, or it is running again, here or on a newer commit."""
    rerun_with: tuple[str, ...]
    """The jobs of its run that did not pass, which a rerun may start."""
    is_latest: bool
    """No newer commit has checks."""
    suspects: tuple[CheckedCommit, ...] | None
    """The commits after its last green one, up to the first red. None when no green one is in sight."""
    since_green: frozenset[str] | None
    """All the commits since its last pass. None when no pass is in sight."""


@dataclass(frozen=True)
class Failure:
    """The red checks of one workflow that have one cause."""

    reds: tuple[Red, ...]
    cause: Cause | None
    kind: Kind

    @property
    def workflow(self) -> str:
        return self.reds[0].check.workflow

    @property
    def jobs(self) -> str:
        return listed(red.check.name for red in self.reds)

    @property
    def identity(self) -> tuple[str, str]:
        return self.workflow, self.cause.id if self.cause else self.reds[0].check.name

    @property
    def suspects(self) -> tuple[CheckedCommit, ...] | None:
        return min((red.suspects for red in self.reds if red.suspects is not None), key=len, default=None)

    def has_passed_since(self, commit: str) -> bool:
        return all(red.since_green is not None and commit not in red.since_green for red in self.reds)

    @property
    def lines(self) -> list[str]:
        return [code(line) for line in self.cause.best if line.strip()] if self.cause else []

    @property
    def account(self) -> str:
        """The failure, described for a maker."""
        told = (self.cause.quote or "\n".join(self.cause.best)) if self.cause else ""
        return f"Workflow: {self.workflow}\nFailing jobs: {self.jobs}\n\n{told}"


def results(check: Check) -> list[Check]:
    """Its passes and failures on one commit, newest first."""
    return [each for each in (check, *check.before) if each.state in ("passed", "failed")]


def reds(history: Sequence[CheckedCommit]) -> list[Red]:
    """The checks whose latest result is a failure.

    A workflow may skip commits. A job is gone once its workflow has finished a newer commit without it.
    """
    found: list[Red] = []
    decided: set[tuple[str, str]] = set()
    still_there: dict[str, set[str]] = {}
    for at, commit in enumerate(history):
        for check in sorted(commit.checks, key=lambda check: (check.state != "failed", check.name)):
            name = check.workflow, check.name
            is_gone = check.is_retired or check.name not in still_there.get(check.workflow, {check.name})
            if (own := results(check)) and name not in decided and not is_gone:
                decided.add(name)
                found += [_red(check, history, at)] if own[0].state == "failed" else []
        for workflow, checks in _by_workflow(commit).items():
            is_finished = any(map(results, checks)) and all(check.state != "pending" for check in checks)
            if is_finished and workflow not in still_there:
                still_there[workflow] = {check.name for check in checks}
    return found


def _by_workflow(commit: CheckedCommit) -> dict[str, list[Check]]:
    grouped = defaultdict(list)
    for check in commit.checks:
        grouped[check.workflow].append(check)
    return grouped


def _red(check: Check, history: Sequence[CheckedCommit], at: int) -> Red:
    def older() -> Iterator[tuple[int, Check]]:
        yield from ((at, result) for result in results(check))
        for index, commit in enumerate(history[at + 1 :], at + 1):
            same = (
                each for each in commit.checks if (each.workflow, each.name) == (check.workflow, check.name)
            )
            yield from ((index, result) for each in same for result in results(each))

    streak = list(takewhile(lambda pair: pair[1].state == "failed", older()))
    green = next((index for index, result in older() if result.state == "passed"), None)
    since_green = history[: max(green or 0, streak[-1][0] + 1)]
    run = streak[0][1].job and streak[0][1].job.run
    siblings = [each for each in history[at].checks if each is check or (each.job and each.job.run == run)]
    newer = (each for commit in history[:at] for each in commit.checks if each.name == check.name)
    return Red(
        check=streak[0][1],
        commit=history[at].sha,
        streak=len(streak),
        has_passed_here=green == at,
        # On a busy branch some newer commit is always running, so only a first failure waits for it.
        is_running=any(each.state == "pending" for each in (*siblings, *(newer if len(streak) == 1 else ()))),
        rerun_with=tuple(each.name for each in siblings if each.state != "passed"),
        is_latest=not any(commit.checks for commit in history[:at]),
        suspects=None if green is None else tuple(history[streak[-1][0] : green]),
        since_green=None if green is None else frozenset(commit.sha for commit in since_green),
    )


def failures(
    history: Sequence[CheckedCommit], causes: Causes, flaky: Collection[str], quoted: bool = False
) -> list[Failure]:
    """The failing checks, grouped by cause. `flaky` are the causes that have come and gone on one commit."""
    grouped: dict[tuple[str, str], list[Red]] = defaultdict(list)
    by_id: dict[str, Cause] = {}
    for red in reds(history):
        if cause := causes.of(red.check, quoted):
            by_id[cause.id] = cause
        grouped[red.check.workflow, cause.id if cause else ""].append(red)
    found = (
        Failure(tuple(members), by_id.get(key), _kind(members, by_id.get(key), flaky))
        for (_, key), members in grouped.items()
    )
    return sorted(found, key=lambda failure: failure.identity)


def _kind(members: Sequence[Red], cause: Cause | None, flaky: Collection[str]) -> Kind:
    if cause and cause.is_infrastructure:
        return "infrastructure"
    is_suspected = (cause and cause.id in flaky) or all(red.has_passed_here for red in members)
    if is_suspected and all(red.streak < PERSISTENT for red in members):
        return "flaky"
    return "real" if cause else "unknown"
