"""loop.yaml."""

import re
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from loopwright.documents.base import Document, Several, Text, Usd
from loopwright.documents.patterns import Pattern

CONFIG_FILE = "loop.yaml"
REPO_NAME = r"^[\w.-]+/[\w.-]+$"

Level = Literal["L0", "L1", "L2", "L3"]
LoopName = Literal["daily-triage", "issue-queue"]
Role = Literal["designer", "maker", "checker"]

_SECONDS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86400),
    **dict.fromkeys(("w", "week"), 604800),
}


def duration(text: str) -> timedelta:
    match = re.fullmatch(r"([1-9][0-9]{0,5}) *([a-z]+?)s?", text.strip().lower())
    if not match or match[2] not in _SECONDS:
        raise ValueError("write a whole number and a unit, such as 90s, 30m, 2 hours or 1d")
    return timedelta(seconds=int(match[1]) * _SECONDS[match[2]])


def _is_duration(text: str) -> str:
    duration(text)
    return text


def _is_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("write a variable's name: letters, digits and underscores")
    return name


def _is_grantable(name: str) -> str:
    if name.upper().startswith(("ANTHROPIC_", "GITHUB_", "GH_", "ACTIONS_", "LOOPWRIGHT_")):
        raise ValueError("the loop's own credentials never enter the sandbox; use a secret of another name")
    return name


def _is_inside(path: str) -> str:
    if path.startswith(("/", "~")) or ".." in path.split("/"):
        raise ValueError("write a path relative to the repository's root, without `..`")
    return path


Duration = Annotated[str, AfterValidator(_is_duration)]
Variable = Annotated[str, AfterValidator(_is_variable)]
Inside = Annotated[Text, AfterValidator(_is_inside)]


class Verify(Document):
    run: Text
    """The command. `{junit}` stands for a file to write JUnit XML to."""
    paths: Several[Pattern] = []
    """Run only for patches that touch these paths."""
    cwd: Inside = "."
    """The folder to run in."""
    timeout: Duration = "30m"
    """How long it may take."""
    reports: Inside | None = None
    """A glob, relative to `cwd`, of the JUnit XML files that the command writes."""


class Service(Document):
    run: Text
    """A command that stays in the foreground while the task runs."""
    ready: Text | None = None
    """A command that succeeds once the service answers."""
    timeout: Duration = "60s"
    """How long to wait for `ready`."""


class SandboxOptions(Document):
    read: Several[Text] = []
    """More files and folders of the machine to show, read-only."""


class Budget(Document):
    task_usd: Annotated[float, Field(gt=0)] = 2.0
    """The most that one attempt may cost."""
    day_usd: Usd = 10.0
    """The most that all loops may spend in a UTC day."""
    month_usd: Usd = 100.0
    """The most that all loops may spend in a UTC month."""
    open_pulls: Annotated[int, Field(ge=0)] = 5
    """The most pull requests that may be open or in the making."""

    @model_validator(mode="after")
    def _funds_one_attempt(self) -> Self:
        for name, cap in (("day_usd", self.day_usd), ("month_usd", self.month_usd)):
            if 0 < cap < self.task_usd:
                raise ValueError(f"{name} cannot fund one attempt; lower task_usd to {cap:g} or less")
        return self


class Price(Document):
    """US dollars for a million tokens."""

    input: Usd
    output: Usd
    cache_write: Usd
    """Writing to the five-minute cache."""
    cache_read: Usd


class Agent(Document):
    engine: Literal["anthropic", "command", "none"] = "anthropic"
    """What plays the role."""
    model: Text | None = None
    """The model's id, for the `anthropic` engine."""
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    """How hard the model thinks. The model's own default if left out."""
    max_turns: Annotated[int, Field(ge=1, le=1000)] = 40
    """The most model calls in one attempt."""
    command: Text | None = None
    """The program, for the `command` engine. It gets the prompt on standard input."""
    timeout: Duration = "30m"
    """How long the role may work on one attempt."""

    @model_validator(mode="after")
    def _fits_its_engine(self) -> Self:
        if (self.engine == "command") != (self.command is not None):
            raise ValueError("`engine: command` and `command` go together; set both or neither")
        return self


class Agents(Document):
    designer: Agent = Agent()
    """Reads the code and plans the change."""
    maker: Agent = Agent()
    """Makes the change."""
    checker: Agent = Agent()
    """Looks for reasons to refuse the change."""

    @model_validator(mode="after")
    def _has_a_maker(self) -> Self:
        if self.maker.engine == "none":
            raise ValueError("the maker cannot be `none`; for reports only, set each loop's level to L1")
        return self

    def playing(self, role: Role) -> Agent:
        agent: Agent = getattr(self, role)
        if agent.engine != "anthropic" or agent.model:
            return agent
        return agent.but(model="claude-opus-5-6" if role == "checker" else "claude-sonnet-5-6")


class Loop(Document):
    every: Duration | None = None
    """The cadence. Each loop has its own default."""
    level: Level = "L1"
    """L0 shows what it would do, L1 reports, L2 opens pull requests, L3 also merges."""


class Config(Document):
    """The configuration of Loopwright's loops."""

    version: Literal[1]
    """The format's version."""
    repo: Annotated[str, Field(pattern=REPO_NAME, examples=["OWNER/NAME"])] | None = None
    """The GitHub repository that commands on a laptop act on."""
    setup: Several[Text] = []
    """Commands that prepare a fresh checkout. They alone have the network."""
    setup_secrets: Several[Annotated[Variable, AfterValidator(_is_grantable)]] = []
    """Names of secrets that `setup` gets as variables. They are unreadable afterwards."""
    verify: Several[Text | Verify] = []
    """Commands that must pass."""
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
    loops: dict[LoopName, Loop | None] = {"daily-triage": None, "issue-queue": None}
    """The loops to run."""
    state_md: Literal["state-branch", "default-branch"] = "state-branch"
    """Where STATE.md lives."""

    @property
    def verify_steps(self) -> list[Verify]:
        return [Verify(run=step) if isinstance(step, str) else step for step in self.verify]

    def loop(self, name: str) -> Loop | None:
        """The settings of a loop that is switched on."""
        return next((loop or Loop() for key, loop in self.loops.items() if key == name), None)
