"""What the proof and the checker found in a person's pull request."""

from collections.abc import Sequence

from loopwright.models.results import Checked
from loopwright.models.tasks import Task
from loopwright.render.evidence_lines import at_a_glance
from loopwright.render.pages import page

SUBJECT = "review"


def review_comment(
    task: Task, checked: Checked | None, files: Sequence[str], reason: str, usd: float, run_url: str | None
) -> str:
    """`reason` says why the work ended early, if it did."""
    assert task.request
    return page(
        "review",
        task=task,
        commit=task.request.commit,
        checked=checked,
        headline=_headline(checked) if checked else "",
        at_a_glance=at_a_glance(checked, files) if checked and checked.evidence else (),
        reason=reason,
        usd=usd,
        run_url=run_url,
    )


def _headline(checked: Checked) -> str:
    if checked.evidence and checked.evidence.verdict == "failed":
        return "it breaks verification."
    if checked.evidence and checked.evidence.lacks_dependencies:
        return "its dependencies need a person."
    if not checked.review:
        return "only the tests were run."
    return "no defect was found." if checked.is_approved else "the checker found a problem."
