"""Find a loop's module by its name."""

from importlib import import_module
from typing import Protocol, cast

from loopwright.loops.spec import LoopContext, LoopResult
from loopwright.models.config import BUILT_IN


class LoopModule(Protocol):
    EVERY: str
    """The default cadence."""

    def run(self, context: LoopContext) -> LoopResult: ...


def loop_named(name: str) -> LoopModule:
    module = f"builtin.{name.replace('-', '_')}" if name in BUILT_IN else "prompted"
    return cast(LoopModule, import_module(f"{__package__}.{module}"))
