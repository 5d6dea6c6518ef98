"""Have a model draft an issue from a rough idea."""

from pathlib import Path

from loopwright.models.issue_drafts import IssueDraft
from loopwright.render.issue_text import issue_text
from loopwright.stages.context import Context
from loopwright.stages.submit import ad_hoc_task, ask


def draft_issue(context: Context, idea: str, path: Path) -> None:
    """Write the draft to `path`. If the model gives none, the job says why."""
    task, secrets = ad_hoc_task("issue", "Draft an issue"), context.secrets(context.rules().config)
    path.parent.mkdir(parents=True, exist_ok=True)

    def save(draft: IssueDraft) -> None:
        path.write_text(secrets.redact(issue_text(draft)), encoding="utf-8")

    shown = {"task": task.replace(title="The maintainer's idea:", body=idea)}
    ask(context, task, IssueDraft, save, shown, instructions="drafter")
