"""Act on the `/loopwright` commands that start no round, wherever they were given."""

from collections.abc import Sequence
from functools import partial

from loopwright.errors import LoopError
from loopwright.loops.common.wording import as_data
from loopwright.loops.intake import with_actions
from loopwright.models.facts import IssueOrPull, PullRequest
from loopwright.models.forge_actions import ForgeAction, React
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import ISSUE_QUEUE, Remark, Request, Task
from loopwright.render.replies import reply_to
from loopwright.stages.context import Context, Rules
from loopwright.stages.transaction import Transaction
from loopwright.tasks import memory, requests
from loopwright.tasks.commands import LIFETIME, verb_of
from loopwright.tasks.phase import Phase, is_free, phase_of
from loopwright.tasks.queue import take_in
from loopwright.text.visible import visible, without_invisibles


def read_commands(context: Context, rules: Rules, transaction: Transaction) -> None:
    """Act on the commands on threads that no free task follows. Those need `issue-queue` at L2."""
    queue, state = rules.config.loop(ISSUE_QUEUE), transaction.state
    if not queue or queue.level < "L2" or not context.mode.keeps_results:
        return
    followed = {
        number: each
        for each in state.tasks.values()
        if each.task.kind == "change" and phase_of(each) is not Phase.DONE
        for number in (each.task.number, each.open_pull and each.open_pull.number)
    }
    try:
        found = context.forge.facts.commands(context.clock() - LIFETIME, state.commands)
        for remark in found:
            if not (record := followed.get(remark.number)):
                act_on_command(context, rules, transaction, remark, None)
                transaction.memories += memory.in_remarks([remark], f"#{remark.number}")
            elif not is_free(record, context.run):
                # It steers the task only when the attempt has ended, but its author need not wait to hear.
                act_on_command(context, rules, transaction, remark, record)
    except LoopError as error:
        transaction.errors.append(error)


def act_on_command(
    context: Context, rules: Rules, transaction: Transaction, remark: Remark, record: TaskRecord | None
) -> None:
    """Acknowledge a command, and do it unless it steers `record`, the task whose thread it is on."""
    state, run_at = transaction.state, context.run_at()
    if remark.id in state.commands or not remark.at:
        return
    loop = record.task.loop if record else ISSUE_QUEUE
    is_recent = run_at.now - remark.at <= LIFETIME
    response = _response(context, rules, remark, record) if is_recent else []
    if isinstance(response, Task):
        state, response = take_in(state, [response], run_at), []
    recent = {key: at for key, at in state.commands.items() if run_at.now - at < 2 * LIFETIME}
    state = state.replace(commands={**recent, remark.id: run_at.now})
    transaction.state = with_actions(state, loop, [React(remark.id), *response], run_at)
    transaction.events.append(f"#{remark.number}: `/loopwright {verb_of(remark)}` from {remark.author}.")


def _response(
    context: Context, rules: Rules, remark: Remark, record: TaskRecord | None
) -> Task | Sequence[ForgeAction]:
    verb, reply = verb_of(remark), partial(reply_to, remark)
    if verb == "help":
        return reply("help")
    if verb == "remember" and not memory.in_remarks([remark], ""):
        return reply("not-remembered", longest=memory.LONGEST)
    if verb not in ("ask", "review"):
        return [] if record or verb == "remember" else reply("no-task")
    if verb == "ask" and not rules.config.for_loop(record.task.loop if record else ISSUE_QUEUE).agents.reader:
        return reply("no-model")
    if record:
        return requests.reading_for(record, [remark]) if verb == "ask" else reply("no-pull")
    if not (items := context.forge.facts.numbered([remark.number or 0])):
        return []
    if verb == "review" and not isinstance(items[0], PullRequest):
        return reply("no-pull")
    return request_on(items[0], remark, context.forge.default_branch())


def request_on(item: IssueOrPull, remark: Remark, default_branch: str) -> Task:
    """The task for a command on someone's issue or pull request, whose text nobody has approved."""
    pull = item if isinstance(item, PullRequest) else None
    request = Request(
        number=item.number,
        remarks=[remark],
        commit=pull.head if pull else None,
        from_fork=bool(pull and pull.from_fork),
    )
    title, body = without_invisibles(item.title), as_data(visible(item.body))
    if not pull or verb_of(remark) != "review":
        return requests.task_for("reading", ISSUE_QUEUE, request, title, body)
    task = requests.task_for("review", ISSUE_QUEUE, request, title, body)
    return task.replace(url=item.url, target=pull.base_branch if pull.base_branch != default_branch else None)
