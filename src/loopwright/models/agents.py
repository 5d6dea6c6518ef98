"""Who plays each role, and at what price."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from loopwright.models.base import Several, StrictModel, Text, Usd
from loopwright.models.values import Duration, SecretName

Role = Literal["designer", "maker", "checker", "reporter"]
Provider = Literal["anthropic", "bedrock", "vertex", "foundry"]
_SONNET, _OPUS = "claude-sonnet-5-6", "claude-opus-5-6"
_DEFAULT_MODELS: dict[Role, list[str]] = {"maker": [_SONNET, _OPUS], "checker": [_OPUS]}


class Price(StrictModel):
    """US dollars for a million tokens."""

    input: Usd
    """Prompt tokens that are not cached."""
    output: Usd
    """Tokens that the model writes, thinking included."""
    cache_write: Usd
    """Writing to the five-minute cache."""
    cache_read: Usd
    """Reading from the cache."""


class Agent(StrictModel):
    engine: Literal["anthropic", "claude-code", "command", "none"] = "anthropic"
    """What plays the role."""
    provider: Provider = "anthropic"
    """Who serves the model, for the `anthropic` engine. A cloud needs `model` and its `prices`."""
    model: Text | Annotated[list[Text], Field(min_length=1)] | None = None
    """The model's id, or a list with one for each attempt, whose last repeats. Unless set, `claude-opus-5-6`
    checks and takes the maker's retries, and `claude-sonnet-5-6` does the rest."""
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    """How hard the model thinks. The model's own default if left out."""
    max_turns: Annotated[int, Field(ge=1, le=1000)] = 150
    """The most model calls in one conversation."""
    command: Text | None = None
    """The program, for the `command` engine. It gets the prompt on standard input."""
    network: bool = False
    """Whether `command` gets the network. It is then charged all that is reserved for it."""
    secrets: Several[SecretName] = []
    """Names of secrets that `command` gets as variables, with `network`."""
    timeout: Duration = "30m"
    """How long the role may work on one attempt."""

    @model_validator(mode="after")
    def _fits_its_engine(self) -> Self:
        if (self.engine == "command") != (self.command is not None):
            raise ValueError("`engine: command` and `command` go together; set both or neither")
        if (self.network or self.secrets) and self.engine != "command":
            raise ValueError("`network` and `secrets` are granted to `engine: command` alone; remove them")
        if self.secrets and not self.network:
            raise ValueError("`secrets` are for reaching a service; add `network: true`, or remove them")
        if self.provider != "anthropic" and not (self.engine == "anthropic" and self.model):
            raise ValueError("`provider` needs `engine: anthropic`, and `model` as that cloud spells it")
        return self

    @property
    def uses_a_model(self) -> bool:
        return self.engine in ("anthropic", "claude-code")

    @property
    def models(self) -> list[str]:
        return [self.model] if isinstance(self.model, str) else self.model or []

    @property
    def first_model(self) -> str:
        return self.models[0] if self.models else ""


class Agents(StrictModel):
    designer: Agent = Agent()
    """Reads the code and plans the change."""
    maker: Agent = Agent()
    """Makes the change."""
    checker: Agent = Agent()
    """Looks for reasons to refuse the change."""
    reporter: Agent = Agent()
    """Reads and answers, for comments, digests, scheduled prompts and questions at the terminal."""

    @model_validator(mode="after")
    def _has_a_maker(self) -> Self:
        if self.maker.engine == "none":
            raise ValueError("the maker cannot be `none`; for reports only, set each loop's level to L1")
        if self.reporter.engine == "none":
            raise ValueError("the reporter cannot be `none`; leave it out, and it runs only when asked to")
        return self

    @property
    def reader(self) -> Agent | None:
        """Who reads comments. An unset reporter's engine may have no key, so another role lends its own."""
        if "reporter" in self.model_fields_set and self.reporter.uses_a_model:
            return self.reporter
        lender = next((each for each in (self.designer, self.maker, self.checker) if each.uses_a_model), None)
        return lender and Agent(engine=lender.engine, provider=lender.provider, model=lender.model)

    def playing(self, role: Role, attempts_used: int = 0) -> Agent:
        """The role's settings, with its models from that attempt on."""
        agent: Agent = getattr(self, role)
        if not agent.uses_a_model:
            return agent
        models = agent.models or _DEFAULT_MODELS.get(role, [_SONNET])
        return agent.replace(model=models[min(attempts_used, len(models) - 1) :])
