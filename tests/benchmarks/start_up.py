"""python -m tests.benchmarks.start_up: what each command costs before it does anything."""

import sys

from loopwright.cli import loopwright
from tests.benchmarks.measuring import measured, median, verdict
from tests.rig import PATH, ROOT

ROUNDS = 3
SLOW_LIBRARIES = {"anthropic", "github", "mcp", "requests"}
ENV = {"PATH": PATH, "PYTHONPATH": ROOT / "src"}


def slow_libraries_in(import_times):
    """Of those that `python -X importtime` has printed."""
    return SLOW_LIBRARIES & {line.rpartition("|")[2].strip() for line in import_times.splitlines()}


def main():
    # Without a command, the help loads them all, which also compiles their bytecode.
    _, loaded = measured([sys.executable, "-X", "importtime", "-m", "loopwright", "--help"], ROOT, ENV)
    cases = {"A bare interpreter": ["-c", "pass"], "--version": ["-m", "loopwright", "--version"]}
    cases |= {name: ["-m", "loopwright", name, "--help"] for name in loopwright.list_commands(None)}
    print(f"Medians of {ROUNDS}")
    for name, words in cases.items():
        cost = median(measured([sys.executable, *words], ROOT, ENV)[0] for _ in range(ROUNDS))
        print(f"{name:20}{cost}", flush=True)
    slow = slow_libraries_in(loaded)
    return verdict(
        {f"no command starts by loading {name}": name not in slow for name in sorted(SLOW_LIBRARIES)}
    )


if __name__ == "__main__":
    sys.exit(main())
