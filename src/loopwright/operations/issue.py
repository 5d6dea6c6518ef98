"""Have a model draft an issue from a rough idea."""

from pathlib import Path

from loopwright.models.issue_drafts import IssueDraft
from loopwright.render.issue_text import issue_text
from loopwright.stages.context import Context
from loopwright.stages.submit import ad_hoc_job, ad_hoc_task


def draft_issue(context: Context, idea: str, path: Path) -> None:
    """A draft is in `path` before its cost is booked, which may fail. If there is none, the job says why."""
    task = ad_hoc_task("issue", "Draft an issue")
    path.parent.mkdir(parents=True, exist_ok=True)
    with ad_hoc_job(context, task) as job, job.read_only_checkout() as checkout:
        shown = {"task": task.replace(title="The maintainer's idea:", body=idea)}
        draft = job.run_agent("reporter", IssueDraft, checkout, job.claim.usd, shown, instructions="drafter")
        path.write_text(job.secrets.redact(issue_text(draft)), encoding="utf-8")
