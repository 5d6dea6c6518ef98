"""Turn an accepted patch into the commit and the words to publish."""

from collections.abc import Iterator

from loopwright.models.evidence import Evidence
from loopwright.models.pulls import Publication, ReviewSummary, ThreadReply
from loopwright.models.reasons import MergeCode
from loopwright.models.replies import Design, Review
from loopwright.models.state import Claim, TaskRecord
from loopwright.models.tasks import Task
from loopwright.proof.file_kinds import is_prose, is_test_code
from loopwright.render.commit_message import commit_message
from loopwright.render.evidence_lines import at_a_glance
from loopwright.render.pages import page
from loopwright.stages.context import Context, Rules
from loopwright.stages.conventions import filled_template, title_for
from loopwright.tasks import auto_merge, breaker, consent, own_checks, thread
from loopwright.tasks.outcome import AttemptResults, charge
from loopwright.tasks.requirements import requirements_in
from loopwright.tasks.review import criteria_of
from loopwright.workspace.changes import changes_between
from loopwright.workspace.git import EMAIL, NAME
from loopwright.workspace.mirror import Mirror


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
    if record.clearance:
        cautions.append(MergeCode.GATE_CLEARED.reason(author=record.clearance.by))
    if made.limit:
        cautions.append(MergeCode.UNFINISHED.reason())
    if task.reading and task.reading.is_doubtful:
        cautions.append(MergeCode.DOUBTFUL_MARKUP.reason())
    account = _review_summary(record, made.design, checked.evidence, review)
    account = account.replace(
        left_out=list(dict.fromkeys([*account.left_out, *made.left_out, *checked.left_out])),
        withdrawn=[check for check in checked.checks if check.withdrawn],
        files=files,
        cautions=cautions,
        caution_codes=[caution.code for caution in cautions],
    )
    is_refresh = bool(claim.onto) and not made.shifts and not record.patch_kept
    ruling = checked.summary_ruling
    summary = ruling.correction if ruling and not ruling.is_true and ruling.correction else made.summary
    title = title_for(mirror, claim.base, record, made.wording, files)
    trailers = task.trailers + (f"Signed-off-by: {NAME} <{EMAIL}>\n" if config.pull_requests.sign_off else "")
    if is_refresh:
        message = commit_message("Bring the branch up to date", "Its base has moved.", trailers)
    else:
        revision = made.wording.revision.strip() or f"{title} (revised)"
        message = commit_message(revision if record.open_pull else title, summary, trailers)
    # A later round only ever adds to the branch, so nobody's commit can be overwritten.
    parents = [claim.onto] if claim.onto else []
    parents += [] if claim.onto and mirror.is_ancestor(claim.base, claim.onto) else [claim.base]
    commit = mirror.commit(tree, parents, message, now)
    body = page(
        "pull",
        record=record,
        summary=summary,
        template="" if task.theirs else filled_template(mirror, rules.commit, made.wording),
        cleared_by=record.clearance and record.clearance.by,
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
        replies=[] if is_refresh else list(_thread_replies(mirror, record, claim, commit, review)),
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
        human_checks=requirements_in(record.task.body, record.task.headings).human_checks,
        left_out=thread.left_out(record, read),
        settled=consent.settled_after(record, consent.requests_to_settle(record, read), review),
    )


def _thread_replies(
    mirror: Mirror, record: TaskRecord, claim: Claim, commit: str, review: Review | None
) -> Iterator[ThreadReply]:
    """What to say in each review thread that the round answers."""
    requests = consent.requests_to_settle(record, thread.remarks_as_read(record))
    met = consent.requests_met(requests, review)
    said = {each.comment: each.reply for each in review.replies} if review else {}
    for thread_id in dict.fromkeys(each.thread for each in requests if each.thread):
        own = {number: each for number, each in enumerate(requests, 1) if each.thread == thread_id}
        changed = (
            name for each in changes_between(mirror, claim.onto or claim.base, commit) for name in each.names
        )
        resolves = all(each in met for each in own.values())
        markdown = page(
            "thread-reply",
            replies=list(filter(None, map(said.get, own))),
            resolves=resolves,
            commit=commit,
            is_changed=own[min(own)].path in changed,
        )
        yield ThreadReply(thread=thread_id, markdown=markdown, resolves=resolves)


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
