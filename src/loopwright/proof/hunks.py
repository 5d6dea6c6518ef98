"""Revert each hunk of the source in turn, and list those that no test notices."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse, islice

from loopwright.ecosystems.regions import lines_of
from loopwright.proof.comparison import newly_red, vanished
from loopwright.proof.crossed_trees import CrossedTrees, is_same_program, text_of, with_texts
from loopwright.proof.step_runner import StepRunner
from loopwright.proof.verification import StepRun
from loopwright.workspace.git import Git

MAX_HUNKS = 40
_HEADER = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_HOUSEKEEPING = re.compile(r"(?:^|/)\.|[.-]lock(?:\.\w+)?$")
_REMARK = re.compile(r"\s*(?://.*|# .*|/\*(?:(?!\*/).)*(?:\*/)?|\*/|\* .*|\*)?\s*")


@dataclass(frozen=True)
class Hunk:
    path: str
    line: int
    reverted: str
    """The whole file, without this hunk."""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass
class Reverts:
    unnoticed: list[str] = field(default_factory=list)
    partly_tried: bool = False
    """Some unnoticed hunks were tried only with the tests that prove the change."""
    untried: bool = False


def hunks_of(git: Git, crossed: CrossedTrees) -> Iterator[Hunk]:
    for path in filterfalse(_HOUSEKEEPING.search, crossed.source):
        old, new = (text_of(git, tree, path) or "" for tree in (crossed.old_source, crossed.head))
        before, after = lines_of(old), lines_of(new)
        diff = git.run(
            "diff-tree",
            "-r",
            "-p",
            "-U0",
            "--inter-hunk-context=1",
            crossed.old_source,
            crossed.head,
            "--",
            path,
        )
        for header in _HEADER.finditer(diff) if new else ():
            was, now = _lines(header[1], header[2]), _lines(header[3], header[4])
            reverted = "".join([*after[: now.start], *before[was], *after[now.stop :]])
            only_remarks = all(map(_REMARK.fullmatch, before[was] + after[now]))
            if not only_remarks and not is_same_program(path, reverted, new):
                yield Hunk(path, now.start + 1, reverted)


def _lines(start: bytes, count: bytes | None) -> slice:
    length = int(count or 1)
    first = int(start) - bool(length)
    return slice(first, first + length)


def revert_each(git: Git, crossed: CrossedTrees, proofs: Mapping[StepRunner, Sequence[str]]) -> Reverts:
    """Revert each hunk and run the tests.

    `proofs` has each test command, with its tests that prove the change.
    """
    hunks = list(islice(hunks_of(git, crossed), MAX_HUNKS + 1))
    reverts = Reverts(untried=len(hunks) > MAX_HUNKS)
    trees = {
        hunk.place: with_texts(git, crossed.head, {hunk.path: hunk.reverted}) for hunk in hunks[:MAX_HUNKS]
    }
    # Reverting the only hunk gives the tree on which the proof was red.
    trees = {place: tree for place, tree in trees.items() if tree != crossed.old_source}
    # Single tests go first, for every hunk, since they settle most of them cheaply.
    singly = {place: _singly(tree, place, proofs) for place, tree in trees.items()}
    for place in (place for place, noticed in singly.items() if not noticed):
        noticed = _wholly(trees[place], place, list(proofs))
        if noticed is None and singly[place] is None:
            reverts.untried = True
        elif not noticed:
            reverts.unnoticed.append(place)
            reverts.partly_tried |= noticed is None
    return reverts


def _differs(one: StepRun, other: StepRun, runner: StepRunner) -> bool:
    return bool({*newly_red(one, other), *vanished(one, other)} - runner.flaky)


def _singly(tree: str, place: str, proofs: Mapping[StepRunner, Sequence[str]]) -> bool | None:
    """Whether the proving tests fail on `tree`. None if nothing ran."""
    noticed = None
    for runner, names in proofs.items():
        alone = runner.alone(names) if names else None
        if alone and (run := runner.probe(tree, f"single tests without {place}", alone[0])):
            if _differs(alone[1], run, runner):
                return True
            noticed = False
    return noticed


def _wholly(tree: str, place: str, runners: Sequence[StepRunner]) -> bool | None:
    """Whether any test fails on `tree`. None if time ran out."""
    for runner in runners:
        if not (run := runner.probe(tree, f"without {place}")):
            return None
        if _differs(runner.after, run, runner):
            return True
    return False
