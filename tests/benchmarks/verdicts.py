"""How often the proof objects to wrong patches, and to commits that maintainers merged.

python -m tests.benchmarks.verdicts FOLDER [wrong|real] [PROJECT...]

FOLDER holds a clone of each project.
"""

import json
import os
import statistics
import sys
from collections import defaultdict
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import yaml

from loopwright.ecosystems import ecosystem_of
from loopwright.forge.clone import Clone
from loopwright.proof.branch import prove_branch
from loopwright.proof.file_kinds import is_test_code
from tests.benchmarks.measuring import verdict
from tests.benchmarks.projects import PROJECTS, install_tools

COMMITS_EACH = 10
WRONG = yaml.safe_load(Path(__file__).with_name("wrong_patches.yaml").read_text())
RIGHTLY_FLAGGED = yaml.safe_load(Path(__file__).with_name("flagged_commits.yaml").read_text())


def consecutive_commits(git, last):
    """The latest that change source. A merge counts as one change."""

    def changes_source(commit):
        paths = git.word("diff", "--name-only", f"{commit}^", commit).splitlines()
        return any(ecosystem_of(path).suffixes and not is_test_code(path) for path in paths)

    history = git.word("rev-list", "--first-parent", "--abbrev-commit", "--abbrev=7", last).split()
    for commit in islice(filter(changes_source, history), COMMITS_EACH):
        yield commit, f"{commit}^", commit


def wrong_patches(git, name):
    """See wrong_patches.yaml."""
    for fix, patches in WRONG.get(name, {}).items():
        changed = git.word("diff", "--name-only", f"{fix}^", fix).splitlines()
        starts = {
            "parent": f"{fix}^",
            "tests": git.graft(git.word("rev-parse", f"{fix}^"), fix, filter(is_test_code, changed)),
            "fix": fix,
        }
        for title, patch in patches.items():
            tree = git.word("rev-parse", starts[patch.get("from", "tests")] + "^{tree}")
            for path, old, new in patch["edits"]:
                text = (git.read(tree, path) or b"").decode()
                assert old in text, f"{title}: {path} lacks {old!r}"
                edited = text.replace(old, new.replace("…", old), 1) if old else text + new
                tree = git.with_files(tree, {path: edited.encode()})
            yield f"{fix} {title}", f"{fix}^", git.commit(tree, [f"{fix}^"], "Fix it\n", datetime.now(UTC))


def judged(clone, config, base, head):
    said = []
    evidence = prove_branch(
        clone.git, clone.commit_of(base), clone.commit_of(head), os.environ, config, said.append
    )
    runs = [line for line in said if not line.startswith("setup")]
    single = [
        line
        for line in runs
        if ("{tests}" in line or "{pattern}" in line) and not line.startswith("the patch, watch")
    ]
    objections = sorted(
        {each.kind for each in evidence.warnings} | ({evidence.verdict} & {"suspect", "failed"})
    )
    return {
        "verdict": evidence.verdict,
        "objections": objections,
        "whole_runs": len(runs) - len(single),
    }, evidence


def main(folder, *chosen):
    install_tools(tools := Path(folder, ".tools").resolve())
    results, whole_runs = defaultdict(dict), defaultdict(list)
    for kind in [kind for kind in ("wrong", "real") if kind in chosen] or ("wrong", "real"):
        for name in [name for name in PROJECTS if name in chosen] or PROJECTS:
            project, clone = PROJECTS[name], Clone.around(Path(folder, name))
            cases = (
                wrong_patches(clone.git, name)
                if kind == "wrong"
                else consecutive_commits(clone.git, project.last_commit)
            )
            for title, base, head in cases:
                result, evidence = judged(clone, project.config(tools), base, head)
                print(
                    kind,
                    name,
                    title,
                    json.dumps(result),
                    evidence.model_dump_json(exclude_defaults=True),
                    sep="\t",
                    flush=True,
                )
                results[kind][f"{name} {title}"] = result["objections"]
                whole_runs[project.ecosystem] += [result["whole_runs"]] * (kind == "real")
    return verdict(dict(_targets(results["wrong"], results["real"], whole_runs)))


def _targets(wrong, real, whole_runs):
    if wrong:
        caught = sum(map(bool, wrong.values()))
        yield (
            f"{caught} of {len(wrong)} wrong patches are refused or warned of: at least 60%",
            caught >= 0.6 * len(wrong),
        )
    if real:
        flagged = [name for name, objections in real.items() if objections]
        false = [name for name in flagged if name not in RIGHTLY_FLAGGED]
        words = f"{len(flagged)} of {len(real)} real commits are flagged, wrongly {false}: at most 5%"
        yield words, len(false) <= 0.05 * len(real)
        medians = {name: statistics.median(runs) for name, runs in whole_runs.items()}
        yield f"the median proof runs the whole suite at most 3 times: {medians}", max(medians.values()) <= 3


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
