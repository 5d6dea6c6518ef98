"""What make and check share: a live claim, a prepared checkout, and roles that spend from the claim."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property

from loopwright.agents.assignment import Assignment, R, Workplace
from loopwright.agents.engines import require_engines, work
from loopwright.agents.harness import Harness
from loopwright.documents.config import Role
from loopwright.documents.results import Shift, StageResult, Stop
from loopwright.documents.state import Claim, TaskRecord
from loopwright.errors import Cancelled, LoopError, PatchError
from loopwright.policy.claims import live_claim
from loopwright.proof.baseline import run_baseline
from loopwright.proof.verification import StepRun, shown
from loopwright.stages.artifacts import Artifacts
from loopwright.stages.context import Context
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.preparation import prepared


class Stopped(Exception):
    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class Job:
    def __init__(self, context: Context, record: TaskRecord, claim: Claim, kind: type[StageResult]) -> None:
        self.record = record
        self.claim = claim
        self.rules = context.rules(claim.base)
        self.secrets = context.secrets(self.rules.config)
        self.artifacts = Artifacts(context.artifacts, record.task.id)
        self.shifts: list[Shift] = []
        self.stop: Stop | None = None
        self._context = context
        self._kind = kind

    @classmethod
    def claimed(cls, context: Context, task_id: str, kind: type[StageResult]) -> "Job | None":
        """A re-run job finds no claim of its own, and so cannot spend twice."""
        record = context.store.read().state.tasks.get(task_id)
        if record and (claim := live_claim(record, context.run, context.clock())):
            return cls(context, record, claim, kind)
        context.say(f"{task_id}: this run holds no live claim on it, so nothing is done.")
        return None

    @cached_property
    def harness(self) -> Harness:
        return Harness(self._context.forge.mirror, self.claim.base)

    def say(self, text: str) -> None:
        self._context.say(f"{self.record.task.name}: {self.secrets.redact(text)}")

    def has(self, role: Role) -> bool:
        return self.rules.config.agents.playing(role).engine != "none"

    @contextmanager
    def noting_the_stop(self) -> Iterator[None]:
        try:
            yield
        except Stopped as stopped:
            self.stop = stopped.stop
        except PatchError as error:
            self.stop = Stop(outcome="stopped", reason=str(error))
        except LoopError as error:
            self.stop = Stop.from_error(error)
        except Cancelled:
            self.stop = Stop(outcome="cancelled", reason="The run was cancelled.")

    @contextmanager
    def workspace(self) -> Iterator[tuple[Checkout, list[StepRun]]]:
        context, config, task = self._context, self.rules.config, self.record.task
        if context.stop.is_set():
            raise Cancelled
        require_engines(config, context.environ)
        self.say("setting up, and verifying the base")
        with ExitStack() as stack:
            try:
                mirror, base = context.forge.mirror, self.claim.base
                checkout = stack.enter_context(prepared(mirror, base, config, context.environ, context.stop))
                baseline = run_baseline(checkout, config.verify_steps, f"{task.title}\n{task.body}")
            except PatchError as error:
                # No agent has touched anything yet.
                raise LoopError(f"The checkout cannot be used: {error}", "Mend what is named.") from None
            yield checkout, baseline

    def play(
        self,
        role: Role,
        reply: type[R],
        checkout: Checkout,
        usd: float,
        shown_to_it: Mapping[str, object],
        objection: Callable[[R], str | None] = lambda _: None,
    ) -> R:
        config = self.rules.config
        values = {
            "task": self.record.task,
            "gate": self.rules.gate.rules,
            "verify": [shown(step) for step in config.verify_steps],
            **dict.fromkeys(("design", "failing", "patch", "evidence")),
            "attempts": [],
            **shown_to_it,
        }
        instructions, prompt = (self.harness.render(name, **values) for name in (role, "task"))
        assignment = Assignment(
            role, config.agents.playing(role), instructions, prompt, reply, usd, objection
        )
        place = Workplace(
            checkout,
            config,
            self._context.environ,
            self.say,
            lambda event: self.artifacts.record(self._kind, event, self.secrets),
        )
        self.say(f"the {role} starts")
        worked = work(assignment, place)
        self.shifts.append(worked.shift)
        if isinstance(worked.result, Stop):
            raise Stopped(worked.result)
        return worked.result

    def finish(self, result: StageResult) -> None:
        """Trouble is raised once it is on record, so that the job is red and settle still knows the spend."""
        self.artifacts.save(result.but(shifts=self.shifts, stop=self.stop), self.secrets)
        if self.stop and self.stop.outcome == "trouble":
            raise LoopError(self.secrets.redact(self.stop.reason), self.stop.fix)
        if self.stop:
            self.say(self.stop.reason)
