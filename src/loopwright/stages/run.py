"""All four stages in one process, tick after tick, until nothing is left that can start."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import count

from loopwright.agents.engines import require_engines
from loopwright.errors import LoopError
from loopwright.models.config import Config
from loopwright.models.tasks import Task
from loopwright.stages.check import check
from loopwright.stages.context import Context, RunReport, RunRequest
from loopwright.stages.job import EngineTrouble
from loopwright.stages.make import make
from loopwright.stages.plan import plan
from loopwright.stages.settle import settle
from loopwright.workspace.sandbox import require_sandbox


def run(context_of_tick: Callable[[int], Context], request: RunRequest) -> RunReport:
    events: list[str] = []
    errors: list[LoopError] = []
    for tick in count():
        report = _tick(context_of_tick(tick + 1), replace(request, chain=tick))
        events += report.events
        errors += report.errors
        if not report.more:
            break
    return replace(report, events=events, errors=errors)


def _tick(context: Context, request: RunRequest) -> RunReport:
    def require_means(config: Config, tasks: list[Task]) -> None:
        for task in tasks:
            require_engines(config.for_task(task), context.environ, task.roles)
        if config.sandbox != "none":
            require_sandbox(context.environ)

    planned = plan(context, request, require_means)
    if not planned.tasks:
        return planned
    troubles: list[LoopError] = []

    tasks = [planned.state.tasks[task_id].task for task_id in planned.tasks]

    def leg(task: Task) -> None:
        try:
            make(context, task.id)
            check(context, task.id)
        except LoopError as error:
            troubles.append(error)
            if isinstance(error, EngineTrouble):
                context.stop.set()
        finally:
            context.progress.finished(task)

    with context.progress.working_on(tasks), ThreadPoolExecutor(len(tasks)) as pool:
        legs = [pool.submit(leg, task) for task in tasks]
        # Only this thread runs signal handlers, and a signal that reaches another one does not wake it.
        while wait(legs, timeout=0.1).not_done:
            pass
    # Being stopped by trouble is no cancellation: what is finished is still published.
    by_trouble = any(isinstance(error, EngineTrouble) for error in troubles)
    settled = settle(context, request, cancelled=context.stop.is_set() and not by_trouble)
    for finished in legs:
        finished.result()
    errors = planned.errors + (settled.errors or troubles[:1])
    more = settled.more and not context.stop.is_set() and not troubles
    return replace(settled, events=planned.events + settled.events, errors=errors, more=more)
