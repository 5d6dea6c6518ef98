"""The make stage of a reading and of a review."""

from loopwright.agents.engines import given_up
from loopwright.models.reasons import AttemptCode
from loopwright.models.replies import Reading
from loopwright.models.results import MAX_PATCH_BYTES, Made, Stop
from loopwright.models.tasks import Request
from loopwright.stages.job import Job, Stopped
from loopwright.tasks.thread import fitted
from loopwright.workspace.sandbox import require_sandbox

_MOST_COMMENT_BYTES = 24_000


def read_comments(job: Job, made: Made) -> Made:
    """Find out what each comment asks for, and answer its questions."""
    request, mirror = _safe_request(job), job.context.forge.mirror
    about = job.stored.state.tasks.get(request.about or "", job.record)
    patch = b""
    if request.commit:
        base = about.pull.base if about.pull else job.claim.rules
        mirror.deepen(base)
        patch = mirror.diff(base, mirror.merged(base, request.commit)[0])

    def validator(reading: Reading, _: object) -> str | None:
        missing = set(range(1, len(request.remarks) + 1)) - {each.comment for each in reading.comments}
        return f"Comments {sorted(missing)} have no entry." if missing else None

    shown = {
        "about": about.task,
        "standing": "\n\n".join(filter(None, [about.note, about.summary])),
        "earlier": [f"{each.author}: {each.text}" for each in about.remarks[-3:] if not each.by_loop],
        "patch": patch.decode(errors="replace"),
        "comments": fitted(request.remarks, _MOST_COMMENT_BYTES),
    }
    with job.read_only_checkout() as checkout:
        reading = job.run_agent(
            "reporter", Reading, checkout, job.claim.usd, shown, validator, "reader", message=["reader-task"]
        )
    return made.replace(reading=reading)


def take_their_patch(job: Job, made: Made) -> Made:
    """What the pull request would add to its base, for the check stage to judge like any patch."""
    commit, base, mirror = _safe_request(job).commit, job.claim.base, job.context.forge.mirror
    assert commit
    mirror.deepen(commit)
    tree, conflicts = mirror.merged(base, commit)
    if conflicts or not (patch := mirror.diff(base, tree)):
        raise Stopped(Stop.because(AttemptCode.NOTHING_TO_REVIEW.reason()))
    if len(patch) > MAX_PATCH_BYTES:
        raise Stopped(
            Stop.because(AttemptCode.PATCH_TOO_LARGE.reason(size=len(patch), limit=MAX_PATCH_BYTES))
        )
    return made.replace(patch_sha256=job.artifacts.save_patch(patch))


def _safe_request(job: Job) -> Request:
    request, config = job.record.task.request, job.rules.config
    assert request
    if request.from_fork:
        keys = {"sandbox", *(f"agents.{role}.network" for role in job.record.task.roles)}
        if exposed := next((each for each in given_up(config) if each.setting in keys), None):
            raise Stopped(Stop.because(AttemptCode.UNSAFE_FORK.reason(key=exposed.setting)))
        require_sandbox(job.context.environ)
    return request
