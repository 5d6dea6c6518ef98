"""Run a goal's commands on a tree."""

import re
from dataclasses import dataclass

from loopwright.ecosystems import any_of
from loopwright.models.goals import Goal, Measurement
from loopwright.proof.step_runner import Worktree
from loopwright.tasks.breaker import output_digest
from loopwright.text.console import cut, printable
from loopwright.text.names import listed
from loopwright.workspace.process import Completed
from loopwright.workspace.shell import Shell

_SECONDS_EACH = 1800
_LONGEST_OUTPUT = 6000
_LONGEST_LINE = 200
_NUMBER = re.compile(r"(?<![\w.,])-?(?:\d{1,18}(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,2})?(?![\d,]|\.\d)")
_THOUSANDS = re.compile(r"(?<![\d,.])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
_NOT_INSTALLED = re.compile(r"(?m)^\S*bash: line \d+: .*: command not found$")
_CANNOT_START = any_of(lambda each: each.cannot_start)
_MARK = "--- loopwright: standard output ---"


class Unmeasurable(Exception):
    """A command gave no result that can be trusted. The message says why, and `output` is the command's."""

    def __init__(self, why: str, output: str) -> None:
        super().__init__(why)
        self.output = cut(output.strip(), 1500)


@dataclass(frozen=True)
class GoalRun:
    measurement: Measurement
    output: str
    """What `until` printed."""


def measure(worktree: Worktree, goal: Goal, tree: str, what: str) -> GoalRun:
    """Each command starts from a clean tree, so neither can lean on what the other left."""
    shell = worktree.checkout.shell
    worktree.show(tree)
    done = _run(shell, "until", goal.until, goal.until, what)
    output, value = printable(done.output), None
    if goal.measure:
        worktree.show(tree)
        value = _value(shell, goal.measure, what, is_needed=not done.ok)
    measurement = Measurement(passes=done.ok, value=value, digest=output_digest(output))
    return GoalRun(measurement, cut(output.strip(), _LONGEST_OUTPUT))


def _value(shell: Shell, command: str, what: str, is_needed: bool) -> float | None:
    """The exit code says nothing: `grep -c` fails when it counts 0, and a linter when it counts more."""
    # Standard output is held back to the end, so that no warning can pass for its last line.
    script = f'printed=$(\n{command}\n); code=$?; printf "\\n%s\\n%s" "{_MARK}" "$printed"; exit $code'
    output = printable(_run(shell, "measure", command, script, what).output)
    errors, _, printed = output.rpartition(_MARK)
    if (value := number_in(printed)) is None and is_needed:
        why = f"`measure` ({listed([command])}) does not print one number on its last line"
        raise Unmeasurable(why, f"{errors.strip()}\n{printed.strip()}")
    return value


def number_in(output: str) -> float | None:
    """The number on the last line. A line with several has none, since any choice would be a guess."""
    line = output.strip().rpartition("\n")[2]
    if len(line) > _LONGEST_LINE:
        return None
    line = _THOUSANDS.sub(lambda found: found[0].replace(",", ""), line)
    number = _NUMBER.search(line)
    if not number or re.search(r"\d", line[: number.start()] + line[number.end() :]):
        return None
    return float(number[0])


def _run(shell: Shell, key: str, command: str, script: str, what: str) -> Completed:
    shell.say(f"{what}: {' '.join(command.split())[:200]}")
    name = f"`{key}` ({listed([command])})"
    if not (parsed := shell.trusted('bash -n -c "$1"', command)).ok:
        raise Unmeasurable(f"{name} is not a shell command", printable(parsed.output))
    done = shell.run(script, _SECONDS_EACH)
    output = printable(done.output).partition(_MARK)[0].strip()
    if done.code is None:
        raise Unmeasurable(f"{name} timed out", output)
    # In a pipeline or behind `!`, a missing program can leave any exit code, and a count of 0.
    is_missing = _NOT_INSTALLED.search(output) or ("\n" not in output and _CANNOT_START.search(output))
    if done.code in (126, 127) or is_missing:
        raise Unmeasurable(f"{name} could not start", output)
    return done
