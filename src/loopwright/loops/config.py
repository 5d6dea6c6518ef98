"""Read loop.yaml. Its model is finished here, because only this package knows each loop's name and keys."""

import re
from functools import cache, lru_cache
from typing import Annotated, Any

from pydantic import Field, ValidationError, create_model, field_validator, model_validator

from loopwright.loops.registry import BUILT_IN, loop_named
from loopwright.models.config import CONFIG_FILE, Config
from loopwright.models.load import load_yaml
from loopwright.models.loops import Loop
from loopwright.models.schedules import SCHEDULES
from loopwright.models.state import ALL_LOOPS
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.models.validation import closest


@lru_cache(maxsize=8)
def load_config(content: bytes | None, source: str = CONFIG_FILE) -> Config:
    return config_model()(version=1) if content is None else load_yaml(config_model(), content, source)


@cache
def config_model() -> type[Config]:
    """`Config`, in which an entry under `loops` also takes the keys that built-in loops declare."""
    own_keys: dict[str, Any] = {key: _field(key, owners) for key, owners in _key_owners().items()}
    entry: Any = create_model("Loop", __base__=Loop, **own_keys)
    loops = Config.model_fields["loops"]
    validators: dict[str, Any] = {
        "check_loops": field_validator("loops")(_check_loops),
        "check_connectors": model_validator(mode="after")(_check_connectors),
        "own_caps": field_validator("loops")(lambda loops: _with_own_caps(loops, entry)),
    }
    return create_model(
        "Config",
        __base__=Config,
        __doc__=Config.__doc__,
        __validators__=validators,
        loops=(dict[str, entry | None], Field(loops.default, description=loops.description)),
    )


@cache
def _key_owners() -> dict[str, list[str]]:
    """The built-in loops that take each key that is not common to all."""
    owners: dict[str, list[str]] = {}
    for name in BUILT_IN:
        for key in loop_named(name).settings.model_fields:
            if key not in Loop.model_fields:
                owners.setdefault(key, []).append(name)
    return owners


def _field(key: str, owners: list[str]) -> tuple[Any, Any]:
    """The field for a loop's own key. Loops that share a key must give it the same type and default."""
    fields = [loop_named(name).settings.model_fields[key] for name in owners]
    first = fields[0]
    if any((field.annotation, field.default) != (first.annotation, first.default) for field in fields):
        raise TypeError(f"{' and '.join(owners)} declare `{key}` differently")
    by_description: dict[str | None, list[str]] = {}
    for name, field in zip(owners, fields, strict=True):
        by_description.setdefault(field.description, []).append(f"`{name}`")
    described = (f"For {', '.join(names)}: {description}" for description, names in by_description.items())
    annotation = Annotated[first.annotation, *first.metadata] if first.metadata else first.annotation
    return annotation, Field(first.default, description=" ".join(described))


def _check_loops(loops: dict[str, Loop | None]) -> dict[str, Loop | None]:
    for name, loop in loops.items():
        if advice := _advice_on_name(name, loop or Loop()) or _advice_on_keys(name, loop or Loop()):
            raise _invalid(advice, name)
    return loops


def _invalid(advice: str, *key: str) -> ValidationError:
    """An error at a key's own line. A plain ValueError would point at the mapping that holds it."""
    return ValidationError.from_exception_data(
        "loop.yaml", [{"type": "value_error", "loc": key, "input": key[-1], "ctx": {"error": advice}}]
    )


def _check_connectors(config: Config) -> Config:
    agents = (agent for each in config.for_every_loop for _, agent in each.agents)
    for_commands = {*config.setup_secrets, *(name for agent in agents for name in agent.secrets)}
    for name, connector in config.connectors.items():
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9-]{0,29}", name):
            raise _invalid("name it with up to 30 letters, digits and `-`", "connectors", name)
        if connector.secret and config.sandbox == "none":
            advice = "remove `sandbox: none`, under which commands could read this secret"
            raise _invalid(advice, "connectors", name, "secret")
        if connector.secret in for_commands:
            advice = "give it a secret of its own: this one is also given to commands"
            raise _invalid(advice, "connectors", name, "secret")
    for name, loop in config.loops.items():
        if loop and loop.connectors and name != ISSUE_QUEUE and not loop.is_prompted:
            advice = f"remove it: no writer approves the text of {name}'s tasks, so they get no connector"
            raise _invalid(advice, "loops", name, "connectors")
        if loop and (unknown := sorted(set(loop.connectors) - config.connectors.keys())):
            advice = f"define `{unknown[0]}` under the top-level `connectors`, or correct its name"
            raise _invalid(advice, "loops", name, "connectors")
    return config


def _with_own_caps(loops: dict[str, Loop | None], entry: type[Loop]) -> dict[str, Loop | None]:
    """Fill in the caps that a built-in loop has unless loop.yaml sets them."""
    filled = dict(loops)
    for name in loops.keys() & BUILT_IN:
        usual, loop = loop_named(name).settings.model_fields["budget"].default, loops[name] or entry()
        if usual.model_fields_set:
            filled[name] = loop.replace(budget=usual.replace(**loop.budget.model_dump(exclude_none=True)))
    return filled


def _advice_on_name(name: str, loop: Loop) -> str | None:
    if name in BUILT_IN:
        return "give a loop with its own prompt another name" if loop.is_prompted else None
    if not loop.is_prompted:
        meant = closest(name, BUILT_IN)
        known = f"did you mean `{meant}`?" if meant else f"the built-in loops are {', '.join(BUILT_IN)}."
        return f"{known} A loop of your own needs `prompt:` or `file:`"
    if name in (ALL_LOOPS, SCHEDULES):
        return "choose another name: this one is taken"
    is_plain = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", name)
    return None if is_plain else "name it with up to 60 letters, digits, `-` and `_`"


def _advice_on_keys(name: str, loop: Loop) -> str | None:
    for key, owners in _key_owners().items():
        if (
            name not in owners
            and key in loop.model_fields_set
            and getattr(loop, key) != type(loop).model_fields[key].default
        ):
            return f"remove `{key}`, which is only for {' and '.join(owners)}"
    return None
