"""The tools that a model works with. Their docstrings are the descriptions that the model reads."""

from loopwright.agents.tools.commands import BackgroundTool, BashTool, CompareTool
from loopwright.agents.tools.files import EditTool, ViewTool, WriteTool
from loopwright.agents.tools.session import Tool
from loopwright.models.agents import Role
from loopwright.models.base import StrictModel
from loopwright.models.replies import Prose


class GiveUp(StrictModel):
    """End your work without a result, and hand the task to a person. This is the right ending when the task
    cannot be done honestly, contradicts itself, or needs a decision that is not yours."""

    reason: Prose
    """What you found, and the one thing that a person must decide or provide."""


def tools_for(role: Role, has_patch: bool) -> dict[str, type[Tool]]:
    tools: list[type[Tool]] = [BashTool, ViewTool]
    if role == "maker":
        tools += [EditTool, WriteTool]
    if has_patch:
        tools.append(CompareTool)
    if role != "reporter":
        tools.append(BackgroundTool)
    return {tool.name: tool for tool in tools}
