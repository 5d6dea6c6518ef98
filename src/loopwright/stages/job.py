"""What make and check share: a live claim, a prepared checkout, and roles that spend from the claim."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property

from loopwright.agents.assignment import Assignment, EngineContext, R, Ran, Validator
from loopwright.agents.connectors import ConnectorTool, connect
from loopwright.agents.engines import run_assignment
from loopwright.agents.harness import Harness
from loopwright.agents.tools.session import Tool
from loopwright.errors import Cancelled, LoopError, PatchError
from loopwright.forge.state_branch import Stored
from loopwright.models.agents import Role
from loopwright.models.config import Config
from loopwright.models.paths import MEMORY_MD
from loopwright.models.reasons import AttemptCode
from loopwright.models.results import RoleUsage, StageResult, Stop
from loopwright.models.state import Claim, TaskRecord
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.policy import levels
from loopwright.policy.budget import STAGE_MINUTES, can_spend
from loopwright.proof.baseline import run_baseline
from loopwright.proof.verification import StepRun, shown
from loopwright.stages.artifacts import Artifacts
from loopwright.stages.context import Context
from loopwright.stages.screenshots import Screenshots, save_screenshots
from loopwright.tasks import memory
from loopwright.tasks.breaker import attempts_used
from loopwright.tasks.claims import live_claim
from loopwright.tasks.connectors import is_wholly_approved
from loopwright.tasks.memory import Memory
from loopwright.tasks.phase import Phase, phase_of
from loopwright.tasks.review import approved_text
from loopwright.tasks.thread import remarks_as_read
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.installer import Installer
from loopwright.workspace.preparation import prepared

_STARTS: dict[str | None, str] = {
    "reproducer": "tries the report",
    "checks": "writes its checks",
    "summary": "reads the maker's summary",
}


class Stopped(Exception):
    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class EngineTrouble(LoopError):
    """An engine's error, such as a bad key or an unknown model, which every task would meet."""


class Job:
    def __init__(
        self, context: Context, stored: Stored, record: TaskRecord, claim: Claim, kind: type[StageResult]
    ) -> None:
        self._started = time.monotonic()
        self.context = context
        self.stored = stored
        self.record = record
        self.claim = claim
        # The rules are usually at the base, and then need no fetch of their own.
        for commit in filter(None, (claim.base, claim.onto)):
            context.forge.mirror.deepen(commit)
        rules = context.rules(claim.rules)
        self.rules = replace(rules, config=rules.config.for_task(record.task))
        self.secrets = context.secrets(self.rules.config)
        self.artifacts = Artifacts(context.artifacts, record.task.id)
        self.shifts: list[RoleUsage] = []
        self.ran: Ran = {}
        """The commands of the role that played last."""
        self.stop: Stop | None = None
        self.memories_shown: list[str] = []
        self._screenshots = Screenshots()
        self._kind = kind
        self._trouble = LoopError

    @classmethod
    def claimed(cls, context: Context, task_id: str, kind: type[StageResult]) -> "Job | None":
        """The job for this run's claim on a task. A re-run job finds none, and so cannot spend twice."""
        stored = context.store.read()
        record = stored.state.tasks.get(task_id)
        if record and (claim := live_claim(record, context.run, context.clock())):
            return cls(context, stored, record, claim, kind)
        context.say(f"{task_id}: this run holds no live claim on it, so nothing is done.")
        return None

    @cached_property
    def harness(self) -> Harness:
        return Harness(self.context.forge.mirror, self.context.harness or self.claim.rules)

    @cached_property
    def _connectors(self) -> dict[str, ConnectorTool]:
        """The tools of the MCP servers that this task may use."""
        config, context, tools = self.rules.config, self.context, dict[str, ConnectorTool]()
        loop = config.loop(self.record.task.loop)
        names = loop.connectors if loop else []
        if names and not is_wholly_approved(self.record):
            self.say("no connector is offered, because no writer approved all of this task's text")
            return {}
        for name in names:
            tools |= connect(config, name, context.environ, self.secrets, context.stop)
        return tools

    @property
    def spent(self) -> float:
        return sum(shift.usd for shift in self.shifts)

    def say(self, text: str) -> None:
        if phase_of(self.record) is Phase.AD_HOC:
            self.context.say(self.secrets.redact(text))
        else:
            self.context.progress.step(self.record.task, self.secrets.redact(text))

    def _record(self, event: Mapping[str, object]) -> None:
        self.artifacts.record(self._kind, event, self.secrets)
        if isinstance(usd := event.get("usd"), float):
            self._show_spend(self.spent + usd)

    def _show_spend(self, usd: float) -> None:
        self.context.progress.spent(self.record.task, self._kind.__name__, usd)

    def has(self, role: Role) -> bool:
        """Whether this run plays the role."""
        return not self.claim.external and self.rules.config.agents.playing(role).engine != "none"

    def has_model(self, role: Role) -> bool:
        """Whether a model plays it, which can hand in more than an exit code."""
        return self.has(role) and self.rules.config.agents.playing(role).engine != "command"

    def memories_about(self, text: str) -> list[Memory]:
        """What maintainers have said of the repository, and of the files that `text` names."""
        kept = memory.parse(self.context.store.file(self.stored, MEMORY_MD))
        said_here = {remark.text.strip() for remark in self.record.remarks}
        found = memory.relevant([each for each in kept if each.text not in said_here], text)
        self.memories_shown += [each.id for each in found if each.id not in self.memories_shown]
        return found

    def raise_if_paused(self) -> None:
        if self.context.stop.is_set():
            raise Cancelled
        paused = levels.pause_on(self.stored.state, self.record.task.loop)
        if paused or levels.is_disabled(self.context.environ):
            raise Stopped(Stop.because(AttemptCode.PAUSED.reason(), "cancelled"))

    @contextmanager
    def recording_stop(self) -> Iterator[None]:
        try:
            yield
        except Stopped as stopped:
            self.stop = stopped.stop
        except (LoopError, PatchError) as error:
            self.stop = Stop.from_error(error)
        except Cancelled:
            self.stop = Stop.cancelled()

    @contextmanager
    def workspace(
        self, minutes: float, config: Config | None = None, strict: bool = True
    ) -> Iterator[tuple[Checkout, list[StepRun]]]:
        """The base, set up and verified. With `strict`, a broken environment is the loop's trouble."""
        context, config = self.context, config or self.rules.config
        self.raise_if_paused()
        # A job is billed by the minute begun.
        seconds = 60 * (min(minutes, STAGE_MINUTES) - 1) - (time.monotonic() - self._started)
        if config.setup or config.verify:
            self.say("setting up, and verifying the base")
        with ExitStack() as stack:
            try:
                ready = prepared(
                    context.forge.mirror,
                    self.claim.base,
                    config,
                    context.environ,
                    context.stop,
                    seconds,
                    self.say,
                )
                checkout = stack.enter_context(ready)
                baseline = run_baseline(checkout, config, approved_text(self.record) if strict else None)
            except PatchError as error:
                # No agent has touched anything yet.
                raise LoopError(
                    f"The checkout cannot be used: {error}", "Fix the error above, then run it again."
                ) from None
            self._screenshots = save_screenshots(context.forge, self.record, checkout)
            if self.record.task.target and self.record.task.loop == ISSUE_QUEUE:
                context.forge.mirror.deepen(self.claim.rules)
                source, branch = str(context.forge.mirror.directory), context.forge.default_branch()
                wanted = f"{self.claim.rules}:refs/remotes/origin/{branch}"
                checkout.git.run("fetch", "-q", "--no-recurse-submodules", "--update-shallow", source, wanted)
            yield checkout, baseline

    @contextmanager
    def read_only_checkout(self) -> Iterator[Checkout]:
        """The base as it is, for a role that only reads."""
        bare = self.rules.config.replace(setup=[], setup_secrets=[], services=[], verify=[])
        with self.workspace(self.claim.minutes - 1, bare) as (checkout, _):
            yield checkout

    def run_agent(
        self,
        role: Role,
        reply: type[R],
        checkout: Checkout,
        usd: float,
        shown_to_it: Mapping[str, object] | None = None,
        validator: Validator[R] = lambda *_: None,
        instructions: str | None = None,
        patched: str | None = None,
        message: Sequence[str] = ("task",),
        headroom: float = 0.0,
        more_tools: Sequence[type[Tool]] = (),
        installer: Installer | None = None,
    ) -> R:
        """Have a role do its work.

        `instructions` names a prompt other than the role's own, and `message` those of the first message.
        """
        config = self.rules.config
        values = {
            "task": self.record.task,
            "remarks": remarks_as_read(self.record),
            "round": self.record.round,
            "quotes": self.record.quotes,
            "screenshots": self._screenshots.paths,
            "default_branch": self.context.forge.default_branch() if self.record.task.target else "",
            "gate": self.rules.gate.rules,
            "verify": [shown(step) for step in config.verify_steps],
            **dict.fromkeys(("design", "failing", "patch", "evidence", "published", "continuing")),
            "goal_run": None,
            "step_files": (),
            "declined": self.record.progress.declined if self.record.progress else (),
            **dict.fromkeys(
                ("attempts", "conflicts", "criteria", "requests", "checks", "doubts", "memories"), ()
            ),
            **(shown_to_it or {}),
        }
        names = ["thread", *message] if "task" in message else message
        names = [*names, "goal"] if self.record.task.goal and "task" in message else names
        system, *parts = (self.harness.render(name, **values) for name in (instructions or role, *names))
        prompt = "\n\n".join(filter(None, parts))
        agent = config.agents.playing(role, attempts_used(self.record.attempts))
        connectors = self._connectors if agent.uses_a_model else {}
        assignment = Assignment(
            role, agent, system, prompt, reply, usd, validator, patched, headroom, more_tools, connectors
        )
        engine_context = EngineContext(
            checkout,
            config,
            self.context.environ,
            self.say,
            self._record,
            installer,
        )
        self.say(f"the {role} {_STARTS.get(instructions, 'starts')}")
        try:
            outcome = run_assignment(assignment, engine_context)
        except Cancelled:
            # An engine that is cut off before it has reported may have spent all that it was given.
            unknown = usd + headroom if can_spend(assignment.agent, config) else 0.0
            self._add(RoleUsage(role=role, engine=assignment.agent.engine, usd=unknown))
            raise
        self._add(outcome.shift)
        self.ran = outcome.ran
        if isinstance(outcome.result, Stop):
            self._trouble = LoopError if outcome.result.is_transient else EngineTrouble
            raise Stopped(outcome.result)
        return outcome.result

    def _add(self, usage: RoleUsage) -> None:
        """A role with several conversations is booked once."""
        is_same = self.shifts and self.shifts[-1].role == usage.role
        self.shifts.append(self.shifts.pop() + usage if is_same else usage)
        self._show_spend(self.spent)

    def finish(self, result: StageResult) -> None:
        """Save the result.

        An error is raised only then, so that the job fails and settle still knows the spend.
        """
        seconds = round(time.monotonic() - self._started, 1)
        self.artifacts.save(
            result.replace(
                shifts=self.shifts,
                stop=self.stop,
                seconds=seconds,
                memories=self.memories_shown,
                left_out=self._screenshots.notes,
            ),
            self.secrets,
        )
        if self.stop and self.stop.outcome == "trouble":
            raise self._trouble(self.secrets.redact(self.stop.reason), self.stop.fix)
        if self.stop:
            self.say(self.stop.reason)
