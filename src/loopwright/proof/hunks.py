"""Revert each hunk of the source in turn, and list those that the proving tests do not notice."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse, islice

from loopwright.ecosystems import ecosystem_of, is_manifest
from loopwright.ecosystems.regions import lines_of
from loopwright.ecosystems.syntax import Source
from loopwright.proof.changed_files import line_changes
from loopwright.proof.comparison import newly_red, vanished
from loopwright.proof.crossed_trees import CrossedTrees, text_of, with_texts
from loopwright.proof.step_runner import StepRunner
from loopwright.workspace.git import Git

MAX_HUNKS = 12
_HOUSEKEEPING = re.compile(r"(?:^|/)\.")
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
    untried: bool = False
    loaded: set[str] = field(default_factory=set)
    """The files with a hunk that the tests noticed."""


def hunks_of(git: Git, crossed: CrossedTrees) -> Iterator[Hunk]:
    for path in filterfalse(is_manifest, filterfalse(_HOUSEKEEPING.search, crossed.source)):
        old, new = (text_of(git, tree, path) or "" for tree in (crossed.old_source, crossed.head))
        before, after = lines_of(old), lines_of(new)
        for was, now in line_changes(git, crossed.old_source, crossed.head, path, context=1) if new else ():
            reverted = "".join([*after[: now.start], *before[was], *after[now.stop :]])
            if not all(map(_REMARK.fullmatch, before[was] + after[now])) and _runs_differently(
                path, reverted, new
            ):
                yield Hunk(path, now.start + 1, reverted)


def _runs_differently(path: str, *texts: str) -> bool:
    """False where only docstrings, comments, types or layout differ."""
    if not (grammar := ecosystem_of(path).grammar(path)):
        return True
    sources = [Source(path, text.encode(errors="surrogateescape"), grammar) for text in texts]
    return len({source.tokens(source.root) for source in sources}) > 1


def revert_each(git: Git, crossed: CrossedTrees, proofs: Mapping[StepRunner, Sequence[str]]) -> Reverts:
    """`proofs` has each command's tests that prove the change. Nothing is tried unless they can run alone."""
    singles = {runner: alone for runner, names in proofs.items() if names and (alone := runner.alone(names))}
    hunks = list(islice(hunks_of(git, crossed), MAX_HUNKS + 1)) if singles else []
    reverts = Reverts(untried=len(hunks) > MAX_HUNKS)
    for hunk in hunks[:MAX_HUNKS]:
        # Reverting the only hunk gives the tree on which the proof was red.
        if (tree := with_texts(git, crossed.head, {hunk.path: hunk.reverted})) == crossed.old_source:
            reverts.loaded.add(hunk.path)
            continue
        for runner, (tests, usual) in singles.items():
            run = runner.probe(tree, f"single tests without {hunk.place}", tests)
            reverts.untried |= not run
            if not run or {*newly_red(usual, run), *vanished(usual, run)} - runner.flaky:
                reverts.loaded |= {hunk.path} if run else set()
                break
        else:
            reverts.unnoticed.append(hunk.place)
    return reverts
