"""The checker's own checks: written on the base, without the patch or the plan, and then run on the patch."""

from collections.abc import Sequence
from functools import cache

from loopwright.models.checks import OwnCheck
from loopwright.models.replies import CheckPlan, ProposedCheck
from loopwright.stages.job import Job, Stopped
from loopwright.tasks.own_checks import carried_over
from loopwright.text.console import cut, printable
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.process import Completed

_SHARE = 0.45
"""Of the money that the checker has."""
_SECONDS_EACH = 300
_LONGEST_OUTPUT = 1500
_COULD_NOT_RUN = (None, 126, 127)


def write_checks(
    job: Job, checkout: Checkout, usd: float, paths: Sequence[str]
) -> tuple[list[OwnCheck], str]:
    """The checks with their results on the base, and why the checker added none, if so.

    A goal's step does only a part of its task. So its checks guard what works today in `paths`, its files.
    """
    if not job.has_model("checker"):
        return [], ""
    is_a_step = bool(job.record.task.goal)
    on_base = cache(lambda command: _run(checkout, checkout.base, command))
    earlier = carried_over(job.record)

    def validator(plan: CheckPlan, _: object) -> str | None:
        if not plan.checks and not plan.nothing_to_run.strip():
            return "There are no checks. Write some, or say in `nothing_to_run` why none can be written."
        faults = [fault for each in plan.checks if (fault := _fault(each, on_base(each.command)))]
        return (
            "\n\n".join([*faults, "Correct these, and submit all of your checks again."]) if faults else None
        )

    try:
        plan = job.run_agent(
            "checker",
            CheckPlan,
            checkout,
            usd * _SHARE,
            {"checks": earlier, "step_files": paths if is_a_step else ()},
            validator,
            "checks",
            headroom=usd * _SHARE / 2,
        )
    except Stopped as stopped:
        if stopped.stop.outcome in ("trouble", "cancelled"):
            raise
        # The patch is paid for, so it is still reviewed.
        return earlier, stopped.stop.reason
    new = {
        each.command: OwnCheck(behaviour=each.behaviour, command=each.command, passes_on_base=done.ok)
        for each in plan.checks
        if (done := on_base(each.command)).ok or not (is_a_step or _fault(each, done))
    }
    checks = list((new | {each.command: each for each in earlier}).values())
    return checks, "" if new else plan.nothing_to_run.strip() or "None of its checks worked on the base."


def _fault(check: ProposedCheck, done: Completed) -> str | None:
    if done.ok == (check.today == "passes") and done.code not in _COULD_NOT_RUN:
        return None
    said = cut(printable(done.output).strip(), _LONGEST_OUTPUT)
    return (
        f"You expected that this {check.today} today, and it {done.ending}: {check.behaviour}\n{said}".strip()
    )


def run_checks(checkout: Checkout, tree: str, checks: Sequence[OwnCheck]) -> list[OwnCheck]:
    results = []
    for check in checks:
        done = _run(checkout, tree, check.command)
        output = (
            ""
            if done.ok
            else f"{cut(printable(done.output).strip(), _LONGEST_OUTPUT)}\n[{done.ending}]".strip()
        )
        results.append(check.replace(passes=done.ok, output=output))
    return results


def _run(checkout: Checkout, tree: str, command: str) -> Completed:
    """On a clean tree and with an empty $TMPDIR, so that a check is its text and nothing else."""
    checkout.switch(tree)
    return checkout.shell.run(f'export TMPDIR="$(mktemp -d)"\n{printable(command)}', _SECONDS_EACH)
