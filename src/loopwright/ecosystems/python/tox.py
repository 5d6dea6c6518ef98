"""What tox would install and run. tox itself needs the network, so the sandbox runs these instead."""

import configparser
import re
import shlex
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace

from loopwright.ecosystems.commands import UNKNOWN, Command, commands_in
from loopwright.ecosystems.project import Project, table, texts

Sections = Mapping[str, Mapping[str, str]]

_MOST_ENVIRONMENTS, _DEEPEST_REFERENCE = 500, 4
_CHECKS = r"lint\w*|style|flake8|ruff|mypy|typ(?:e|es|ing|echeck)|pep8"
_UNRELEASED = r"main|master|dev|latest|tip|nightly|pypy|min"
_CONDITION = re.compile(r"([\w!{},.-]+(?:, +[\w!{},.-]+)*): +(.*)")
_OLD_NAMES = {"envlist": "env_list", "setenv": "set_env", "changedir": "change_dir"}
_PLACES = {
    **dict.fromkeys(("toxinidir", "tox_root"), "$PWD"),
    **dict.fromkeys(("envpython", "env_python"), "python"),
    **dict.fromkeys(("envtmpdir", "env_tmp_dir", "temp_dir"), "/tmp"),
    "/": "/",
    ":": ":",
}


def settings_file(project: Project) -> str | None:
    if project.has("tox.ini", "tox.toml"):
        return "tox.ini" if project.has("tox.ini") else "tox.toml"
    if "[tox:tox]" in project.text("setup.cfg"):
        return "setup.cfg"
    return "pyproject.toml" if table(project.data("pyproject.toml"), "tool", "tox") else None


def tox_commands(project: Project, call: Command) -> list[Command]:
    if not (source := settings_file(project)):
        return []
    sections = _sections(project, source)
    version = project.versions.get("python", f"{sys.version_info.major}.{sys.version_info.minor}")
    python = "py" + "".join(version.split(".")[:2])
    named = _names(",".join(call.values_of("-e") or [call.env.get("TOXENV", "")]))
    listed = named or _names(sections.get("tox", {}).get("env_list", ""))
    checks = [name for name in listed if re.fullmatch(_CHECKS, name)]
    tests = [name for name in listed if name not in checks] or ([] if named else ["py"])
    # Of a matrix, the last that is released: lists run from old to new.
    best = sorted(tests, key=lambda name: _rank(name, python, sections))[-1:]
    caller = replace(call, source=source)
    return [each for name in (*best, *checks) for each in _environment(sections, name, python, caller)]


def _rank(name: str, python: str, sections: Sections) -> tuple[bool, ...]:
    runs_tests = "commands" not in sections.get(f"testenv:{name}", {}) or bool(re.match("py|test|unit", name))
    factors = name.replace(".", "").split("-")
    is_a_check = any(re.fullmatch(_CHECKS, factor) for factor in factors)
    is_this_python = python in factors or python.removeprefix("py") in factors
    is_released = not re.search(_UNRELEASED, name)
    return runs_tests, not is_a_check, is_released, is_this_python, name.startswith("py")


def _environment(sections: Sections, name: str, python: str, caller: Command) -> Iterator[Command]:
    own = {**sections.get("testenv", {}), **sections.get(f"testenv:{name}", {})}
    factors = {python if factor == "py" else factor for factor in name.split("-")}

    def lines(key: str) -> list[str]:
        return list(_applying(_filled(own.get(key, ""), sections, caller.env), factors))

    pairs = (line.partition("=") for line in lines("set_env"))
    env = {key.strip(): value.strip() for key, equals, value in pairs if equals}
    caller = replace(caller, job=f"{caller.job} {name}", env={**caller.env, **env})
    wanted = [
        *(word for line in lines("deps") for word in (line.split() if line.startswith("-") else [line])),
        *(f".[{extra}]" for extra in _names("\n".join(lines("extras")))),
        *(f"--group={group}" for group in _names("\n".join(lines("dependency_groups")))),
    ]
    yield caller.with_words("pip", "install", *map(shlex.quote, wanted))
    inside = replace(caller, cwd=caller.path(shlex.quote("".join(lines("change_dir")) or ".")))
    # A leading `-` has tox ignore the line's failure.
    for line in (line for line in (*lines("commands_pre"), *lines("commands")) if not line.startswith("-")):
        yield from commands_in(line, inside)


def _applying(text: str, factors: set[str]) -> Iterator[str]:
    """The lines whose condition holds, such as `django42-!pypy: Django~=4.2`."""
    for written in text.replace("\\\n", " ").splitlines():
        line = re.sub(r"(?:^|\s)#.*", "", written).strip()
        if not (found := _CONDITION.fullmatch(line)):
            yield from filter(None, [line])
        elif any(
            all((factor.lstrip("!") in factors) != factor.startswith("!") for factor in option.split("-"))
            for option in _names(found[1])
        ):
            yield found[2]


def _names(text: str) -> list[str]:
    """A list of names, with `py{311,312}` written out."""
    names: list[str] = []
    waiting = re.findall(r"(?:\{[^{}]*\}|[^\s,{}])+", re.sub(r"#.*", "", text))[::-1]
    while waiting and len(names) < _MOST_ENVIRONMENTS:
        name = waiting.pop()
        if group := re.search(r"\{([^{}]*)\}", name):
            waiting += [name.replace(group[0], part.strip(), 1) for part in group[1].split(",")][::-1]
        else:
            names.append(name)
    return names


def _filled(text: str, sections: Sections, env: Mapping[str, str]) -> str:
    def value(found: re.Match[str]) -> str:
        kind, _, rest = found[1].partition(":")
        if reference := re.fullmatch(r"\[(.+)\](\w+)", found[1]):
            return sections.get(reference[1], {}).get(_OLD_NAMES.get(reference[2], reference[2]), "")
        if kind == "env":
            return env.get(rest.partition(":")[0], rest.partition(":")[2])
        if kind in ("posargs", "tty"):
            return rest if kind == "posargs" else ""
        # Commas and digits mark a condition's own braces.
        return _PLACES.get(found[1], UNKNOWN if re.fullmatch(r"[a-z_]+", found[1]) else found[0])

    for _ in range(_DEEPEST_REFERENCE):
        text = re.sub(r"(?<!\$)\{([^{}]*)\}", value, text[:20_000])
    return text


def _sections(project: Project, source: str) -> Sections:
    if not source.endswith(".toml"):
        return _from_ini(project.text(source))
    data = project.data(source) if source == "tox.toml" else table(project.data(source), "tool", "tox")
    if legacy := texts(data.get("legacy_tox_ini")):
        return _from_ini(legacy[0])
    tables = {f"testenv:{name}": table(own) for name, own in table(data, "env").items()}
    tables |= {"tox": data, "testenv": table(data, "env_run_base")}
    return {name: {key: _as_lines(value) for key, value in own.items()} for name, own in tables.items()}


def _from_ini(text: str) -> Sections:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return {
        name.replace("tox:tox", "tox"): {_OLD_NAMES.get(key, key): value for key, value in section.items()}
        for name, section in parser.items()
    }


def _as_lines(value: object) -> str:
    """A TOML value, as tox.ini would spell it."""
    if isinstance(value, dict):
        return "\n".join(f"{name}={each}" for name, each in value.items() if isinstance(each, str))
    if not isinstance(value, list):
        return str(value)
    return "\n".join(_as_words(each) if isinstance(each, list) else "".join(texts(each)) for each in value)


def _as_words(command: list[object]) -> str:
    words = (word for each in command for word in texts(table(each).get("default", each)))
    return " ".join(word if "{" in word else shlex.quote(word) for word in words)
