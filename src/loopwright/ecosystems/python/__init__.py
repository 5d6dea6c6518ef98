"""Python, with pytest, unittest, Django and doctests."""

import ast
import posixpath
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from loopwright.ecosystems.base import CANARY, Canary, Ecosystem
from loopwright.ecosystems.commands import Command
from loopwright.ecosystems.project import Project, Suggestion
from loopwright.ecosystems.python import unittest_output
from loopwright.ecosystems.python.grammar import GRAMMAR
from loopwright.ecosystems.python.nox import NOXFILE, nox_commands
from loopwright.ecosystems.python.suggestion import TESTS, suggest
from loopwright.ecosystems.python.tox import settings_file, tox_commands
from loopwright.ecosystems.python.wrappers import unwrapped
from loopwright.ecosystems.regions import Region, check_tables, lines_of, with_regions_of
from loopwright.ecosystems.reported_test import ReportedTest
from loopwright.ecosystems.syntax import Grammar

_TAKES_DOTTED_NAMES = re.compile(r"-m unittest\b|(?:django(?:-admin)?|manage\.py) test\b|\.py --noinput\b")
# Whatever is not known to describe the package is taken to configure a check.
_PACKAGING = {
    "pyproject.toml": r"project|build-system|dependency-groups"
    r"|tool\.(setuptools\w*|poetry|flit|pdm|uv|maturin|hatch\.(build|version|metadata))",
    "setup.cfg": r"metadata|options|bdist_wheel|sdist|build\w*|egg_info",
}
_CANARY_TEXT = f"""
def test_{CANARY}():
    assert 1 == 2
class Test_{CANARY}(__import__("unittest").TestCase):
    def test_{CANARY}(self):
        self.assertEqual(1, 2)
assert __name__ != "__main__", "{CANARY}"
"""


class Python(Ecosystem):
    suffixes = (".py",)
    manifests = (
        "**/{pyproject,pixi,pylock}.toml",
        "**/{setup.py,setup.cfg,Pipfile}",
        "**/environment.{yaml,yml}",
        "**/{requirements,constraints}/**/*.{txt,in,pip,yaml,yml}",
        "**/*{requirements,constraints}*.{txt,in,pip}",
    )
    test_settings = (
        "**/{conftest,noxfile,sitecustomize,usercustomize}.py",
        "**/{,.}{pytest,tox,mypy,ruff}.{ini,toml}",
        "**/.{coveragerc,flake8,pylintrc}*",
        "**/pyrightconfig.json",
    )
    untested = ("**/setup.py",)
    interpreters = (r"python[\d.]*",)
    cannot_start = ("No module named",)
    cannot_load = ("ImportError", "ModuleNotFoundError", r"(?:module|type object) '[\w.]+' has no attribute")
    linters = (r"ruff|mypy|pyright|flake8|pylint|black|isort|ty check",)
    suppressions = (
        r"#\s*(?:(?:type|ty|pyright|pyrefly):\s*ignore|(?:mypy|pyright):|pylint:\s*(?:disable|skip)|nosec\b)",
        r"(?i:#\s*(?:(?:flake8|ruff):\s*)?noqa\b|#\s*pragma[:\s]?\s*no\s*(?:cover|branch))",
        r"\b(?:no_type_check|if not (?:\w+\.)?TYPE_CHECKING)\b",
        r"\b(?:filterwarnings\b|catch_warnings\(\s*action|PYTHONWARNINGS\b)",
        r"""\bsimplefilter\(\s*(?:action\s*=\s*)?["']ignore""",
        r"@(?:\w+\.)*(?:flaky|xfail|skip\w*|expectedFailure)\b|\bpytest\.(?:skip|xfail)\(",
    )
    unused_suppression = (
        r"\[unused-ignore\]",
        r'[Uu]nused "type: ignore',
        r"\bRUF100\b",
        "useless-suppression",
    )
    # Otherwise one file that pytest cannot import, or one failure under `-x`, hides every other test.
    before_verify = 'export PYTEST_ADDOPTS="$PYTEST_ADDOPTS --continue-on-collection-errors --maxfail=0"\n'
    progress_lines = (r"\S+ \([\w.]+\) \.\.\. ok", r"  Applying \S+\.\.\. OK")
    test_commands = (TESTS,)
    generators = (r"pybabel compile|python \S*manage\.py compilemessages",)
    complaints = (r"^[Ww]ould reformat", r"^ERROR: \S+ Imports are")
    has_inline_tests = True
    inseparable_tests = (r"^class \w+\((?:unittest\.)?TestCase\)",)
    canary = Canary(r"\bassert|\bdef test", _CANARY_TEXT, (f"test_{CANARY}", f"Test_{CANARY}"))
    never_mutated = (r"\b__name__\b.*",)
    home_variables = ("CONDA_PREFIX", "PYENV_ROOT")
    other_variables = ("PYENV_VERSION",)
    certificate_variables = ("PIP_CERT", "REQUESTS_CA_BUNDLE")

    def suggest(self, project: Project) -> Suggestion | None:
        return suggest(project)

    def expand(self, project: Project, command: Command) -> list[Command] | None:
        if command.matches("tox"):
            return tox_commands(project, command)
        if command.matches("nox"):
            noxfile = _parse(project.text(NOXFILE))
            return list(nox_commands(noxfile, command)) if noxfile else []
        return unwrapped(command)

    def usual_commands(self, project: Project) -> list[Command]:
        files = {"tox": settings_file(project), "nox": NOXFILE if project.has(NOXFILE) else None}
        return [Command((program,), name, name) for program, name in files.items() if name]

    def tests_in_output(self, output: str) -> list[ReportedTest]:
        return unittest_output.tests_in(output)

    def grammar(self, path: str) -> Grammar:
        return GRAMMAR

    def from_junit(self, test: ReportedTest, suites: Sequence[str]) -> ReportedTest:
        return replace(test, is_file=True) if test.message.startswith("collection failure") else test

    def module_name(self, path: str) -> str:
        return path.removesuffix(".py").replace("/", ".")

    def selector(self, path: str, names: Sequence[str], command: str) -> str | None:
        """Pytest's node id, or unittest's dotted name. A row of a table is run with the rest of its table."""
        plain = [name.partition("[")[0] for name in names]
        if not _TAKES_DOTTED_NAMES.search(command):
            return "::".join([path, *plain])
        # unittest would take a function outside a class for one that makes a suite.
        is_function = len(plain) == 1 and plain[0].startswith("test")
        return None if is_function else ".".join([self.module_name(path.removeprefix("src/")), *plain])

    def leaving_out(self, command: str, tests: Sequence[ReportedTest]) -> str | None:
        names = dict.fromkeys(test.name.partition("[")[0] for test in tests)
        if "pytest" not in command or " -k" in command or not all(map(str.isidentifier, names)):
            return None
        return f"-k 'not ({' or '.join(names)})'"

    def inline_tests(self, text: str) -> list[Region] | None:
        """Docstrings, which may hold doctests."""
        if not (tree := _parse(text)) or "\r" in text.replace("\r\n", ""):
            return None if ">>> " in text else []
        return list(_docstrings(tree, "", [0, *accumulate(map(len, lines_of(text)))]))

    def defines_tests(self, text: str) -> bool:
        return bool(re.search(r"(?m)^\s*(?:async )?def test", text))

    def with_checks_of(self, name: str, text: str | None, donor: str | None, commands: str) -> str | None:
        if name not in _PACKAGING:
            return None
        return with_regions_of(text, donor, lambda version: check_tables(version, _PACKAGING[name]))

    def is_same_program(self, old: str, new: str) -> bool:
        before, after = _parse(old), _parse(new)
        return bool(before and after and ast.dump(before) == ast.dump(after))

    def stale_cache(self, path: str) -> str:
        """The bytecode folder. Python matches bytecode to source by size and second, or not at all."""
        return posixpath.join(posixpath.dirname(path), "__pycache__")

    def negation(self, path: str) -> str:
        return "not "


def _parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _docstrings(
    node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef, name: str, starts: list[int]
) -> Iterator[Region]:
    if node.body and node.body[0].lineno > getattr(node, "lineno", 0):
        first = node.body[0]
        line = min(part.lineno for part in (first, *getattr(first, "decorator_list", ())))
        last = first.end_lineno if ast.get_docstring(node) is not None else None
        yield Region(name, starts[line - 1], starts[last or line - 1], "doc")
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _docstrings(child, f"{name}.{child.name}", starts)
