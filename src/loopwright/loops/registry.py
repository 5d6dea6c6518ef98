"""Find a loop's module by its name."""

from importlib import import_module
from typing import Protocol, cast

from loopwright.documents.config import BUILT_IN
from loopwright.loops.survey import Look, Survey


class LoopModule(Protocol):
    EVERY: str
    """The default cadence."""

    def survey(self, look: Look) -> Survey: ...


def loop_named(name: str) -> LoopModule:
    module = name.replace("-", "_") if name in BUILT_IN else "prompted"
    return cast(LoopModule, import_module(f"{__package__}.{module}"))
