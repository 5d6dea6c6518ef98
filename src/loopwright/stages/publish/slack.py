"""Tell Slack, once, that it has become a person's turn."""

import html

from loopwright.models.state import TaskRecord
from loopwright.stages.context import Context
from loopwright.text.console import printable

WEBHOOK = "LOOPWRIGHT_SLACK_WEBHOOK"


def turn_of(record: TaskRecord) -> str | None:
    """Names a person's turn. A pull request that was only brought up to date keeps its name."""
    return f"{record.status} {record.round}" if record.status in ("review", "blocked") else None


def notify(context: Context, record: TaskRecord) -> None:
    """Called once the turn is on record and on the forge, so a failure here loses nothing."""
    if not (webhook := context.environ.get(WEBHOOK, "").strip()):
        return
    import requests

    task, pull = record.task, record.open_pull
    if record.status == "review" and pull:
        what = f"is ready for your review.\n{pull.url}"
    else:
        what = f"is blocked. {record.note[:300]}\n{task.url or ''}"
    words = f"{context.forge.name} {task.name}, {task.title[:150]}, {what}"
    message = {"text": html.escape(printable(words).strip(), quote=False), "mrkdwn": False}
    try:
        requests.post(webhook, json=message, timeout=10, allow_redirects=False).raise_for_status()
    except requests.RequestException as error:
        # The error's own text holds the address, which is the secret.
        why = error.response.status_code if error.response is not None else type(error).__name__
        context.say(f"{task.name}: Slack was not told ({why}). Check the webhook's address.")
