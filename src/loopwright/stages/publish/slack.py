"""Tell Slack, once, that it has become a person's turn."""

import html

from loopwright.models.tasks import Task
from loopwright.render.task_status import TaskStatus
from loopwright.stages.context import Context
from loopwright.text.console import printable

WEBHOOK = "LOOPWRIGHT_SLACK_WEBHOOK"


def notify(context: Context, task: Task, status: TaskStatus) -> None:
    """Post the status to Slack. It is already recorded and on the forge, so a failure loses nothing."""
    about = f"{context.forge.name} {task.name}, {task.title[:150]}"
    words = f"{about}. {status.heading}: {status.text[:300]}\n{status.url or ''}"
    post(context, task.name, words)


def post(context: Context, name: str, words: str) -> None:
    if not (webhook := context.environ.get(WEBHOOK, "").strip()):
        return
    import requests

    message = {"text": html.escape(printable(words).strip(), quote=False), "mrkdwn": False}
    try:
        requests.post(webhook, json=message, timeout=10, allow_redirects=False).raise_for_status()
    except requests.RequestException as error:
        # The error's own text holds the address, which is the secret.
        why = error.response.status_code if error.response is not None else type(error).__name__
        context.say(f"{name}: Slack was not told ({why}). Check the webhook's address.")
