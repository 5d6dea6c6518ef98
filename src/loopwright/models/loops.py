"""The settings of one loop."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from loopwright.models.agents import Agents
from loopwright.models.base import Several, StrictModel, Text, Usd
from loopwright.models.goals import Direction, Goal
from loopwright.models.values import Cron, Every, PromptFile, Zone

Level = Literal["L0", "L1", "L2", "L3"]
MAX_PROMPT_CHARACTERS = 25_000
Prompt = Annotated[Text, Field(max_length=MAX_PROMPT_CHARACTERS)]


class LoopBudget(StrictModel):
    """Caps for one loop. The repository's own still hold."""

    task_usd: Annotated[float, Field(gt=0)] | None = None
    """The most that one of its attempts may cost."""
    day_usd: Usd | None = None
    """The most that it may spend in a UTC day."""
    month_usd: Usd | None = None
    """The most that it may spend in a UTC month."""
    day_runs: Annotated[int, Field(ge=0)] | None = None
    """The most attempts that it may start in a UTC day."""


class Timing(StrictModel):
    every: Every | None = None
    """The cadence, such as `30m` or `2 hours`, or `auto`. Each loop has its own default."""
    cron: Cron | None = None
    """The times to run at, in place of `every`."""
    timezone: Zone | None = None
    """The IANA time zone of `cron`. The default is UTC."""

    @model_validator(mode="after")
    def _has_one_cadence(self) -> Self:
        if self.every and self.cron:
            raise ValueError("keep `every` or `cron`, not both")
        if self.timezone and not self.cron:
            raise ValueError("add `cron`, or remove `timezone`: `every` counts in UTC")
        return self


class Loop(Timing):
    level: Level = "L1"
    """L0 shows what it would do, L1 reports, L2 opens pull requests, L3 also merges."""
    budget: LoopBudget = LoopBudget()
    """Lower caps for this loop alone."""
    agents: Agents | None = None
    """Roles for this loop alone. Each that it names replaces the repository's."""
    connectors: Several[Text] = []
    """For `issue-queue` and loops of your own: the names of the connectors that its agents may use."""
    prompt: Prompt | None = None
    """For a loop of your own: what to do at each run."""
    file: PromptFile | None = None
    """In place of `prompt`: a Markdown file in `.loopwright/` or `.claude/`."""
    until: Text | None = None
    """Makes a loop of your own a goal: it works, one pull request at a time, until this command passes."""
    measure: Text | None = None
    """For a goal: a command that prints a number on its last line. Each patch must improve it."""
    direction: Direction | None = None
    """Which way `measure` is to go."""

    @model_validator(mode="after")
    def _has_one_prompt(self) -> Self:
        if self.prompt and self.file:
            raise ValueError("keep `prompt` or `file`, not both")
        if self.prompt and not self.prompt.strip():
            raise ValueError("give `prompt` some words")
        return self

    @model_validator(mode="after")
    def _has_a_whole_goal(self) -> Self:
        if any(command and not command.strip() for command in (self.until, self.measure)):
            raise ValueError("give `until` and `measure` a command each")
        if self.until and not self.is_prompted:
            raise ValueError("`until` is for a loop of your own: add `prompt` or `file`, to say what to do")
        if self.measure and not self.until:
            raise ValueError("add `until`, the command that passes when the work is finished")
        if self.measure and not self.direction:
            raise ValueError("add `direction: down` or `direction: up`, to say which way `measure` is to go")
        if self.direction and not self.measure:
            raise ValueError("add `measure`, or remove `direction`")
        return self

    @property
    def goal(self) -> Goal | None:
        if not self.until:
            return None
        measure = self.measure and self.measure.strip()
        return Goal(until=self.until.strip(), measure=measure, direction=self.direction)

    @property
    def is_prompted(self) -> bool:
        return bool(self.prompt or self.file)
