"""Find a loop by its name. Each module in `builtin` is one, so there is no list to keep."""

import pkgutil
from importlib import import_module
from typing import Any

from loopwright.loops import builtin
from loopwright.loops.spec import LoopSpec

BUILT_IN = tuple(module.name.replace("_", "-") for module in pkgutil.iter_modules(builtin.__path__))


def loop_named(name: str) -> LoopSpec[Any, Any]:
    """A loop's spec. Any name that is not built in is a prompted loop."""
    module = f"builtin.{name.replace('-', '_')}" if name in BUILT_IN else "prompted"
    spec: LoopSpec[Any, Any] = import_module(f"{__package__}.{module}").LOOP
    return spec
