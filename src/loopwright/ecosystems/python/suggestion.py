"""The `verify` of a Python project: its own test and lint commands, changed so that they report."""

import posixpath
import re
import shlex
from dataclasses import replace

from loopwright.ecosystems.commands import Command, plain, without
from loopwright.ecosystems.project import Project, Sourced, Suggestion, step_of, table, texts
from loopwright.ecosystems.python.installation import installation, manifest_of
from loopwright.models.verify import Verify

_DJANGO = r"(?:django|python \S*manage\.py) test"
_SCRIPT = r"python (?:\S*/)?(?:run_?)?tests?\.py"
TESTS = f"pytest|unittest|{_DJANGO}|{_SCRIPT}"
_HANDS_OVER_TO_DJANGO = re.compile(
    r"""(?s)\A(?=.*execute_from_command_line\().*["']test["']\]? *(?:\+ *|, *\*)sys\.argv\[1:\]"""
)
_LINTERS = (
    "ruff(?: check|$| [^a-z]\\S*)",
    "ruff format.* --check",
    "mypy",
    "flake8",
    "pylint",
    "(?:black|isort).* --check\\S*",
)
_TEST_FILES = r"(.*/)?(test_[^/]*|[^/]*_test)\.py"
# Coverage and parallel runs cost time on every tree, and the rest would change or cut short the report.
_PYTEST_FLAGS = r"-[vqx]+|-n\w+|--(?:verbose|quiet|exitfirst|cov-(?:append|branch)|no-cov.*)"
_PYTEST_OPTIONS = r"-n|--(?:cov.*|junit.*|numprocesses|dist|maxfail|color|durations|basetemp|html)"
_TAKES_A_PATH = r"-[cstp]|--(?:ignore|deselect|rootdir|confcutdir|top-level-directory|pythonpath|settings|ds)"
_COMPILES = re.compile(
    r"ext_modules|ext-modules|cythonize|cffi_modules|maturin|mesonpy|scikit_build|setuptools.rust"
)
_EXTENSIONS = '"$HOME/extensions"'
# Some projects fall back on pure Python when an extension does not compile, so each has to appear again.
_REBUILD = (
    f"xargs -0 rm -f < {_EXTENSIONS} && pip install --quiet --no-deps --no-build-isolation -e . "
    f"&& xargs -0r ls < {_EXTENSIONS}"
)


def suggest(project: Project) -> Suggestion | None:
    manifest = manifest_of(project)
    if not (manifest or project.matching(r"(tests?/)?test_[^/]*\.py|manage\.py")):
        return None
    tests = (sorted(project.runs(TESTS), key=_picks_a_few) or _usual_tests(project, manifest))[:1]
    if not (checks := [*tests, *_linters(project, is_told=any(each.job for each in tests))]):
        return None
    tools = [*dict.fromkeys(each.words[0] for each in checks if each.words[0] not in ("python", "unittest"))]
    steps = [_test_step(project, each) if each in tests else step_of(each, each.text) for each in checks]
    is_compiled = bool(tests and _COMPILES.search(project.text("setup.py") + project.text("pyproject.toml")))
    setup, env = installation(project, checks, [*tools, *(_build_tools(project) if is_compiled else ())])
    if is_compiled:
        setup.append(Sourced(f"git ls-files -z --others '*.so' > {_EXTENSIONS}", manifest or ""))
        steps[0] = replace(steps[0], value=steps[0].value.replace(build=_REBUILD))
    return Suggestion("Python", setup, steps, env, path=("$HOME/venv/bin",))


def _picks_a_few(command: Command) -> bool:
    return any(not re.match(r"not\b", names) for names in command.values_of("-k", "-m"))


def _usual_tests(project: Project, manifest: str | None) -> list[Command]:
    settings = "".join(map(project.text, ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")))
    if project.has("manage.py") and "DJANGO_SETTINGS_MODULE" not in settings:
        return [Command(("python", "manage.py", "test"), "manage.py")]
    if files := project.matching(_TEST_FILES):
        return [Command(("pytest",), manifest or files[0])]
    modules = project.matching(r"([\w-]+/)?tests?\.py")
    return [Command(("pytest", *map(shlex.quote, modules)), modules[0])] if modules else []


def _test_step(project: Project, command: Command) -> Sourced[Verify]:
    words = command.words
    script = project.text(command.path(words[1])) if command.matches(_SCRIPT) else None
    if script is not None and not _HANDS_OVER_TO_DJANGO.search(script):
        if "unittest.main(" not in script:
            return step_of(command, command.text)
        words = ("unittest", shlex.quote(posixpath.normpath(plain(words[1]))))
    if words[0] == "pytest":
        runner, rest = (
            "python -m pytest --junitxml={junit}",
            without(words[1:], _PYTEST_FLAGS, _PYTEST_OPTIONS),
        )
    elif words[0] == "unittest":
        rest = without(words[1:], "-[vqfb]+|--(?:verbose|quiet|failfast|buffer)")
        # A test's own output would come between its name and its result, hence `--buffer`.
        run = " ".join(["python -m unittest", *rest, "--verbose --buffer"])
        return step_of(command, run, only="python -m unittest --verbose --buffer {tests}")
    else:
        end = 2 if script else words.index("test") + 1
        program = "python -m django test" if words[0] == "django" else " ".join(words[:end])
        runner = f"{program} --noinput --verbosity=2"
        # A runner that writes XML prints in a way of its own.
        options = "-v|--verbosity|--parallel" + "|--testrunner" * ("xmlrunner" in command.text)
        rest = without(words[end:], r"-v\d|--(?:failfast|no-?input)", options)
    kept = [word for at, word in enumerate(rest) if not _selects(project, command, rest, at)]
    return step_of(command, " ".join([runner, *rest]), only=" ".join([runner, *kept, "{tests}"]))


def _selects(project: Project, command: Command, words: list[str], at: int) -> bool:
    """Whether a word names the tests to run, as a file, a folder or a module."""
    if words[at].startswith("-") or (at and re.fullmatch(_TAKES_A_PATH, words[at - 1])):
        return False
    paths = (command.path(words[at]), command.path(words[at].replace(".", "/")))
    return "*" in words[at] or any(
        project.has(path, f"{path}.py") or project.has_folder(path) for path in paths
    )


def _linters(project: Project, is_told: bool) -> list[Command]:
    """Those that the project runs. Unless it `is_told` what they are, also those that it configures."""
    found = [command for pattern in _LINTERS for command in project.runs(pattern)[:1] if command.is_whole]
    linters = [_without_fixing(command) for command in found]
    programs = {command.words[0] for command in linters}
    tool = table(project.data("pyproject.toml"), "tool")
    own = ["pyproject.toml"] if "ruff" in tool else project.matching(r"\.?ruff\.toml")
    # CI often runs ruff through an action or pre-commit, where its command does not show.
    if own and "ruff" not in programs:
        linters.append(Command(("ruff", "check", "--no-fix", "."), own[0]))
    return linters if is_told or "mypy" in programs else [*linters, *_configured_mypy(project)]


def _without_fixing(command: Command) -> Command:
    if not command.matches(_LINTERS[0]):
        return command
    rest = without(command.words[1:], "check|--(?:no-)?fix|--exit-non-zero-on-fix", "--output-format")
    return command.with_words("ruff", "check", "--no-fix", *rest)


def _configured_mypy(project: Project) -> list[Command]:
    settings = table(project.data("pyproject.toml"), "tool")
    files = [name for name in ("mypy.ini", ".mypy.ini", "setup.cfg") if "[mypy]" in project.text(name)]
    if "mypy" not in settings and not files:
        return []
    section = "".join(map(project.text, files)).partition("[mypy]")[2].partition("\n[")[0]
    keys = {*table(settings, "mypy"), *re.findall(r"(?m)^(\w+) *=", section)}
    targets = ["src" if project.matching(r"src/.*\.py") else "."]
    words = ["mypy", *([] if keys & {"files", "packages", "modules"} else targets)]
    return [Command(tuple(words), files[0] if files else "pyproject.toml")]


def _build_tools(project: Project) -> list[str]:
    """What the rebuild needs, which has no network to fetch it."""
    declared = texts(table(project.data("pyproject.toml"), "build-system").get("requires"))
    return ["pip", "wheel", *(declared or ["setuptools"])]
