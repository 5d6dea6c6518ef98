"""The one wording of an error that the loop is backing off from."""

from loopwright.models.state import Trouble
from loopwright.policy.levels import resume_command
from loopwright.policy.schedule.cadence import format_time


def trouble_text(trouble: Trouble) -> str:
    assert trouble.until
    held = trouble.loop if trouble.tasks[1:] else trouble.tasks[0]
    return (
        f"The same error has ended {trouble.runs} runs, so {held} waits until {format_time(trouble.until)}. "
        f"A changed configuration, a manual run or `{resume_command(trouble.loop)}` tries again at once."
    )
