"""Who plays each role, and at what price."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from loopwright.documents.base import Document, Text, Usd
from loopwright.documents.values import Duration

Role = Literal["designer", "maker", "checker", "reporter"]


class Price(Document):
    """US dollars for a million tokens."""

    input: Usd
    """Prompt tokens that are not cached."""
    output: Usd
    """Tokens that the model writes, thinking included."""
    cache_write: Usd
    """Writing to the five-minute cache."""
    cache_read: Usd
    """Reading from the cache."""


class Agent(Document):
    engine: Literal["anthropic", "command", "none"] = "anthropic"
    """What plays the role."""
    model: Text | None = None
    """The model's id. Unless set, `claude-opus-5-6` checks and `claude-sonnet-5-6` does the rest."""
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
    reporter: Agent = Agent()
    """Reads and answers, for digests, scheduled prompts and questions at the terminal."""

    @model_validator(mode="after")
    def _has_a_maker(self) -> Self:
        if self.maker.engine == "none":
            raise ValueError("the maker cannot be `none`; for reports only, set each loop's level to L1")
        if self.reporter.engine == "none":
            raise ValueError("the reporter cannot be `none`; leave it out, and it runs only when asked to")
        return self

    def playing(self, role: Role) -> Agent:
        agent: Agent = getattr(self, role)
        if agent.engine != "anthropic" or agent.model:
            return agent
        return agent.but(model="claude-opus-5-6" if role == "checker" else "claude-sonnet-5-6")
