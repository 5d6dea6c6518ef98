"""A loop of a user's own that has `until`. Its one task goes from step to step without being asked again."""

from loopwright.loops.common.wording import digest
from loopwright.loops.spec import LoopContext, LoopResult
from loopwright.models.goals import Goal
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Task
from loopwright.tasks.phase import Phase, phase_of


def pursue(context: LoopContext, task_id: str, prompt: str, goal: Goal) -> LoopResult:
    """Start the goal, start it again when it is reworded, and look again when the branch has changed."""
    may_change, record = context.settings.level >= "L2", context.state.tasks.get(task_id)
    wording = digest(prompt, may_change, goal.model_dump_json())
    task = Task(
        id=task_id,
        loop=context.name,
        title=context.name,
        body=prompt,
        kind="change" if may_change else "measure",
        goal=goal,
        is_prompt_alone=True,
        approved_by="loop.yaml",
        approval=f"{wording} {context.now.isoformat()}",
    )
    if not record or not record.task.approval.startswith(wording):
        # A task that only measures could not follow the pull request to its end.
        if may_change or not (record and record.open_pull):
            return LoopResult(tasks=[task])
    elif phase_of(record) is Phase.DONE and _has_branch_changed(context, record):
        return LoopResult(tasks=[task.replace(kind="measure")])
    return LoopResult(still_wanted=[task_id])


def _has_branch_changed(context: LoopContext, record: TaskRecord) -> bool:
    trend = record.progress.trend if record.progress else []
    return not trend or trend[-1].files != context.mirror.files_digest(context.head)
