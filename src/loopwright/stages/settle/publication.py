"""Turn an accepted patch into the commit and the words to publish."""

import re

from loopwright.models.evidence import Evidence
from loopwright.models.pulls import Publication, ReviewSummary
from loopwright.models.reasons import MergeCode
from loopwright.models.replies import Design, Review
from loopwright.models.state import Claim, TaskRecord
from loopwright.models.tasks import Task
from loopwright.proof.file_kinds import is_prose, is_test_code
from loopwright.render.evidence_lines import at_a_glance
from loopwright.render.markdown import defused
from loopwright.render.pages import page
from loopwright.stages.context import Context, Rules
from loopwright.tasks import auto_merge, breaker, consent, own_checks, thread
from loopwright.tasks.outcome import AttemptResults, charge
from loopwright.tasks.requirements import requirements_in
from loopwright.tasks.review import criteria_of
from loopwright.workspace.changes import changes_between

_SKIPS_CI = re.compile(r"(?i)\[(?=(skip (ci|actions)|(ci|actions) skip|no ci)\])")


def publication_for(
    context: Context,
    rules: Rules,
    record: TaskRecord,
    claim: Claim,
    results: AttemptResults,
    tree: str,
    has_checker: bool,
) -> Publication:
    made, checked = results.made, results.checked
    assert made and checked and checked.evidence
    task, config, mirror, now = record.task, rules.config, context.forge.mirror, context.clock()
    review = checked.review if has_checker else None
    files = [name for change in changes_between(mirror, claim.base, tree) for name in change.names]
    attempt, sandboxed = breaker.attempts_used(record.attempts) + 1, config.sandbox != "none"
    cautions = auto_merge.cautions(checked, files, attempt, config.attempts, sandboxed)
    cautions += [each for each in auto_merge.lasting_cautions(record) if each not in cautions]
    if made.limit:
        cautions.append(MergeCode.UNFINISHED.reason())
    if task.reading and task.reading.is_doubtful:
        cautions.append(MergeCode.DOUBTFUL_MARKUP.reason())
    account = _review_summary(record, made.design, checked.evidence, review).replace(
        withdrawn=[check for check in checked.checks if check.withdrawn],
        files=files,
        cautions=cautions,
        caution_codes=[caution.code for caution in cautions],
    )
    title = _SKIPS_CI.sub("[ ", defused(" ".join(task.title.split())))[:200]
    is_refresh = bool(claim.onto) and not made.shifts and not record.patch_kept
    subject = (
        "Bring the branch up to date" if is_refresh else f"Revise: {title}" if record.open_pull else title
    )
    message = f"{subject}\n\n{task.trailers}"
    # A later round only ever adds to the branch, so nobody's commit can be overwritten.
    parents = [claim.onto] if claim.onto else []
    parents += [] if claim.onto and mirror.is_ancestor(claim.base, claim.onto) else [claim.base]
    commit = mirror.commit(tree, parents, message, now)
    body = page(
        "pull",
        record=record,
        summary=made.summary,
        limit=made.limit,
        evidence=checked.evidence,
        checked=checked,
        at_a_glance=at_a_glance(
            checked, sorted(files, key=lambda path: is_test_code(path) or is_prose(path))
        ),
        review=review,
        account=account,
        sandboxed=sandboxed,
        attempt=attempt,
        attempts=config.attempts,
        usd=record.usd + charge(claim, results).usd,
        run_url=claim.lease.run.url,
        reproduce=f"`loopwright prove --base {claim.base[:12]} --head {commit[:12]}`",
    )
    return Publication(
        base=claim.base,
        onto=claim.onto,
        parents=parents,
        commit=commit,
        at=now,
        message=message,
        title=title,
        body=body,
        account=account,
        is_refresh=is_refresh,
    )


def _review_summary(
    record: TaskRecord, design: Design | None, evidence: Evidence, review: Review | None
) -> ReviewSummary:
    criteria, read = criteria_of(record, design), thread.remarks_as_read(record)
    met = {ruling.criterion for ruling in (review.rulings if review else ()) if ruling.met}
    numbered = list(enumerate(criteria.by_checker, 1))
    return ReviewSummary(
        verdict=evidence.verdict,
        approved=bool(review and review.approve),
        confirmed=[*criteria.by_command, *(criterion for number, criterion in numbered if number in met)],
        unjudged=[criterion for number, criterion in numbered if number not in met],
        look_at=own_checks.lasting_doubts(record, review),
        draft_reason=_draft_reason(record.task, evidence),
        human_checks=requirements_in(record.task.body).human_checks,
        left_out=thread.left_out(record, read),
        settled=consent.settled_after(record, consent.requests_to_settle(record, read), review),
    )


def _draft_reason(task: Task, evidence: Evidence) -> str:
    if evidence.disarms_tests:
        return "With this change, tests can no longer fail or report."
    if not task.is_for_red_ci or evidence.verdict == "proven":
        return ""
    if evidence.verdict == "suspect":
        return "This answers a CI failure by changing the tests."
    if evidence.red_on_both_sides:
        return "Verification still fails, so nothing shows that this fixes the CI failure."
    return "The CI failure was not reproduced, so nothing shows that this fixes it."
