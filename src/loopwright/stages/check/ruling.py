"""The checker's ruling on a patch, and afterwards on the maker's summary of it."""

from functools import lru_cache

from loopwright.agents.assignment import Ran
from loopwright.errors import Cancelled, PatchError
from loopwright.models.replies import Review, SummaryRuling
from loopwright.models.results import Checked, Made
from loopwright.stages.job import Job, Stopped
from loopwright.tasks import own_checks
from loopwright.tasks.consent import requests_to_settle
from loopwright.tasks.review import (
    approved_text,
    criteria_of,
    keep_supported,
    unjustified_changes,
    validate_review,
)
from loopwright.tasks.thread import remarks_as_read
from loopwright.workspace.checkout import Checkout


def review_patch(job: Job, checkout: Checkout, head: str, made: Made, checked: Checked) -> Checked:
    record, evidence, checks = job.record, checked.evidence, own_checks.by_id(checked.checks)
    assert evidence
    criteria = criteria_of(record, made.design).by_checker
    requests = requests_to_settle(record, remarks_as_read(record))

    def citable(ran: Ran) -> dict[str, str]:
        passing = {key: check.command for key, check in checks.items() if check.passes}
        return passing | {key: run.command for key, run in ran.items()}

    def validator(review: Review, ran: Ran) -> str | None:
        is_suspect = evidence.verdict == "suspect"
        loose = (
            unjustified_changes(review, evidence.test_changes, approved_text(record)) if is_suspect else []
        )
        return own_checks.objection_to(review, checked.checks) or validate_review(
            review, citable(ran), criteria, loose, has_requests=bool(requests)
        )

    shown = {
        "design": made.design,
        "patch": _patch_text(checkout, head),
        "evidence": evidence,
        "criteria": criteria,
        "requests": [request.text for request in requests],
        "checks": checked.checks,
        "memories": job.memories_about(
            " ".join(checkout.git.fields("diff-tree", "-r", "-z", "--name-only", checkout.base, head))
        ),
        "doubts": record.open_pull.account.look_at if record.open_pull else [],
    }
    checkout.switch(head)
    review = job.run_agent(
        "checker",
        Review,
        checkout,
        _money_left(job, made),
        shown,
        validator,
        patched=head,
        message=("task", "own-checks", "memories"),
    )
    review = keep_supported(review, citable(job.ran), criteria)
    checked = checked.replace(
        review=review,
        is_ruled_by_command=not job.has_model("checker"),
        checks=own_checks.with_withdrawals(checked.checks, review),
        differences=own_checks.differences(review, job.ran),
    )
    job.say(f"the checker {'approves' if checked.is_approved else 'refuses'}")
    return checked


def rule_on_summary(
    job: Job, checkout: Checkout, head: str, made: Made, checked: Checked
) -> SummaryRuling | None:
    """A conversation of its own, so that the maker's claims cannot sway the verdict."""
    if not (job.has_model("checker") and checked.review and checked.is_approved and made.summary):
        return None

    def validator(ruling: SummaryRuling, _: Ran) -> str | None:
        return None if ruling.is_true or ruling.correction.strip() else "Put a true summary in `correction`."

    shown = {
        "patch": _patch_text(checkout, head),
        "summary": made.summary,
        "findings": "\n".join([checked.review.reasons, *checked.review.look_at]),
    }
    try:
        checkout.switch(head)
        return job.run_agent(
            "checker",
            SummaryRuling,
            checkout,
            _money_left(job, made),
            shown,
            validator,
            "summary",
            message=["summary-task"],
        )
    except (Stopped, Cancelled, PatchError):
        # The review is paid for, and stands without this ruling.
        return None


def _money_left(job: Job, made: Made) -> float:
    return job.claim.usd - made.usd - job.spent


@lru_cache(maxsize=1)
def _patch_text(checkout: Checkout, head: str) -> str:
    return checkout.git.run("diff-tree", "-r", "-p", "-M", checkout.base, head).decode(errors="replace")
