"""Make a task's patch. However the work ends, what is paid for is handed on."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress

from loopwright.agents.tools.files import lines_in, numbered
from loopwright.agents.tools.packages import InstallTool
from loopwright.errors import PatchError
from loopwright.models.reasons import AttemptCode
from loopwright.models.replies import Design, Summary
from loopwright.models.results import Made, Stop
from loopwright.proof.baseline import failures_for
from loopwright.proof.measuring import GoalRun
from loopwright.proof.verification import StepRun
from loopwright.stages.conventions import pull_template, recent_subjects
from loopwright.stages.goal import measure_base, trend_point
from loopwright.stages.job import Job, Stopped
from loopwright.stages.make.starting_tree import StartingTree, starting_tree
from loopwright.stages.make.submission import Submission
from loopwright.stages.packages import approval_for, change_on_branch, require_installable
from loopwright.tasks import goals
from loopwright.tasks.review import approved_text, criteria_of
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.declarations import dependency_change
from loopwright.workspace.installer import Installer

_DESIGNER_SHARE = 0.4
"""The designer's share of the budget that remains after the checker's. The maker gets the rest."""
_MOST_PASSAGE_CHARACTERS = 24_000
_EARLIER_PATCH = "$TMPDIR/earlier.patch"
_MESSAGE = ("task", "handover", "memories")
_LIMITS = (
    AttemptCode.OUT_OF_MONEY,
    AttemptCode.OUT_OF_TURNS,
    AttemptCode.OUT_OF_TIME,
    AttemptCode.REPLY_TIMED_OUT,
    AttemptCode.COMMAND_TIMED_OUT,
    AttemptCode.CONTEXT_FULL,
    AttemptCode.CLAUDE_CODE_LIMIT,
)


def make_change(job: Job, made: Made) -> Made:
    record, claim, start = job.record, job.claim, starting_tree(job)
    is_paid_for = start.kept if record.patch_kept else start.patch and not start.conflicts
    if record.step == "reprove" and is_paid_for:
        job.say("proving what there is, without the maker")
        return made.replace(
            design=record.design,
            summary=record.summary,
            wording=record.wording,
            patch_sha256=job.artifacts.save_patch(start.patch),
        )
    if start.on_branch:
        require_installable(job, change_on_branch(job))
    with job.workspace(claim.minutes / 2) as (checkout, baseline):
        goal_run = measure_base(job, checkout, record.task.goal) if record.task.goal else None
        made = made.replace(measured=goal_run and trend_point(job, goal_run))
        if not made.measured or goals.needs_a_step(record, made.measured):
            with job.recording_stop():
                made = _with_the_agents_work(job, made, checkout, baseline, start, goal_run)
    return made


def _with_the_agents_work(
    job: Job,
    made: Made,
    checkout: Checkout,
    baseline: Sequence[StepRun],
    start: StartingTree,
    goal_run: GoalRun | None,
) -> Made:
    record, claim = job.record, job.claim
    tree = checkout.git.apply(claim.base, start.patch or start.test)
    installer = _installer(job, checkout, tree)
    checkout.switch(tree)
    if start.set_aside:
        checkout.write(_EARLIER_PATCH, start.set_aside)
    allowance, design = claim.usd - claim.checker_usd, record.design if record.step != "design" else None
    known = _known(job, start) | {
        "failing": failures_for(baseline, approved_text(record)),
        "goal_run": goal_run,
    }
    if job.has("designer") and (record.step == "design" or not (start.patch or design)):
        usd, shown = (
            allowance * _DESIGNER_SHARE,
            known | {"memories": job.memories_about(approved_text(record))},
        )
        design = job.run_agent("designer", Design, checkout, usd, shown, message=_MESSAGE, headroom=usd / 2)
        checkout.switch(tree)
    criteria = criteria_of(record, design).by_command
    submission = Submission(job, checkout, installer, start, baseline, criteria, goal_run)
    made = made.replace(design=design)
    # The designer's line numbers hold only for the tree that it read.
    known |= {"design": design, "passages": list(_passages(checkout, design)) if job.shifts else []}
    with job.recording_stop():
        return _with_the_makers_patch(job, made, checkout, submission, known, start)
    return made


def _installer(job: Job, checkout: Checkout, start: str) -> Installer:
    """With the dependencies of the starting tree installed. If they cannot be, submitting says why."""
    installer = Installer(checkout, job.rules.config, approval_for(job))
    with suppress(PatchError):
        installer.install(start)
    # A maker with the network runs the package manager itself.
    if job.rules.config.setup and not job.rules.config.agents.maker.network:
        locked = dependency_change(checkout.git, checkout.base, start).locked
        installer.resolved = locked | change_on_branch(job).locked
    return installer


def _known(job: Job, start: StartingTree) -> dict[str, object]:
    return {
        "attempts": [attempt for attempt in job.record.attempts if attempt.outcome != "accepted"],
        "blocked_by": job.record.blocked_by,
        "continuing": bool(start.on_branch) and not start.kept,
        "conflicts": start.conflicts,
        "published": start.published.decode(errors="replace"),
        "has_test": bool(start.test),
        "is_kept": bool(start.kept),
        "set_aside": _EARLIER_PATCH if start.set_aside else None,
        "passages": [],
    }


def _passages(checkout: Checkout, design: Design | None) -> Iterator[str]:
    room = _MOST_PASSAGE_CHARACTERS
    for passage in design.passages if design else ():
        with suppress(PatchError):
            text = numbered(
                lines_in(checkout.read(passage.path)), passage.first, passage.last, min(room, 8000)
            )
            if text and (room := room - len(text)) > 0:
                yield f"{passage.path}\n{text}"


def _with_the_makers_patch(
    job: Job,
    made: Made,
    checkout: Checkout,
    submission: Submission,
    known: dict[str, object],
    start: StartingTree,
) -> Made:
    claim, design = job.claim, made.design
    named = [
        approved_text(job.record),
        design.model_dump_json() if design else "",
        start.patch.decode(errors="replace"),
    ]
    mirror = job.context.forge.mirror
    shown = known | {
        "memories": job.memories_about("\n".join(named)),
        "subjects": recent_subjects(mirror, claim.base),
        "template": "" if job.record.task.theirs else pull_template(mirror, claim.rules),
    }
    usd = claim.usd - claim.checker_usd - job.spent
    try:
        reply = job.run_agent(
            "maker",
            Summary,
            checkout,
            usd,
            shown,
            lambda *_: submission.objection(),
            message=(*_MESSAGE, "conventions"),
            headroom=claim.checker_usd / 2,
            more_tools=[InstallTool] if job.rules.config.setup else [],
            installer=submission.installer,
        )
    except Stopped as stopped:
        # What is on disk is saved even after a cancellation, which would end the commands that read it.
        checkout.shell.stop = threading.Event()
        return _with_unfinished_work(job, made, submission, stopped.stop, start)
    patch = submission.patch()[0]
    job.say("a patch is ready")
    return made.replace(
        summary=reply.summary, wording=reply.wording, patch_sha256=job.artifacts.save_patch(patch)
    )


def _with_unfinished_work(
    job: Job, made: Made, submission: Submission, stop: Stop, start: StartingTree
) -> Made:
    """After a limit, what is on disk is checked like any patch. After another stop, it is only kept."""
    if stop.code is AttemptCode.GAVE_UP and (refusal := submission.installer.last_refusal):
        stop = stop.replace(reason=f"{refusal} {stop.reason}")
    job.stop = stop
    with suppress(PatchError):
        if (patch := submission.patch()[0]) != start.patch:
            made = made.replace(
                patch_sha256=job.artifacts.save_patch(patch), summary="The maker wrote no summary."
            )
            if stop.code in _LIMITS:
                job.say(f"{stop.reason} What it has written is checked.")
                job.stop, made = None, made.replace(limit=stop)
    return made
