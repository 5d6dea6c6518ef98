"""The workflows that call Loopwright: they run, keep its time, grant what it needs, and are pinned."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from loopwright.audit.findings import Found, Problem, Unchecked, some
from loopwright.audit.subject import Subject
from loopwright.errors import LoopError
from loopwright.loops.builtin.ci_sweeper import watched_branches
from loopwright.models.paths import WAKE_CALLER
from loopwright.models.yaml_text import parse_yaml
from loopwright.policy.schedule.cadence import describe_timing
from loopwright.policy.schedule.callers import LATE, WORKFLOWS, Caller, shortfalls
from loopwright.policy.schedule.wakes import as_pattern, ci_workflow_names


def _grants(write: str = "", read: str = "") -> dict[str, str]:
    return dict.fromkeys(read.split(), "read") | dict.fromkeys(write.split(), "write")


_PUBLISHING = _grants("actions contents issues pull-requests statuses", "checks")
NEEDS = {
    "loop.yml": _PUBLISHING | _grants("id-token"),
    "triage.yml": _grants("contents", "actions checks issues pull-requests statuses"),
    "gate.yml": _grants(read="actions contents pull-requests"),
    "plan": _PUBLISHING,
    "make": _grants(read="contents"),
    "check": _grants(read="contents"),
    "settle": _PUBLISHING,
    "settle-cancelled": _grants("contents"),
    "report": _grants(read="actions contents"),
}
"""The permissions that each reusable workflow, or command of the action, needs."""
_RUNS_AGENTS = ("make", "check")
_PLACEHOLDER = re.compile(r"OWNER/REPO(?![\w-])|@REF$|^REF$")
_PINNED = re.compile(r"\./.*|.*@(?:[0-9a-f]{40}|sha256:[0-9a-f]{64})")
_NO_CALLER = "No scheduled workflow calls Loopwright."
_INIT_L2 = f"Run `loopwright init --level L2`, which adds {WAKE_CALLER} and keeps your other files."
_INIT = "Run `loopwright init --uses OWNER/REPO@REF`."


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _steps(job: Mapping[str, Any]) -> list[dict[str, Any]]:
    steps = job.get("steps")
    return [table(step) for step in steps] if isinstance(steps, list) else []


@dataclass(frozen=True)
class WorkflowJob:
    path: str
    name: str
    role: str | None
    """A key of NEEDS, if it calls Loopwright."""
    permissions: object
    uses: list[str]
    given: dict[str, str]
    """The inputs and secrets of the call."""
    has_environment: bool


def _job(path: str, name: str, job: Mapping[str, Any], inherited: object) -> WorkflowJob:
    calls = [call for call in (job, *_steps(job)) if call.get("uses")]
    role, given = None, {}
    for call in calls:
        passed = {**table(call.get("with")), **table(call.get("secrets"))}
        reusable = re.search(r"/\.github/workflows/([\w.]+)(@|$)", str(call["uses"]))
        called = (
            reusable[1] if reusable else f"{passed.get('command')}{'-cancelled' * ('cancelled' in passed)}"
        )
        if called in NEEDS:
            role, given = called, {key: str(value) for key, value in passed.items() if value}
    uses = [str(call["uses"]) for call in calls]
    return WorkflowJob(path, name, role, job.get("permissions", inherited), uses, given, "environment" in job)


@cache
def _jobs_in(path: str, content: bytes) -> list[WorkflowJob]:
    workflow = table(parse_yaml(content, path).data)
    listed = table(workflow.get("jobs")).items()
    jobs = [_job(path, name, table(job), workflow.get("permissions")) for name, job in listed]
    return jobs if any(job.role for job in jobs) else []


def _caller(subject: Subject) -> Caller:
    if not subject.caller:
        raise Unchecked(_NO_CALLER)
    return subject.caller


def jobs_of(subject: Subject) -> list[WorkflowJob]:
    """The jobs of every workflow that calls Loopwright. `runs` reports one that cannot be read."""
    _caller(subject)
    jobs = []
    for path, content in subject.workflows.items():
        try:
            jobs += _jobs_in(path, content)
        except LoopError:
            continue
    return jobs


def _with_placeholders(jobs: list[WorkflowJob]) -> list[str]:
    named = ((job.path, text) for job in jobs for text in (*job.uses, *job.given.values()))
    return sorted({path for path, text in named if _PLACEHOLDER.search(text)})


def runs(subject: Subject) -> Found:
    for path, content in subject.workflows.items():
        try:
            _jobs_in(path, content)
        except LoopError as error:
            yield Problem(error.cause, error.fix)
    if subject.is_for_the_terminal:
        yield Problem("No workflow calls Loopwright, so loops run only at the terminal.", _INIT)
    elif not subject.caller:
        yield Problem(_NO_CALLER, f"Give the workflow a valid `schedule`. If there is none: {_INIT}")
    elif unfinished := _with_placeholders(jobs_of(subject)):
        yield Problem(
            f"{some(unfinished)} still has the placeholder OWNER/REPO@REF, and cannot run.",
            "Put in the repository that holds Loopwright, and one of its commits. "
            "To run loops only at the terminal, delete the file.",
        )


def keeps_time(subject: Subject) -> Found:
    caller, config = _caller(subject), subject.config
    for name, why in shortfalls(config, caller).items():
        if loop := config.loop(name):
            yield Problem(f"{name} asks to run {describe_timing(loop)}, but {why}.", "Change one of the two.")
    if caller.only_reports:
        yield Problem(
            f"{some(caller.paths)} only reports, and starts no task.",
            "Run `loopwright init --level L2` for the workflow that does.",
        )
    elif caller.longest_gap > LATE:
        yield from _wakes(subject)


def _wakes(subject: Subject) -> Found:
    """With a slow cron, the wake caller must hear of all the CI that the loops wait for."""
    path, late = f"{WORKFLOWS}{WAKE_CALLER}", "so the loop learns of that only at cron's next tick"
    if path not in subject.workflows:
        yield Problem(f"No workflow listens for reviews and the end of CI, {late}.", _INIT_L2)
        return
    trigger = table(
        table(table(parse_yaml(subject.workflows[path], path).data).get("on")).get("workflow_run")
    )
    others = {name: content for name, content in subject.files.items() if name.startswith(WORKFLOWS)}
    wanted = {
        "workflows": list(map(as_pattern, ci_workflow_names(others))),
        "branches": [as_pattern(subject.branch), *watched_branches(subject.config)],
    }
    for key, names in wanted.items():
        given = trigger.get(key, "**")
        listed = set(map(str, given)) if isinstance(given, list) else {str(given)}
        if listed.isdisjoint(("*", "**")) and (missing := [each for each in names if each not in listed]):
            yield Problem(
                f"{path} does not wake the loop for {some(missing)}, {late}.", f"Add that to its `{key}`."
            )


def _lacking(granted: Mapping[str, Any], needs: Mapping[str, str]) -> Iterator[str]:
    return (f"`{key}: {how}`" for key, how in needs.items() if granted.get(key) not in (how, "write"))


def _permits(job: WorkflowJob, needs: Mapping[str, str]) -> Found:
    place, granted = f"The job `{job.name}` in {job.path}", job.permissions
    exactly = f"Give it `permissions: {{{', '.join(f'{key}: {how}' for key, how in needs.items())}}}`."
    if granted is None:
        yield Problem(f"{place} leaves its permissions to the repository's default.", exactly)
    elif granted == "write-all":
        yield Problem(f"{place} may write everything.", exactly, "L2")
    else:
        held = dict.fromkeys(needs, "read") if granted == "read-all" else table(granted)
        if lacking := list(_lacking(held, needs)):
            yield Problem(f"{place} lacks {', '.join(lacking)}.", "Add that under its `permissions`.")
        # An agent's job may sign in to the model API by OIDC.
        fair = {**needs, **(_grants("id-token") if job.role in _RUNS_AGENTS else {})}
        if spare := [f"`{key}`" for key, how in held.items() if how == "write" != fair.get(key)]:
            why = "though it runs agents" if job.role in _RUNS_AGENTS else "which it has no use for"
            yield Problem(f"{place} may write {', '.join(spare)}, {why}.", exactly, "L2")


def permits(subject: Subject) -> Found:
    for job in jobs_of(subject):
        yield from _permits(job, NEEDS[job.role]) if job.role else ()


def is_pinned(subject: Subject) -> Found:
    jobs = jobs_of(subject)
    if _with_placeholders(jobs):
        raise Unchecked("The workflow still has its placeholder.")
    for path in dict.fromkeys(job.path for job in jobs):
        used = dict.fromkeys(uses for job in jobs if job.path == path for uses in job.uses)
        if loose := [uses for uses in used if not _PINNED.fullmatch(uses)]:
            yield Problem(
                f"{path} uses {some(loose)}, which can be moved.", "Name a commit, in full, after each `@`."
            )
    for job in jobs:
        repository, ref = (job.given.get(f"loopwright-{part}") for part in ("repository", "ref"))
        if (
            repository
            and ref
            and not re.fullmatch(f"(?i){re.escape(repository)}/.*@{re.escape(ref)}", job.uses[0])
        ):
            yield Problem(
                f"In {job.path}, `uses` names {job.uses[0]}, but its inputs name {repository}@{ref}.",
                "Make `loopwright-repository` and `loopwright-ref` agree with `uses`.",
            )
