"""The `setup` of a Python project: a virtual environment in $HOME, with an editable install."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from loopwright.ecosystems.commands import Command, plain, without
from loopwright.ecosystems.project import Project, Sourced, table, texts

_VENV = 'python3 -m venv "$HOME/venv"'
_UV = '"$HOME/uv/bin/uv"'
_FOR_TESTS = ("test", "tests", "testing")
_PURPOSES = {"ruff": ("lint", "linting"), "mypy": ("typing", "types", "mypy")}
_PIP_OPTIONS = (
    r"-[rcif]|--(?:requirement|constraint|group|extra|(?:extra-)?index-url|find-links|python|resolution"
    r"|upgrade-strategy|(?:only|no)-binary|progress-bar|target)"
)
_REQUIREMENT = re.compile(r"([A-Za-z\d][\w.-]*)(?:\[[\w, .-]*\])?\s*(?:[<>=!~;][^@/]*)?")
_NOT_NEEDED = re.compile(
    r"(?i)(?:tox|nox|poetry|hatch|pdm)(?:-.*)?|pip|uv|pipenv|build|twine|coveralls|codecov|.*\.whl"
)


@dataclass
class Wanted:
    """What to install besides the project, each with the file that asks for it."""

    files: dict[str, str] = field(default_factory=dict)
    extras: dict[str, str] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)
    packages: dict[str, Sourced[str]] = field(default_factory=dict)
    """Requirements, by their packages' names."""


def manifest_of(project: Project) -> str | None:
    names = ("pyproject.toml", "setup.py", "setup.cfg", *_requirements(project).values())
    return next(filter(project.has, names), None)


def installation(
    project: Project, checks: Sequence[Command], tools: Sequence[str]
) -> tuple[list[Sourced[str]], dict[str, str]]:
    """`setup` and `env`. `checks` are the commands to verify with, tests first. They need `tools`."""
    # The tests' own versions are installed last, and so win.
    jobs = dict.fromkeys(check.job for check in reversed(checks) if check.job)
    installs = project.runs("(?:uv )?pip install|uv sync")
    wanted = _asked_for(
        project, [each for job in jobs for each in installs if f"{job} ".startswith(f"{each.job} ")]
    )
    manifest = manifest_of(project) or checks[0].source
    _add_usual(project, wanted, tools, manifest)
    if project.has("uv.lock"):
        return _with_uv(wanted, tools), {"UV_PROJECT_ENVIRONMENT": "$HOME/venv"}
    if project.has("poetry.lock") or table(project.data("pyproject.toml"), "tool", "poetry"):
        return _with_poetry(tools), {"VIRTUAL_ENV": "$HOME/venv"}
    return _with_pip(project, wanted, tools, manifest), {}


def _asked_for(project: Project, installs: Iterable[Command]) -> Wanted:
    wanted = Wanted()
    for command in installs:
        words, source = list(map(plain, command.words)), command.source
        files = [*command.values_of("-r", "--requirement"), *(w[2:] for w in words if re.match("-r.", w))]
        paths = (command.path(shlex.quote(name)) for name in files)
        wanted.files |= dict.fromkeys(filter(project.has, paths), source)
        wanted.groups |= dict.fromkeys(command.values_of("--group", "--only-group"), source)
        own = re.findall(r"(?:^|\s)(?:-e)?(?:\./?|\$PWD)\[([\w, .-]+)\]", " ".join(words))
        extras = _extras(project) if "--all-extras" in words else re.findall(r"[\w.-]+", " ".join(own))
        wanted.extras |= dict.fromkeys([*extras, *command.values_of("--extra")], source)
        named = (
            without(command.words[words.index("install") + 1 :], "-.*", _PIP_OPTIONS)
            if "install" in words
            else []
        )
        for found in filter(None, (_REQUIREMENT.fullmatch(plain(word)) for word in named)):
            if not _NOT_NEEDED.fullmatch(found[1]):
                wanted.packages[found[1].lower()] = Sourced(found[0], source)
    return wanted


def _add_usual(project: Project, wanted: Wanted, tools: Sequence[str], manifest: str) -> None:
    """Add the extras, groups and files that are named for these tools, or `dev` if nothing else tells."""
    is_told = wanted != Wanted()
    purposes = [*_FOR_TESTS, *(name for tool in tools for name in _PURPOSES.get(tool, ()))]

    def needed(offered: Iterable[str], chosen: dict[str, str]) -> list[str]:
        names = [] if chosen else [name for name in offered if name in purposes]
        if not is_told and not set(names) & set(_FOR_TESTS):
            names += [name for name in offered if name in ("dev", "develop", "development")]
        return names

    groups, files = table(project.data("pyproject.toml"), "dependency-groups"), _requirements(project)
    wanted.extras |= dict.fromkeys(needed(_extras(project), wanted.extras), manifest)
    wanted.groups |= dict.fromkeys(needed(groups, wanted.groups), "pyproject.toml")
    main = [""] if "" in files and not (is_told and _is_package(project)) else []
    usual = [files[name] for name in (*main, *needed(files, wanted.files))]
    wanted.files = {name: name for name in usual} | wanted.files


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


def _with_pip(project: Project, wanted: Wanted, tools: Sequence[str], manifest: str) -> list[Sourced[str]]:
    setup = [
        Sourced(_VENV, manifest),
        *([Sourced("pip install 'pip>=25.1'", manifest)] if wanted.groups else []),
    ]
    # On their own, since pip refuses to mix a file of hashes with anything else.
    setup += [Sourced(f"pip install -r {shlex.quote(name)}", source) for name, source in wanted.files.items()]
    if _is_package(project):
        words = ["-e", f".[{','.join(wanted.extras)}]" if wanted.extras else "."]
    else:
        about = table(project.data("pyproject.toml"), "project")
        lists = [about.get("dependencies"), *map(table(about, "optional-dependencies").get, wanted.extras)]
        words = [entry for entries in lists for entry in texts(entries)]
    words += [word for group in wanted.groups for word in ("--group", group)]
    words += [each.value for each in wanted.packages.values()]
    words += [tool for tool in tools if tool not in wanted.packages]
    sources = [manifest, *wanted.extras.values(), *wanted.groups.values()]
    sources += [each.source for each in wanted.packages.values()]
    last = Sourced(f"pip install {shlex.join(words)}", ", ".join(dict.fromkeys(sources)))
    return [*setup, last] if words else setup


def _own_environment(manager: str) -> str:
    """The command that installs a manager in an environment of its own, where it cannot remove itself."""
    return f'python3 -m venv "$HOME/{manager}" && "$HOME/{manager}/bin/pip" install {manager}'


def _with_uv(wanted: Wanted, tools: Sequence[str]) -> list[Sourced[str]]:
    flags = [f"--extra={name}" for name in wanted.extras] + [f"--group={name}" for name in wanted.groups]
    others = dict.fromkeys([*(each.value for each in wanted.packages.values()), *tools])
    commands = [
        _own_environment("uv"),
        f"{_UV} {shlex.join(['sync', '--frozen', '--all-packages', *flags])}",
        *([f'{_UV} pip install --python "$HOME/venv" {shlex.join(others)}'] if others else []),
    ]
    return [Sourced(command, "uv.lock") for command in commands]


def _with_poetry(tools: Sequence[str]) -> list[Sourced[str]]:
    commands = [
        _VENV,
        _own_environment("poetry"),
        '"$HOME/poetry/bin/poetry" install --all-extras',
        *([f"pip install {shlex.join(tools)}"] if tools else []),
    ]
    return [Sourced(command, "pyproject.toml") for command in commands]
