"""Make node's test runner, Vitest, Jest or Mocha write JUnit XML and run single tests."""

import re
from collections.abc import Sequence

from loopwright.ecosystems.commands import Command, quoted, without
from loopwright.ecosystems.project import Project

JEST_JUNIT = 'npm install --prefix "$HOME/jest" jest-junit'
_RUNNER = re.compile(r"(?:\S*/)?(?:(vitest|jest)(?:\.m?js)?|_?(mocha)(?:\.js)?|(node|tsx))")
_OTHER_RUNNERS = "ava|borp|jasmine|tap|tape|uvu"
"""These are judged by their exit status. Knowing them keeps the linters around them apart."""
_COVERAGE = ("c8", "nyc", "istanbul")
_MOCHA_REPORTER = "--reporter xunit --reporter-options output={junit}"
_NODE_REPORTERS = (
    "--test-reporter=spec --test-reporter-destination=stdout "
    "--test-reporter=junit --test-reporter-destination={junit}"
)


def runner_of(command: Command) -> tuple[str, Sequence[str]] | None:
    """A known runner's name, and the command from there on, without a tool for coverage around it."""
    words = command.words
    if command.matches("(?:react-scripts|craco) test"):
        return "jest", words
    for at, word in enumerate(words if words[0].endswith((*_COVERAGE, "node")) else words[:1]):
        found = _RUNNER.fullmatch(word)
        if found and (not found[3] or "--test" in words[at:]):
            # `node --flag path/to/jest` needs its flags.
            own = words if words[0] == "node" else [found[2] or word, *words[at + 1 :]]
            return found[1] or found[2] or "node", [word for word in own if word != "--"]
    return ("other", words) if command.matches(_OTHER_RUNNERS) else None


def reporting(
    project: Project, command: Command, runner: str, words: Sequence[str]
) -> tuple[str, str | None]:
    """The commands for `run` and `only`. They measure no coverage, which would cost time on every tree."""
    settings = "".join(f"{name}={quoted(value)} " for name, value in command.env.items())
    if runner == "other":
        return settings + command.text, None
    if runner == "node":
        kept = without(words, "--(?:experimental-)?test-coverage.*", "--test-reporter(?:-destination)?")
        # Node takes its options only before the files.
        at = kept.index("--test") + 1
        start, files = " ".join([*kept[:at], _NODE_REPORTERS]), kept[at:]
        run, only = " ".join([start, *files]), " ".join([start, "--test-name-pattern={pattern}", *files])
        return settings + run, settings + only
    if runner == "mocha":
        kept = without(words, "-b|--bail", "-[RO]|--reporter(?:-options?)?")
        # Old versions lack `--no-bail`, and also these files.
        bails = any("bail" in project.text(name) for name in project.matching(r"(.*/)?\.mocharc.*"))
        run = f"{settings}{' '.join(kept)}{' --no-bail' * bails} {_MOCHA_REPORTER}"
        # Mocha takes one reporter, so failures are shown from its file.
        shown = " || (grep -A9 '<failure' {junit}; exit 1)"
        return run + shown, f"{run} --grep {{pattern}}{shown}"
    kept = without(words, "--(?:coverage.*|watch.*|bail)", r"--(?:reporters?|outputFile.*)")
    if runner == "vitest":
        run = f"{settings}{' '.join(kept)} --reporter=default --reporter=junit --outputFile.junit={{junit}}"
    else:
        # By default, tests of the same name in two files would be reported as one.
        settings += "JEST_JUNIT_OUTPUT_FILE={junit} JEST_JUNIT_CLASSNAME={filepath} "
        run = (
            f'{settings}{" ".join(kept)} --reporters=default --reporters="$HOME/jest/node_modules/jest-junit"'
        )
    return run, f"{run} --testNamePattern={{pattern}}"
