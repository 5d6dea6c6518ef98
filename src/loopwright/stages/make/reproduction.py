"""Try a bug report. Nobody has approved its text, so it gets the sandbox and nothing more."""

import re
from collections.abc import Sequence

from loopwright.agents.assignment import Ran
from loopwright.agents.tools.commands import BackgroundTool
from loopwright.agents.tools.files import EditTool, WriteTool
from loopwright.errors import LoopError, PatchError
from loopwright.models.config import Config
from loopwright.models.replies import ReproductionReply
from loopwright.models.reproductions import BUG_REPRODUCER, Reproduction
from loopwright.models.results import Made
from loopwright.proof.failing_test import objection_to, see_it_fail
from loopwright.proof.verification import StepRun
from loopwright.stages.job import Job, Stopped
from loopwright.text.console import cut
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.sandbox import require_sandbox

_MOST_COMMANDS = 8
_MOST_MINUTES = 45


def reproduce(job: Job, made: Made) -> Made:
    _require_safe(job.rules.config)
    require_sandbox(job.context.environ)
    with job.workspace(min(job.claim.minutes / 2, _MOST_MINUTES)) as (checkout, baseline):
        # A limit ends the task. Otherwise a report could have itself tried again, and then pause the loop.
        try:
            return _tried(job, made, checkout, baseline)
        except Stopped as stopped:
            if stopped.stop.outcome in ("trouble", "cancelled"):
                raise
            why = stopped.stop.reason
        except PatchError as error:
            why = str(error)
    return made.replace(reproduction=Reproduction(result="unfinished", text=cut(why, 1500), commit=made.base))


def _require_safe(config: Config) -> None:
    remove = f"or remove `{BUG_REPRODUCER}` from loop.yaml."
    if config.sandbox == "none":
        raise LoopError(
            "No bug report is tried under `sandbox: none`: its author could reach the job's keys.",
            f"Switch the sandbox on, {remove}",
        )
    if not config.agents.reporter.uses_a_model:
        raise LoopError(
            "Trying a bug report needs a model, and loop.yaml gives no role one.",
            f"Give the loop a `reporter` with a model under its own `agents`, {remove}",
        )
    if not config.verify:
        raise LoopError(
            "No test can be seen to fail, because loop.yaml has no `verify` command.",
            f"Add the one that runs the tests, {remove}",
        )


def _tried(job: Job, made: Made, checkout: Checkout, baseline: Sequence[StepRun]) -> Made:
    config, mirror = job.rules.config, job.context.forge.mirror

    def written() -> bytes:
        return checkout.git.diff(made.base, checkout.snapshot())

    def objection(patch: bytes) -> str | None:
        return objection_to(mirror, config, job.rules.gate, job.secrets, made.base, patch)

    def validator(reply: ReproductionReply, ran: Ran) -> str | None:
        """A courtesy to the model. The check job runs the test again, where the model has never been."""
        if reply.result == "question":
            return "Ask only one question." if len(re.findall(r"\?(?!\S)", reply.text)) > 1 else None
        if reply.result == "not-reproduced":
            return None if ran else "You have run nothing. Try the report first."
        if refusal := objection(patch := written()):
            return refusal
        try:
            seen = see_it_fail(checkout, config, baseline, patch)
        finally:
            # Nothing that verification writes may enter the patch.
            checkout.switch(checkout.git.apply(made.base, patch))
        return seen if isinstance(seen, str) else None

    reply = job.run_agent(
        "reporter",
        ReproductionReply,
        checkout,
        job.claim.usd,
        validator=validator,
        instructions="reproducer",
        more_tools=(EditTool, WriteTool, BackgroundTool),
    )
    commands = [cut(job.secrets.redact(each.command), 400) for each in job.ran.values()][-_MOST_COMMANDS:]
    found = Reproduction(result=reply.result, text=reply.text, commit=made.base, commands=commands)
    if reply.result == "not-reproduced" and not commands:
        found = found.replace(result="unfinished", text="The model ran nothing.")
    if reply.result == "reproduced":
        if refusal := objection(patch := written()):
            raise PatchError(f"The model's test is refused. {refusal}")
        made = made.replace(patch_sha256=job.artifacts.save_patch(patch))
    return made.replace(reproduction=found)
