"""The jobs of a project's workflows, each as one run on Linux."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, starmap
from typing import Any

from loopwright.ecosystems.commands import UNKNOWN, Command, commands_in, quoted
from loopwright.ecosystems.project import Project, table, texts
from loopwright.errors import LoopError
from loopwright.models.yaml_text import parse_yaml
from loopwright.policy.schedule.callers import WORKFLOWS
from loopwright.scaffold.ci.containers import Container, of_action, of_service
from loopwright.scaffold.ci.expressions import Contexts, as_text, filled, holds
from loopwright.scaffold.ci.matrix import OTHER_SYSTEMS, combinations, version_in

IsInstalled = Callable[[str, str], bool]
"""Whether the machine has this version of this toolchain."""

_MOST_RUNS = 100
_EVENTS = {"push", "pull_request", "merge_group", "workflow_call"}
_OTHER_SERVICES = r"\.travis\.yml|\.gitlab-ci\.yml|\.circleci/config\.yml|azure-pipelines\.yml|Jenkinsfile"
_MACHINE = {"runner": {"os": "Linux", "temp": "/tmp"}, "github": {"workspace": "$PWD"}}
_VERSION_INPUTS = {
    "python-version": "python",
    "node-version": "node",
    "go-version": "go",
    "java-version": "java",
    "toolchain": "rust",
}
_USUAL = re.compile(r"(?i)test|unit|\bci\b")
_SPECIAL = re.compile(
    r"(?i)miri|nightly|bench|fuzz|sanit|[aut]san|valgrind|cov|release|publish|deploy|msrv|minim|lowest|wasm"
    r"|cross|e2e|integration|browser|\bdocs?\b|codeql|sonar|downstream"
)


@dataclass
class ProjectJob:
    name: str
    source: str
    commands: list[Command] = field(default_factory=list)
    containers: list[Container] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)


@dataclass
class ProjectCi:
    jobs: list[ProjectJob] = field(default_factory=list)
    """Those that check a change, the likeliest to be its main tests first."""
    errors: list[str] = field(default_factory=list)
    elsewhere: list[str] = field(default_factory=list)
    """The settings of other CI services, and the workflows of other repositories. Neither is read."""


def read_ci(project: Project, is_installed: IsInstalled) -> ProjectCi:
    ci = ProjectCi(elsewhere=project.matching(_OTHER_SERVICES))
    for path in project.matching(rf"{re.escape(WORKFLOWS)}(?!loopwright)[^/]+\.ya?ml"):
        try:
            workflow = _read(project, path)
            ci.jobs += _jobs(project, path, workflow, is_installed)
            ci.elsewhere += _called_elsewhere(workflow)
        except LoopError as error:
            ci.errors.append(f"{path} could not be read. {error.cause}")
    ci.jobs.sort(key=_rank)
    return ci


def _called_elsewhere(workflow: Mapping[str, Any]) -> list[str]:
    """The workflows of other repositories that check a change."""
    called = (as_text(table(job).get("uses")) for job in table(workflow, "jobs").values())
    return [each for each in called if each and not each.startswith("./") and _checks_changes(workflow)]


def _checks_changes(workflow: Mapping[str, Any]) -> bool:
    events = workflow.get("on")
    return not _EVENTS.isdisjoint([*table(events), *texts(events)])


def _rank(job: ProjectJob) -> tuple[bool, bool]:
    return bool(_SPECIAL.search(f"{job.source.removeprefix(WORKFLOWS)} {job.name}")), not _USUAL.search(
        job.name
    )


def _read(project: Project, path: str) -> dict[str, Any]:
    return table(parse_yaml((project.root / path).read_bytes(), path).data) if project.has(path) else {}


def _jobs(
    project: Project, path: str, workflow: Mapping[str, Any], is_installed: IsInstalled
) -> Iterator[ProjectJob]:
    if not _checks_changes(workflow):
        return
    for name in table(workflow, "jobs"):
        runs = _runs(project, path, workflow, name)
        if first := next(runs, None):
            # CI vouches for each version of a matrix, so one that needs no download is the best.
            alike = (run for run in chain([first], runs) if run.versions.keys() == first.versions.keys())
            yield next((run for run in alike if all(starmap(is_installed, run.versions.items()))), first)


def _runs(project: Project, path: str, workflow: Mapping[str, Any], name: str) -> Iterator[ProjectJob]:
    settings, inputs = (
        table(workflow, "jobs", name),
        _defaults(table(workflow, "on", "workflow_call", "inputs")),
    )
    for matrix in combinations(table(settings, "strategy").get("matrix"))[:_MOST_RUNS]:
        contexts = {**_MACHINE, "matrix": matrix, "inputs": inputs}
        system = " ".join(filled(each, contexts) for each in texts(settings.get("runs-on")))
        if _counts(settings, contexts) and not OTHER_SYSTEMS.search(system):
            yield _job(project, ProjectJob(name, path), workflow, settings, contexts)


def _defaults(inputs: Mapping[str, Any]) -> dict[str, str]:
    return {name: as_text(table(each).get("default", UNKNOWN)) for name, each in inputs.items()}


def _counts(settings: Mapping[str, Any], contexts: Contexts) -> bool:
    """Whether a job or a step may run, and its failure matters."""
    return holds(settings.get("if", True), contexts) is not False and not holds(
        settings.get("continue-on-error", False), contexts
    )


def _job(
    project: Project,
    job: ProjectJob,
    workflow: Mapping[str, Any],
    settings: Mapping[str, Any],
    contexts: Contexts,
) -> ProjectJob:
    env = _with_env(_with_env({}, workflow, contexts), settings, contexts)
    for name, service in table(settings, "services").items():
        fill = partial(filled, contexts={**contexts, "env": env})
        job.containers += of_service(name, table(service), job.source, fill)
    ports = {each.name: {"ports": each.ports} for each in job.containers}
    contexts = {**contexts, "job": {"services": ports}}
    defaults = table(workflow, "defaults", "run") | table(settings, "defaults", "run")
    caller = Command((), job.source, f"{job.source} {job.name}", env=env)
    _add_steps(project, job, settings.get("steps"), _inside(caller, defaults, contexts), contexts)
    return job


def _with_env(env: Mapping[str, str], settings: Mapping[str, Any], contexts: Contexts) -> dict[str, str]:
    known = {**contexts, "env": env}
    return {**env, **{name: filled(value, known) for name, value in table(settings, "env").items()}}


def _inside(caller: Command, settings: Mapping[str, Any], contexts: Contexts) -> Command:
    folder = filled(settings.get("working-directory"), contexts)
    return replace(caller, cwd=Command((), "").path(quoted(folder))) if folder else caller


def _add_steps(project: Project, job: ProjectJob, steps: object, outer: Command, contexts: Contexts) -> None:
    for step in map(table, steps if isinstance(steps, list) else []):
        env = _with_env(outer.env, step, contexts)
        known = {**contexts, "env": env}
        if not _counts(step, known):
            continue
        caller = _inside(replace(outer, env=env), step, known)
        given = {name: filled(value, known) for name, value in table(step, "with").items()}
        uses = as_text(step.get("uses"))
        if re.match(r"(?:ba)?sh\b|$", as_text(step.get("shell"))):
            job.commands += commands_in(filled(step.get("run"), known), caller)
        if uses.startswith("actions-rs/cargo@"):
            job.commands += commands_in(f"cargo {given.get('command', '')} {given.get('args', '')}", caller)
        job.containers += of_action(uses, given, job.source)
        job.versions |= _versions(uses, given)
        # One level of the repository's own actions, which often hold the set-up.
        if uses.startswith("./") and outer.source == job.source:
            for path in project.matching(rf"{re.escape(uses[2:].rstrip('/'))}/action\.ya?ml"):
                action = _read(project, path)
                inner = {**known, "inputs": _defaults(table(action, "inputs")) | given}
                _add_steps(
                    project, job, table(action, "runs").get("steps"), replace(caller, source=path), inner
                )


def _versions(uses: str, given: Mapping[str, str]) -> dict[str, str]:
    """The plain versions that a step sets up. `stable` and the like pin nothing."""
    named = {tool: given[name] for name, tool in _VERSION_INPUTS.items() if name in given}
    if "rust-toolchain@" in uses:
        named.setdefault("rust", uses.partition("@")[2])
    # Of several lines, the last is the one on PATH.
    numbers = {tool: version_in("".join(text.split()[-1:])) for tool, text in named.items()}
    # For the others, `3.x` or `1` is no particular release.
    exact = {tool: each for tool, each in numbers.items() if len(each) > (tool not in ("node", "java"))}
    return {tool: ".".join(map(str, each)) for tool, each in exact.items()}
