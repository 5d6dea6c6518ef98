"""The loop's replies to comments, as actions on the forge."""

from loopwright.models.forge_actions import ForgeAction, PostComment, ReplyInThread
from loopwright.models.tasks import Remark
from loopwright.render.pages import page
from loopwright.tasks.requests import key_of


def reply_to(remark: Remark, kind: str, **values: object) -> list[ForgeAction]:
    """Reply where the comment stands. `kind` chooses the words in the template."""
    markdown = page("reply", kind=kind, remark=remark, **values)
    # One comment can get an answer, and later the outcome of the round that it started.
    subject = f"{kind.replace('-', '_')}_{key_of([remark])}"
    if remark.thread:
        return [ReplyInThread(remark.thread, subject, markdown)]
    return [PostComment(remark.number, subject, markdown)] if remark.number else []
