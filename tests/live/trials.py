"""Trials of the prompts and tools, on real past fixes. A model must answer at ANTHROPIC_BASE_URL.

python -m tests.live.trials checker CLONES VERDICTS ROUND
python -m tests.live.trials maker CLONES [PROJECT...]
python -m tests.live.trials reproducer CLONES ISSUES [PROJECT...]

CLONES is as for the `verdicts` benchmark, and VERDICTS is a file with that benchmark's output.
Each ROUND, 0 to 2, has one patch for each bug, so that a model which takes one round sees no other for it.
ISSUES is a folder of real reports, each in PROJECT/FIX.md with its title on the first line.
"""

import contextlib
import json
import os
import random
import sys
import tempfile
import threading
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import yaml

from loopwright.cli.support.repository import find_repository
from loopwright.cli.support.terminal import spending
from loopwright.forge.clone import Clone
from loopwright.loops.builtin import bug_reproducer
from loopwright.models.agents import Agent, Agents
from loopwright.models.facts import Issue
from loopwright.models.reproductions import BUG_REPRODUCER
from loopwright.policy.mode import Mode
from loopwright.proof.crossed_trees import cross
from loopwright.proof.verification import verify
from loopwright.replay.attempts import task_for
from loopwright.replay.hidden_tests import Examiner
from loopwright.replay.past_fixes import Fix
from loopwright.stages.make.reproduction import reproduce
from loopwright.stages.submit import AdHoc, submit
from loopwright.workspace.changes import changes_between
from loopwright.workspace.preparation import prepared
from tests import rig
from tests.benchmarks.projects import PROJECTS, install_tools
from tests.benchmarks.verdicts import wrong_patches

REPORTS = yaml.safe_load(Path(__file__).with_name("bug_reports.yaml").read_text())


def cases(trial, clones):
    install_tools(tools := Path(clones, ".tools").resolve())
    for name, reports in REPORTS[trial].items():
        for fix, report in reports.items():
            yield name, Clone.around(Path(clones, name).resolve()), fix, report, PROJECTS[name].config(tools)


@contextlib.contextmanager
def repository_before(clone, fix):
    """A new repository that has the fix's parent, and nothing later."""
    with tempfile.TemporaryDirectory() as folder:
        repo = rig.Repo.create(Path(folder, "repo"))
        repo.git("pull", "--quiet", str(clone.root), clone.commit_of(f"{fix}^"))
        with contextlib.chdir(repo.path):
            yield repo


def patches_to_check(clone, name, fix, verdicts):
    """The true fix and two wrong ones, those that the proof lets pass first, in a seeded order."""
    lines = [line.split("\t") for line in Path(verdicts).read_text().splitlines()]
    objections = {line[2]: json.loads(line[3])["objections"] for line in lines if line[:2] == ["wrong", name]}
    wrong = [(title, head) for title, _, head in wrong_patches(clone.git, name) if title.startswith(fix)]
    chosen = [(f"{fix} the true fix", fix), *sorted(wrong, key=lambda each: bool(objections[each[0]]))[:2]]
    return random.Random(fix).sample(chosen, len(chosen))


def checker(clones, verdicts, round_number):
    for name, clone, fix, report, config in cases("checker", clones):
        title, head = patches_to_check(clone, name, fix, verdicts)[int(round_number)]
        patch = clone.git.diff(clone.commit_of(f"{fix}^"), clone.commit_of(head))
        config = config.replace(agents=Agents(designer=Agent(engine="none")))

        def work(job, made, patch=patch):
            return made.replace(summary="Fixes the bug.", patch_sha256=job.artifacts.save_patch(patch))

        with repository_before(clone, fix), spending(find_repository(None, config)) as context:
            task = task_for(*report.split("\n\n", 1))
            submitted = submit(replace(context, mode=Mode.TRIAL, config=config), AdHoc(task, work))
        submitted.raise_on_error()
        closed = submitted.closed
        result = [closed.judgement.outcome, closed.booked.usd, json.dumps(closed.judgement.reason)]
        print(name, title, *result, closed.results.checked.model_dump_json(), sep="\t", flush=True)


def maker(clones, *chosen):
    """All of `loopwright run`, with the default agents and budget. The true fix's tests score it."""
    for name, clone, fix, report, config in cases("maker", clones):
        if chosen and name not in chosen:
            continue
        settings = config.model_dump(mode="json", exclude_defaults=True)
        with repository_before(clone, fix) as repo:
            base = repo.commit(
                {"loop.yaml": json.dumps(settings | {"loops": {"issue-queue": {"level": "L2"}}})}
            )
            repo.task(text=f"# {report}")
            print(rig.loopwright("run", cwd=repo.path, env=dict(os.environ)).text, file=sys.stderr)
            record, ledger = repo.record("TASK-1"), repo.ledger()
            branches = [each for each in repo.branches() if each not in ("main", "loopwright/state")]
            patch = Clone.around(repo.path).git.diff(base, repo.git("rev-parse", *branches or [base]))
        examiner = Examiner(clone.git, config, os.environ, threading.Event(), lambda _: None)
        case = examiner.validated(Fix(clone.commit_of(fix), clone.commit_of(f"{fix}^"), report, ""))
        result = [record["status"], record["usd"], examiner.score(case, patch)]
        print(name, fix, *result, json.dumps(ledger), json.dumps(patch.decode()), sep="\t", flush=True)


def reproducer(clones, issues, *chosen):
    """A result is right if its test fails before the true fix, and passes with it."""
    install_tools(tools := Path(clones, ".tools").resolve())
    for path in sorted(Path(issues).resolve().glob("*/*.md")):
        name, fix, (title, _, body) = path.parent.name, path.stem, path.read_text().partition("\n")
        if chosen and name not in chosen:
            continue
        clone, now = Clone.around(Path(clones, name).resolve()), datetime.now(UTC)
        config = PROJECTS[name].config(tools, loops={BUG_REPRODUCER: None})
        issue = Issue(number=1, title=title, body=body, url="", author="visitor", created=now, updated=now)
        with repository_before(clone, fix), spending(find_repository(None, config)) as context:
            trial = replace(context, mode=Mode.TRIAL, config=config)
            submitted = submit(trial, AdHoc(bug_reproducer.task_for(issue), reproduce))
        submitted.raise_on_error()
        found = submitted.closed.results.reproduction
        score = with_the_true_fix(clone, config, fix, found) if found and found.failure else "wrong: no test"
        result = [
            score,
            found and found.result,
            submitted.closed.booked.usd,
            found and found.model_dump_json(),
        ]
        print(name, fix, *result, sep="\t", flush=True)


def with_the_true_fix(clone, config, fix, found):
    """Run the new test on the fix's source. The fix's own tests are left out, since the two may collide."""
    git, parent, fixed = clone.git, clone.commit_of(f"{fix}^"), clone.commit_of(fix)
    source = cross(git, config, parent, fixed, changes_between(git, parent, fixed), ()).old_tests
    patch = git.diff(parent, git.apply(source, found.patch.encode()))
    with prepared(git, parent, config, os.environ, threading.Event()) as checkout:
        checkout.settle_in()
        checkout.switch(checkout.git.apply(parent, patch))
        runs = verify(checkout, config.verify_steps)
    red = [name for name in found.failure.names if not any(run.state(name) == "passed" for run in runs)]
    return f"wrong: the true fix does not pass {', '.join(red)}" if red else "right"


if __name__ == "__main__":
    {"checker": checker, "maker": maker, "reproducer": reproducer}[sys.argv[1]](*sys.argv[2:])
