"""What nox's sessions install and run, as far as noxfile.py spells it out. The file is never executed."""

import ast
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from loopwright.ecosystems.commands import Command

NOXFILE = "noxfile.py"
_USUAL = r"tests?|unit\w*|lint|mypy|typ\w+"


def nox_commands(noxfile: ast.Module, call: Command) -> Iterator[Command]:
    wanted = [
        re.sub(r"-[\d.]+$|\(.*", "", name) for name in call.values_of("-s", "-e", "--session", "--sessions")
    ]
    for function in (node for node in noxfile.body if isinstance(node, ast.FunctionDef)):
        is_session = any("session" in ast.unparse(each) for each in function.decorator_list)
        if is_session and (function.name in wanted if wanted else re.fullmatch(_USUAL, function.name)):
            caller = replace(call, source=NOXFILE, job=f"{call.job} {function.name}")
            calls = (node for node in ast.walk(function) if isinstance(node, ast.Call))
            for node in sorted(calls, key=lambda node: node.lineno):
                yield from _command(node, caller)


def _command(node: ast.Call, caller: Command) -> Iterator[Command]:
    method = node.func.attr if isinstance(node.func, ast.Attribute) else ""
    known = [each for each in node.args if isinstance(each, ast.Constant) and isinstance(each.value, str)]
    words = [shlex.quote(str(each.value)) for each in known]
    if method == "install":
        yield caller.with_words("pip", "install", *words)
    elif method == "run" and known and known[0] is node.args[0]:
        yield caller.with_words(*words)
