"""Why a `verify` command does not pass on code that nobody has changed, and which edit that calls for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from loopwright.analysis.logs import excerpt
from loopwright.ecosystems import ECOSYSTEMS
from loopwright.proof.verification import StepRun, is_linter, promises_report
from loopwright.text.console import printable
from loopwright.text.names import listed

_MOST_LINES, _WIDEST, _MOST_LEFT_OUT = 12, 200, 10
_FIXES = {
    r"Could not resolve host|name resolution|ENOTFOUND|EAI_AGAIN|UnknownHost|no such host|dial udp"
    r"|is unreachable|in offline mode": (
        "`verify` has no network. Download what it needs in `setup`, "
        "or leave the tests that need the network out of its command in loop.yaml."
    ),
    r"Connection refused|ECONNREFUSED|could not connect to server|Can't connect to": (
        "Nothing answers where the tests expect a server. "
        "Add it to `services` in loop.yaml, or correct its address in `env`."
    ),
    r"command not found|No module named|Cannot find (?:module|package)|error while loading shared": (
        "Something is not installed or built. "
        "Install it in `setup` in loop.yaml, or build it in the entry's `build`."
    ),
    r"Read-only file system": (
        "Only the checkout, $HOME and /tmp can be written. Point it there, through `env` in loop.yaml."
    ),
}
_FOR_A_LINTER = (
    "Fix what it reports, or remove it from `verify` in loop.yaml. "
    "To keep it from getting worse, end it with `|| true` and give it a `ratchet`."
)
_AS_IN_CI = "If they pass in your CI, give loop.yaml what CI has, under `toolchains`, `env` and `services`."
_OTHERWISE = "Fix that, or `setup` or `verify` in loop.yaml. `verify` has no network."


@dataclass(frozen=True)
class Diagnosis:
    cause: str
    fix: str


def diagnosis_of(run: StepRun) -> Diagnosis | None:
    """None if the command passes, and reports tests where it should."""
    command = f"`{' '.join(run.step.run.split())}`"
    if failed := sorted(run.named("failed")):
        headline = f"{command} fails {listed(failed)}."
    elif not run.green:
        headline = f"{command} {run.done.ending}."
    elif promises_report(run.step) and not run.named("passed"):
        headline = f"{command} reports no test that passed."
    else:
        return None
    cause = with_explaining_lines(headline, run.done.output)
    # Passing tests print errors too, so only what explains the failure is searched.
    said = "\n".join([cause, *(run.cases[name].message for name in failed)])
    usual = _FOR_A_LINTER if is_linter(run.step) else _for_tests(run, failed) if failed else _OTHERWISE
    known = (fix for signs, fix in _FIXES.items() if re.search(signs, said, re.IGNORECASE))
    return Diagnosis(cause, next(known, usual))


def _for_tests(run: StepRun, failed: Sequence[str]) -> str:
    tests = [run.cases[name] for name in failed]
    are_single = len(tests) <= _MOST_LEFT_OUT and not any(test.is_file for test in tests)
    options = (each.leaving_out(run.step.run, tests) for each in ECOSYSTEMS if are_single)
    option = next(filter(None, options), "")
    if not option or not option.isprintable() or "`" in option:
        return f"{_AS_IN_CI} Otherwise fix them, or mark them as skipped."
    return f"{_AS_IN_CI} Otherwise fix them, or give the runner `{option}` in `verify` to leave them out."


def with_explaining_lines(headline: str, output: str) -> str:
    lines = excerpt([printable(output).encode()], _MOST_LINES).lines
    return "\n".join([headline, *(line[:_WIDEST] for line in lines if line.strip())])
