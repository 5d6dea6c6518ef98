"""Python, with pytest and doctests. Set-up makes a virtual environment in $HOME, with an editable install."""

import ast
import posixpath
import re
import shlex
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from loopwright.ecosystems.base import CANARY, Canary, Ecosystem
from loopwright.ecosystems.project import Project, Suggestion, table
from loopwright.ecosystems.python.grammar import GRAMMAR
from loopwright.ecosystems.regions import Region, check_tables, lines_of, with_regions_of
from loopwright.ecosystems.reported_test import ReportedTest
from loopwright.ecosystems.syntax import Grammar

_VENV = 'python3 -m venv "$HOME/venv"'
_PATH = {"PATH": "$HOME/venv/bin:$PATH"}
_PYTEST = "python -m pytest --junitxml={junit}"
_TEST_FILES = r"(.*/)?(test_[^/]*|[^/]*_test)\.py"
_PURPOSES = {
    "pytest": ("test", "tests", "testing"),
    "ruff": ("lint", "linting"),
    "mypy": ("typing", "types", "mypy"),
}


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
    unused_suppression = (
        r"\[unused-ignore\]",
        r'[Uu]nused "type: ignore',
        r"\bRUF100\b",
        "useless-suppression",
    )
    # Otherwise one file that pytest cannot import, or one failure under `-x`, hides every other test.
    before_verify = 'export PYTEST_ADDOPTS="$PYTEST_ADDOPTS --continue-on-collection-errors --maxfail=0"\n'
    has_inline_tests = True
    inseparable_tests = (r"^class \w+\((?:unittest\.)?TestCase\)",)
    canary = Canary(r"\bassert|\bdef test", _CANARY_TEXT, (f"test_{CANARY}", f"Test_{CANARY}"))
    never_mutated = (r"\b__name__\b.*",)
    home_variables = ("CONDA_PREFIX", "PYENV_ROOT")
    other_variables = ("PYENV_VERSION",)
    certificate_variables = ("PIP_CERT", "REQUESTS_CA_BUNDLE")

    def suggest(self, project: Project) -> Suggestion | None:
        declared = project.has("pyproject.toml", "setup.py", "setup.cfg") or _requirements(project)
        if not (declared or project.matching(r"(tests?/)?test_[^/]*\.py")):
            return None
        if not (checks := _checks(project)):
            return None
        tools = list(checks)
        if project.has("uv.lock"):
            setup, env = _with_uv(project, tools), {"UV_PROJECT_ENVIRONMENT": "$HOME/venv"}
        elif project.has("poetry.lock") or table(project.data("pyproject.toml"), "tool", "poetry"):
            setup, env = _with_poetry(tools), {"VIRTUAL_ENV": "$HOME/venv"}
        else:
            setup, env = _with_pip(project, tools), {}
        verify: list[str | dict[str, str]] = [
            {"run": command, "only": f"{_PYTEST} {{tests}}"} if tool == "pytest" else command
            for tool, command in checks.items()
        ]
        return Suggestion("Python", setup, verify, _PATH | env)

    def grammar(self, path: str) -> Grammar:
        return GRAMMAR

    def from_junit(self, test: ReportedTest, suites: Sequence[str]) -> ReportedTest:
        return replace(test, is_file=True) if test.message.startswith("collection failure") else test

    def module_name(self, path: str) -> str:
        return path.removesuffix(".py").replace("/", ".")

    def selector(self, path: str, names: Sequence[str]) -> str:
        """Pytest's node id. A row of a table is run with the rest of its table."""
        return "::".join([path, *(name.partition("[")[0] for name in names)])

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


def _checks(project: Project) -> dict[str, str]:
    """The command of each tool that the project uses."""
    tool = table(project.data("pyproject.toml"), "tool")
    checks = {}
    if project.matching(_TEST_FILES):
        checks["pytest"] = _PYTEST
    elif modules := project.matching(r"([\w-]+/)?tests?\.py"):
        checks["pytest"] = f"{_PYTEST} {shlex.join(modules)}"
    if "ruff" in tool or project.has("ruff.toml", ".ruff.toml"):
        checks["ruff"] = "ruff check --no-fix ."
    ini = "\n".join(map(project.text, ("mypy.ini", ".mypy.ini", "setup.cfg")))
    if "mypy" in tool or "[mypy]" in ini:
        names_targets = table(tool, "mypy").keys() & {"files", "packages", "modules"} or re.search(
            r"(?m)^(files|packages|modules) *=", ini.partition("[mypy]")[2].partition("\n[")[0]
        )
        checks["mypy"] = (
            "mypy" if names_targets else "mypy src" if project.matching(r"src/.*\.py") else "mypy ."
        )
    return checks


def _needed(offered: Iterable[str], tools: list[str]) -> list[str]:
    """Of a project's extras, groups or requirements files, those for these tools, or else `dev`."""
    offered = list(offered)
    needed = [name for name in offered if any(name in _PURPOSES[tool] for tool in tools)]
    if not set(needed) & set(_PURPOSES["pytest"]):
        needed += [name for name in offered if name in ("dev", "develop", "development")]
    return needed


def _extras(project: Project) -> list[str]:
    in_cfg = project.text("setup.cfg").partition("[options.extras_require]")[2].partition("\n[")[0]
    in_script = project.text("setup.py").partition("extras_require")[2].partition("}")[0]
    return [
        *table(project.data("pyproject.toml"), "project", "optional-dependencies"),
        *re.findall(r"(?m)^(\w+) *=", in_cfg),
        *re.findall(r"""["'](\w+)["']\s*:""", in_script),
    ]


def _requirements(project: Project) -> dict[str, str]:
    """Each requirements file by its purpose, which is empty for the main one."""
    files = project.matching(r"(\w+[-_/])?requirements([-_./]\w+)?\.txt")
    return {re.sub(r"requirements|\.txt|[-_./]", "", name): name for name in files}


def _is_package(project: Project) -> bool:
    pyproject = project.data("pyproject.toml")
    if "build-system" in pyproject or project.has("setup.py"):
        return True
    # Without a build system, setuptools takes over, and refuses to choose among several top-level names.
    tops = {name.partition("/")[0] for name in project.matching(r"(?!(tests?|docs?|conftest)\b).*\.py")}
    return "project" in pyproject and ("src" in tops or len(tops) <= 1)


def _with_pip(project: Project, tools: list[str]) -> list[str]:
    pyproject, files = project.data("pyproject.toml"), _requirements(project)
    extras = _needed(_extras(project), tools)
    groups = _needed(table(pyproject, "dependency-groups"), tools)
    setup = [_VENV, *(["pip install 'pip>=25.1'"] if groups else [])]
    # On their own, since pip refuses to mix a file of hashes with anything else.
    setup += [f"pip install -r {files[name]}" for name in ("", *_needed(files, tools)) if name in files]
    if _is_package(project):
        wanted = ["-e", f".[{','.join(extras)}]" if extras else "."]
    else:
        about = table(pyproject, "project")
        lists = [about.get("dependencies"), *map(table(about, "optional-dependencies").get, extras)]
        wanted = [str(entry) for entries in lists if isinstance(entries, list) for entry in entries]
    wanted += [word for group in groups for word in ("--group", group)]
    return [*setup, f"pip install {shlex.join([*wanted, *tools])}"]


def _own_environment(manager: str) -> str:
    """The command that installs a manager in an environment of its own, where it cannot remove itself."""
    return f'python3 -m venv "$HOME/{manager}" && "$HOME/{manager}/bin/pip" install {manager}'


def _with_uv(project: Project, tools: list[str]) -> list[str]:
    groups = _needed(table(project.data("pyproject.toml"), "dependency-groups"), tools)
    flags = [f" --extra {name}" for name in _needed(_extras(project), tools)]
    flags += [f" --group {name}" for name in groups]
    return [
        _own_environment("uv"),
        f'"$HOME/uv/bin/uv" sync --frozen --all-packages{"".join(flags)}',
        f'"$HOME/uv/bin/uv" pip install --python "$HOME/venv" {" ".join(tools)}',
    ]


def _with_poetry(tools: list[str]) -> list[str]:
    return [
        _VENV,
        _own_environment("poetry"),
        '"$HOME/poetry/bin/poetry" install --all-extras',
        f"pip install {' '.join(tools)}",
    ]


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
