"""Find the new statements that no test executes, by running the tests with a probe before each.

A probe in the source works under any runner and transpiler, and needs nothing to be installed.
"""

import os
import re
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from loopwright.ecosystems import ecosystem_of
from loopwright.ecosystems.syntax import CodeToken, Probe, Source, ancestors, code_of, is_logging, line_of
from loopwright.models.evidence import PatchWarning
from loopwright.proof.changed_files import ParsedPatch, parsed
from loopwright.proof.comparison import newly_red, vanished
from loopwright.proof.context import ProofContext
from loopwright.proof.probes import hosts
from loopwright.proof.step_runner import StepRunner
from loopwright.proof.verification import EVERY_TEST

MAX_PROBES = 2000


def to_watch(patch: ParsedPatch) -> list[tuple[Source, Node]]:
    """The statements that are new, and not just by a rename."""
    gained: Counter[CodeToken] = Counter()
    for file in patch.source.files:
        gained.update(file.new.source.tokens(file.new.source.root))
        gained.subtract(file.old.source.tokens(file.old.source.root))
    # A rename changes a name where it is defined and where it is used.
    renamed = {token for token, count in gained.items() if token.kind == "name" and abs(count) > 1}

    def shape(source: Source, statement: Node) -> tuple[str, ...]:
        return tuple("" if token in renamed else token.text for token in source.own_tokens(statement))

    return [pair for pair in patch.source.added("statement", shape) if _needs_a_test(*pair)]


def _needs_a_test(source: Source, statement: Node) -> bool:
    grammar, block, code = source.grammar, statement.parent, code_of(statement)
    function = source.around(statement, "function")
    if not block or not function or is_logging(code) or re.match(grammar.needs_no_test, code):
        return False
    # Few projects test every error, and a branch that ends in one cannot give a wrong result.
    outer = source.around(statement, "statement")
    is_in_a_branch = outer and outer.start_byte > function.start_byte
    if re.match(grammar.fails, code_of(source.last_statement(block)) if is_in_a_branch else code):
        return False
    return source.uncovered_rows.isdisjoint(
        each.start_point[0] for each in (statement, *ancestors(statement))
    )


@dataclass(frozen=True)
class Watched:
    warnings: list[PatchWarning] = field(default_factory=list)
    """One for each function with statements that no test executes."""
    loaded: set[str] = field(default_factory=set)
    """The files in which some test executes a new statement."""


def watch(proof: ProofContext, proving: Mapping[StepRunner, Sequence[str]]) -> Watched:
    """`proving` has each command's tests that prove the change. They run first, and are often enough."""
    new = to_watch(proof.parsed)
    if not new or not proof.test_runners:
        return Watched()
    prefix = proof.shell.folders.home / f"probe-{secrets.token_hex(4)}"
    places = [*new[:MAX_PROBES], *((each, each.root) for each in _some_tests(proof, new))]
    probes = [(source, Probe(node, f"{prefix}-{at}")) for at, (source, node) in enumerate(places)]
    tree = proof.git.with_files(proof.head, _instrumented(probes))
    watched = probes[: min(len(new), MAX_PROBES)]
    for runner in proof.test_runners:
        if proving.get(runner) and (alone := runner.alone(proving[runner])):
            runner.probe(tree, "single tests, watching the changed lines", alone[0])
    ran_as_usual = all(_runs_as_usual(runner, tree) for runner in proof.test_runners if _missed(watched))
    missed = _missed(watched)
    loaded = {source.path for source, probe in watched if os.path.lexists(probe.marker)}
    if missed and (not ran_as_usual or _missed(probes) == probes):
        proof.notes.append("It could not be measured whether the tests execute every changed line.")
        return Watched(loaded=loaded)
    return Watched(list(_warnings(missed)), loaded)


def _some_tests(proof: ProofContext, new: Sequence[tuple[Source, Node]]) -> Iterator[Source]:
    """Test files get a probe too, which tells a probe that is not reached from one that does not work."""
    for language in {ecosystem_of(source.path) for source, _ in new}:
        paths = hosts(proof.git, proof.crossed, language, proof.paths)
        yield from filter(None, (parsed(proof.git, proof.head, path) for path in paths))


def _missed(probes: Sequence[tuple[Source, Probe]]) -> list[tuple[Source, Probe]]:
    return [each for each in probes if not os.path.lexists(each[1].marker)]


def _runs_as_usual(runner: StepRunner, tree: str) -> bool:
    # The whole command may begin with a linter, which would refuse the probes.
    tests = EVERY_TEST if "{pattern}" in (runner.step.only or "") and runner.after.cases else ()
    run = runner.probe(tree, "the patch, watching the changed lines", tests)
    return bool(run and not {*newly_red(runner.after, run), *vanished(runner.after, run)} - runner.flaky)


def _instrumented(probes: Sequence[tuple[Source, Probe]]) -> dict[str, bytes]:
    by_file = defaultdict(list)
    for source, probe in probes:
        by_file[source].append(probe)
    files = {}
    for source, own in by_file.items():
        pieces, at = [], 0
        for offset, text in sorted(source.grammar.instrument(source, own), key=lambda each: each[0]):
            pieces += [source.content[at:offset], text.encode(errors="replace")]
            at = offset
        files[source.path] = b"".join([*pieces, source.content[at:]])
    return files


def _warnings(missed: Sequence[tuple[Source, Probe]]) -> Iterator[PatchWarning]:
    by_function = defaultdict(list)
    for source, probe in missed:
        by_function[source, source.around(probe.statement, "function")].append(line_of(probe.statement))
    for (source, _), found in by_function.items():
        lines = sorted(set(found))
        which = (
            f"{len(lines)} changed lines, from here to line {lines[-1]}" if lines[1:] else "this changed line"
        )
        yield PatchWarning(
            kind="untested", path=source.path, line=lines[0], sentence=f"No test executes {which}."
        )
