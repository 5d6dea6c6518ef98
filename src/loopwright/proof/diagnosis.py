"""Why a `verify` command does not pass on code that nobody has changed, and which edit that calls for."""

import re
from dataclasses import dataclass

from loopwright.analysis.logs import excerpt
from loopwright.proof.verification import StepRun, is_linter, promises_report
from loopwright.text.console import printable
from loopwright.text.names import listed

_MOST_LINES, _WIDEST = 12, 200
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
_FOR_TESTS = (
    "If they pass in your CI, give loop.yaml what CI has: its versions, variables and services. "
    "Otherwise fix them, or leave them out of the command in `verify`."
)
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
    usual = _FOR_A_LINTER if is_linter(run.step) else _FOR_TESTS if failed else _OTHERWISE
    known = (fix for signs, fix in _FIXES.items() if re.search(signs, said, re.IGNORECASE))
    return Diagnosis(cause, next(known, usual))


def with_explaining_lines(headline: str, output: str) -> str:
    lines = excerpt([printable(output).encode()], _MOST_LINES).lines
    return "\n".join([headline, *(line[:_WIDEST] for line in lines if line.strip())])
