"""Decide which files a repository lacks, then write all of them or none."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.resources import files as packaged
from pathlib import Path

from loopwright.ecosystems.project import Project
from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.loops.builtin.ci_sweeper import watched_branches
from loopwright.loops.config import load_config
from loopwright.loops.registry import loop_named
from loopwright.models.config import CONFIG_FILE, Config
from loopwright.models.gate import GATE_FILE
from loopwright.models.load import default_gate_text, load_gate
from loopwright.models.paths import TASKS_FOLDER, WAKE_CALLER
from loopwright.policy.schedule.callers import WORKFLOWS, caller_in
from loopwright.policy.schedule.wakes import as_pattern, ci_workflow_names
from loopwright.scaffold.adopt import Adoption, adopt
from loopwright.scaffold.caller import PLACEHOLDER, Home, caller_name, caller_text, wake_text
from loopwright.scaffold.config_text import config_text
from loopwright.scaffold.suggestions import Suggested, suggest
from loopwright.scaffold.trial import is_installed
from loopwright.workspace.git import run_git

ISSUE_FORM = ".github/ISSUE_TEMPLATE/loopwright-task.yml"
_WAKE = f"{WORKFLOWS}{WAKE_CALLER}"
_FORMAT = "If your CI checks the format of YAML, format the new files first, as with: npx prettier --write"
_TRY_THEM = "Try `setup` and `verify` in the sandbox: loopwright audit"
_ADD_TRIAGE = f"For the daily report, add `daily-triage: {{level: L1}}` under `loops` in {CONFIG_FILE}."
_STOP_THEIRS = "Stop the workflows and `/loop` commands that ran these loops, or the work is done twice."


@dataclass(frozen=True)
class InitPlan:
    new: dict[str, bytes]
    kept: list[str]
    suggested: Suggested
    """What the new loop.yaml holds about the project."""
    next_steps: list[str]
    repo: str | None
    """The repository on GitHub, if it is named."""
    adoption: Adoption


def plan_init(
    clone: Clone,
    level: str,
    home: Home | None,
    repo: str | None,
    review: Callable[[Suggested], Suggested],
    is_local: bool = False,
) -> InitPlan:
    """`review` may try the suggestions and change them. That takes long, so all else is checked first."""
    root, caller = clone.root, f"{WORKFLOWS}{caller_name(level)}"
    for_github = [caller, *([] if level == "L1" else [_WAKE]), ISSUE_FORM]
    wanted = [CONFIG_FILE, GATE_FILE, *([] if is_local else for_github)]
    contents = {name: existing_file(root, name) for name in wanted}
    kept = {name: content for name, content in contents.items() if content is not None}
    suggested = (
        Suggested()
        if CONFIG_FILE in kept
        else suggest(_project(root), cache(partial(is_installed, os.environ)))
    )
    workflow = caller_text(level, home, _repository_name(clone)).encode()
    ticks = None if is_local else caller_in([(caller, kept.get(caller, workflow))])
    adoption = Adoption({}) if CONFIG_FILE in kept else adopt(root, level, ticks)
    if is_local and not adoption.carried:
        adoption = _without_github(adoption)
    fresh = {
        CONFIG_FILE: config_text(adoption, suggested, repo, is_local).encode(),
        GATE_FILE: default_gate_text(),
        caller: workflow,
        ISSUE_FORM: packaged(__package__).joinpath("issue_form.yml").read_bytes(),
    }
    final = fresh | kept
    load_gate(final[GATE_FILE])
    if suggested.verify:
        suggested = review(suggested)
        fresh[CONFIG_FILE] = config_text(adoption, suggested, repo, is_local).encode()
    config = load_config((fresh | kept)[CONFIG_FILE])
    if is_local and config.repo:
        raise LoopError(
            f"{CONFIG_FILE} has `repo: {config.repo}`, so commands act on GitHub.",
            "Remove that line, or leave out --local.",
        )
    if _WAKE in wanted:
        fresh[_WAKE] = _wake_caller(clone, config).encode()
    new = {name: fresh[name] for name in wanted if name not in kept}
    where = " on the default branch" if is_local else ", and push to the default branch"
    steps = [
        *([] if is_local else _unfinished_caller(root, level, caller, final[caller])),
        *_unfinished_config(level, config),
        *([_ADD_TRIAGE] if caller in new and CONFIG_FILE in kept and not config.loop("daily-triage") else []),
        *([_STOP_THEIRS] if adoption.carried else []),
        *([f"Set `repo: {repo}` in {CONFIG_FILE}, to spare `--repo`."] if repo and not config.repo else []),
        *([f"{_FORMAT} {' '.join(new)}"] if new and (root / "package.json").exists() else []),
        *([_TRY_THEM] if new and config.verify and level != "L1" else []),
        *([f"Read and commit {', '.join(new)}{where}."] if new else []),
        *(_starting_here(level) if is_local else _switching_on(level)),
    ]
    return InitPlan(new, list(kept), suggested, steps, repo or config.repo, adoption)


def write_all(root: Path, files: Mapping[str, bytes]) -> None:
    with ExitStack() as undo:
        for name, content in files.items():
            path = root / name
            for folder in reversed(path.parents):
                if not folder.exists():
                    folder.mkdir()
                    undo.callback(folder.rmdir)
            with path.open("xb") as file:
                undo.callback(path.unlink)
                file.write(content)
        undo.pop_all()


def existing_file(root: Path, name: str) -> bytes | None:
    path = root / name
    for folder in (root / parent for parent in Path(name).parents[:-1]):
        if folder.is_symlink() or folder.is_file():
            raise LoopError(
                f"{folder.relative_to(root)} is not a plain folder, so {name} cannot go there.",
                "Move it away.",
            )
    if os.path.lexists(path) and not path.is_file():
        raise LoopError(f"{name} is there, but is not a file.", "Move it away.")
    return path.read_bytes() if path.exists() else None


def _without_github(adoption: Adoption) -> Adoption:
    """A loop that reads only GitHub would say in every run that it has read nothing."""
    loops = {name: loop for name, loop in adoption.loops.items() if not loop_named(name).needs_github}
    return replace(adoption, loops=loops)


def _wake_caller(clone: Clone, config: Config) -> str:
    paths = (path for path in (clone.root / WORKFLOWS).glob("*.y*ml") if path.is_file())
    names = ci_workflow_names({f"{WORKFLOWS}{path.name}": path.read_bytes() for path in paths})
    try:
        default = clone.default_branch()
    except LoopError:
        # The repository has no commit yet.
        default = clone.git.word("branch", "--show-current")
    return wake_text(names, [as_pattern(default), *watched_branches(config)])


def _project(root: Path) -> Project:
    listing = run_git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=root)
    return Project(root, frozenset(os.fsdecode(listing).split("\0")[:-1]))


def _repository_name(clone: Clone) -> str:
    """The repository's name, from its origin, so that it is the same in every clone."""
    origin = clone.git.word("config", "--default", clone.root.name, "--get", "remote.origin.url")
    return re.split(r"[/:]", origin.rstrip("/"))[-1].removesuffix(".git")


def _unfinished_caller(root: Path, level: str, caller: str, caller_content: bytes) -> Iterator[str]:
    if f"uses: {PLACEHOLDER}/".encode() in caller_content:
        yield (
            f"In {caller}, replace each OWNER/REPO with the GitHub repository that holds Loopwright, and "
            "each REF with one of its commits. The workflow cannot run until then. "
            "Or delete that file and run `loopwright init --uses OWNER/REPO@REF`."
        )
    if level != "L1" and (root / WORKFLOWS / caller_name("L1")).exists():
        yield f"Delete {WORKFLOWS}{caller_name('L1')}: {caller_name(level)} does the triage too."


def _unfinished_config(level: str, config: Config) -> Iterator[str]:
    if level == "L1":
        return
    if not (queue := config.loop("issue-queue")) or queue.level < level:
        yield f"In {CONFIG_FILE}, set `issue-queue: {{level: {level}}}` under `loops`."
    if not config.verify:
        yield f"Fill in `setup` and `verify` in {CONFIG_FILE}. Without tests to run, no patch can be proven."


def _starting_here(level: str) -> list[str]:
    return [
        f"Describe a small bug in {TASKS_FOLDER}/TASK-1.md. Its first line is the title.",
        *([] if level == "L1" else ["Give it the model's key: export ANTHROPIC_API_KEY=..."]),
        "Start it: loopwright run",
    ]


def _switching_on(level: str) -> list[str]:
    if level == "L1":
        return ["Run the workflow from the Actions tab, and read STATE.md on the branch loopwright/state."]
    return [
        "Add the model's key as a secret: gh secret set ANTHROPIC_API_KEY",
        'In Settings > Actions > General, check "Allow GitHub Actions to create and approve pull requests".',
        'Label an issue agent:queued, or have one drafted: loopwright issue "a rough idea"',
    ]
