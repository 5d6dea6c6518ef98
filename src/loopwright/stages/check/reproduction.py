"""See a bug report's test fail, in a checkout where no agent has been."""

from loopwright.errors import PatchError
from loopwright.models.results import Checked, Made
from loopwright.proof.failing_test import see_it_fail
from loopwright.stages.job import Job
from loopwright.tasks.outcome import minutes_of


def confirm_failure(job: Job, made: Made, patch: bytes) -> Checked:
    checked = Checked(claim=job.claim.id, base=job.claim.base, patch_sha256=made.patch_sha256)
    minutes = job.claim.minutes - minutes_of(made.seconds)
    with job.recording_stop(), job.workspace(minutes) as (checkout, baseline):
        try:
            seen = see_it_fail(checkout, job.rules.config, baseline, patch)
        except PatchError as error:
            seen = str(error)
        return checked.replace(no_failure=seen) if isinstance(seen, str) else checked.replace(failure=seen)
    return checked
