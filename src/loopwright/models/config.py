"""loop.yaml."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from loopwright.models.agents import Agents, Price
from loopwright.models.base import Several, StrictModel, Text, Usd
from loopwright.models.connectors import Connector
from loopwright.models.loops import Loop
from loopwright.models.pull_settings import PullSettings, Reviewer
from loopwright.models.schedules import SCHEDULES
from loopwright.models.tasks import Task
from loopwright.models.toolchains import Toolchains
from loopwright.models.values import Duration, SecretName, Variable
from loopwright.models.verify import Proof, Verify

CONFIG_FILE = "loop.yaml"
_TASK_USD, LOWEST_DEFAULT_USD = 4.0, 2.0
REPO_NAME = r"^[\w.-]+/[\w.-]+$"


class Service(StrictModel):
    run: Text | None = None
    """A command that stays in the foreground while the task runs."""
    forward: Annotated[int, Field(ge=1, le=65535)] | None = None
    """In place of `run`: a TCP port of the machine's localhost, which commands then reach on theirs."""
    ready: Text | None = None
    """A command that succeeds once the service answers."""
    timeout: Duration = "60s"
    """How long to wait for `ready`."""

    @model_validator(mode="after")
    def _runs_or_forwards(self) -> Self:
        if (self.run is None) == (self.forward is None):
            raise ValueError("give either `run`, a command, or `forward`, a port")
        return self


class SandboxOptions(StrictModel):
    read: Several[Text] = []
    """More files and folders of the machine to show, read-only."""


class Budget(StrictModel):
    task_usd: Annotated[float, Field(gt=0)] = _TASK_USD
    """The most that one attempt may cost. Unless set, it is 40% of a lower `day_usd`, but at least 2."""
    day_usd: Usd = 10.0
    """The most that all loops may spend in a UTC day."""
    month_usd: Usd = 100.0
    """The most that all loops may spend in a UTC month."""
    open_pulls: Annotated[int, Field(ge=0)] = 5
    """The most pull requests that may be open or in the making."""
    day_minutes: Annotated[int, Field(ge=0)] | None = 500
    """The most runner minutes that all jobs may use in a UTC day. `null` sets no limit."""

    @model_validator(mode="before")
    @classmethod
    def _default_fits_the_caps(cls, given: object) -> object:
        if not isinstance(given, dict) or "task_usd" in given:
            return given
        caps = (given.get(name) for name in ("day_usd", "month_usd"))
        shares = [round(0.4 * cap, 2) for cap in caps if isinstance(cap, int | float) and cap > 0]
        return {**given, "task_usd": max(LOWEST_DEFAULT_USD, min([_TASK_USD, *shares]))}

    @model_validator(mode="after")
    def _funds_one_attempt(self) -> Self:
        for name, cap in (("day_usd", self.day_usd), ("month_usd", self.month_usd)):
            if 0 < cap < self.task_usd:
                raise ValueError(f"{name} cannot fund one attempt; lower task_usd to {cap:g} or less")
        return self


class Config(StrictModel):
    """The configuration of Loopwright's loops."""

    version: Literal[1]
    """The format's version."""
    repo: Annotated[str, Field(pattern=REPO_NAME, examples=["OWNER/NAME"])] | None = None
    """The GitHub repository that commands on a laptop act on."""
    toolchains: Toolchains = Toolchains()
    """Versions to use in place of those that the project's own files pin. `system` is the one on PATH."""
    submodules: bool = True
    """Check out the submodules."""
    setup: Several[Text] = []
    """Commands that prepare a fresh checkout. They alone have the network."""
    setup_secrets: Several[SecretName] = []
    """Names of secrets that `setup` gets as variables. They are unreadable afterwards."""
    verify: Several[Text | Verify] = []
    """Commands that must pass."""
    proof: Proof = Proof()
    """How patches are proven."""
    services: Several[Text | Service] = []
    """Servers kept running on a loopback that the task's commands share."""
    env: dict[Variable, str | int | bool] = {}
    """Variables for every command. $PATH, $HOME and $PWD (the checkout) are expanded."""
    sandbox: Literal["none"] | SandboxOptions = SandboxOptions()
    """`none` runs commands with all of the job's rights."""
    budget: Budget = Budget()
    """Caps for the whole repository."""
    prices: dict[str, Price] = {}
    """Prices by model id, over the packaged ones."""
    attempts: Annotated[int, Field(ge=1, le=20)] = 3
    """How often a task is tried before it is blocked."""
    parallel: Annotated[int, Field(ge=1, le=64)] = 4
    """The most tasks at work at once."""
    agents: Agents = Agents()
    """Who plays each role."""
    connectors: dict[str, Connector] = {}
    """MCP servers, by name. A loop's own `connectors` offers them to its agents."""
    loops: dict[str, Loop | None] = {"daily-triage": None, "issue-queue": None}
    """The loops to run: built-in ones by their names, and your own under any other."""
    reviewers: Several[Reviewer] | None = None
    """Who is asked to review: logins, or teams as `org/name`. Unless set, whoever queued the task."""
    pull_requests: PullSettings = PullSettings()
    """How pull requests are opened."""
    commands_only: bool = False
    """Comments start work only with a command, such as `/loopwright revise`."""
    required_checks: Several[Text] = []
    """The names of the CI checks that must have passed before a loop at L3 merges."""
    state_md: Literal["state-branch", "default-branch"] = "state-branch"
    """Where STATE.md lives."""

    @property
    def verify_steps(self) -> list[Verify]:
        return [Verify(run=step) if isinstance(step, str) else step for step in self.verify]

    def for_loop(self, name: str) -> Self:
        """The configuration with that loop's own agents."""
        return self.with_agents_of(self.loop(name) or Loop())

    def for_task(self, task: Task) -> Self:
        """The configuration under which the task is worked on."""
        config = self.for_loop(task.loop)
        if task.kind in ("reading", "reproduce") and (reader := config.agents.reader):
            config = config.replace(agents=config.agents.replace(reporter=reader))
        if not (task.is_from_fork or task.kind == "reproduce"):
            return config
        # A stranger steers its commands. A server outside the sandbox may hold secrets or reach the network.
        inside = [each for each in config.services if isinstance(each, str) or not each.forward]
        return config.replace(setup_secrets=[], services=inside)

    def with_agents_of(self, loop: Loop) -> Self:
        if not (own := loop.agents):
            return self
        return self.replace(
            agents=self.agents.replace(**{role: getattr(own, role) for role in own.model_fields_set})
        )

    @property
    def for_every_loop(self) -> list[Self]:
        """This configuration, and that of each loop with agents of its own."""
        return [self, *(self.for_loop(name) for name, loop in self.loops.items() if loop and loop.agents)]

    def loop(self, name: str) -> Loop | None:
        """The settings of a loop that is switched on. The one that runs scheduled prompts always is."""
        if name == SCHEDULES:
            # Each schedule's own level decides whether it makes changes. None can merge.
            return Loop(level="L2")
        return self.loops.get(name) or Loop() if name in self.loops else None
