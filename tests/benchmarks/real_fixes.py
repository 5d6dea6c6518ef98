"""Prove real bug-fix commits against their parents.

python -m tests.benchmarks.real_fixes FOLDER [COMMIT...], where FOLDER holds a clone of each project.
"""

import json
import os
import sys
import time
from pathlib import Path

from loopwright.forge.clone import Clone
from loopwright.loops.config import load_config
from loopwright.proof.branch import prove_branch
from tests.benchmarks.measuring import verdict

PYTEST = "python -m pytest --junitxml={junit}"
MOCHA = "$HOME/node_modules/.bin/mocha --reporter xunit --reporter-option output={junit}"
CARGO = "cargo test --offline --no-fail-fast"


def python(options=""):
    return {
        "setup": [
            "uv venv -q $HOME/venv",
            "uv pip install -qp $HOME/venv --compile -e . pytest freezegun coverage",
        ],
        "verify": [{"run": f"{PYTEST} tests {options}", "only": f"{PYTEST} {{tests}}"}],
        "env": {"PATH": "$HOME/venv/bin:$PATH"},
    }


PROJECTS = {
    "strsim-rs": (
        ["605c81c", "5b512dc"],
        {"verify": [{"run": CARGO, "only": f"{CARGO} --tests -- {{tests}}"}]},
    ),
    "content-disposition": (
        ["c63bfdd"],
        {
            "setup": ["npm install --prefix $HOME mocha@10"],
            "verify": [{"run": MOCHA, "only": f"{MOCHA} --grep {{pattern}}"}],
        },
    ),
    "secure-json-parse": (
        ["3c91426", "adcf3eb"],
        {
            "setup": ["npm install --prefix $HOME tape@5"],
            "verify": ["$HOME/node_modules/.bin/tape 'test/*.test.js'"],
            "env": {"NODE_PATH": "$HOME/node_modules"},
        },
    ),
    "itsdangerous": (["c30678d"], python()),
    "cachetools": (["57d2e48"], python()),
    "humanize": (["823ad60", "a47a89e", "11e62ee"], python("--ignore tests/test_benchmarks.py")),
}
CHANGES_WHAT_TESTS_EXPECT = {"adcf3eb"}


def main(folder, *chosen):
    targets = {}
    for name, (commits, settings) in PROJECTS.items():
        clone = Clone.around(Path(folder, name))
        config = load_config(json.dumps({"version": 1, **settings}).encode())
        for commit in (commit for commit in commits if commit in (chosen or commits)):
            said, started = [], time.monotonic()
            base, head = clone.commit_of(f"{commit}^"), clone.commit_of(commit)
            evidence = prove_branch(clone.git, base, head, os.environ, config, said.append)
            runs = [line for line in said if not line.startswith("setup")]
            single = sum("{tests}" in line or "{pattern}" in line for line in runs)
            figures = {"whole": len(runs) - single, "single": single, "s": round(time.monotonic() - started)}
            print(name, commit, figures, evidence.model_dump_json(exclude_defaults=True), flush=True)
            right = "suspect" if commit in CHANGES_WHAT_TESTS_EXPECT else "proven"
            targets[f"{name} {commit} is {right}"] = evidence.verdict == right
    return verdict(targets)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
