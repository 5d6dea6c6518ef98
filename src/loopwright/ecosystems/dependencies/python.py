"""pyproject.toml, requirements files, setup.cfg and setup.py, and the lock files of uv, Poetry and PDM."""

import ast
import configparser
import io
import re
import tomllib
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from loopwright.ecosystems.dependencies.declared import Declared, DirectDependency, FileFormat
from loopwright.ecosystems.dependencies.documents import canonical, carrying_toml, leaves, places, values_at

NAME = r"(?![\w.-]*\.(?i:whl|zip|tar|gz|tgz|bz2|tbz|xz|txz|lz|tlz|lzma)\b(?![\w.-]))[A-Za-z0-9][\w.-]*"
_MARKER = r"""(?:;(?=.*['"])[\w\s.'"<>=!~()*+,-]*)"""
"""A marker always has a quoted value. In setup.cfg, `a; b` is two packages."""
_REQUIREMENT = re.compile(
    rf"""(?!.*\s-)({NAME})\s*((?:\[[\w\s,.-]*\])?\s*(?:[(<>=!~][\w\s.*+!<>=~,()-]*)?{_MARKER}?)"""
)
_HARMLESS_OPTION = re.compile(
    r"--(?:pre|prefer-binary|require-hashes)|--(?:no|only)-binary[ =][\w:,.-]+"
    r"|(?:-[rc] ?|--(?:requirement|constraint)[ =])[\w.][\w./-]*"
)
_LISTS = (
    "project.dependencies",
    "project.optional-dependencies",
    "dependency-groups",
    "build-system.requires",
    "tool.uv.dev-dependencies",
    "tool.uv.constraint-dependencies",
    "tool.uv.override-dependencies",
    "tool.pdm.dev-dependencies",
)
_POETRY_TABLES = (
    "tool.poetry.dependencies",
    "tool.poetry.dev-dependencies",
    "tool.poetry.group.*.dependencies",
)
_SOURCES = (
    *(f"tool.uv.{key}" for key in ("sources", "index", "index-url", "extra-index-url", "find-links")),
    "tool.poetry.source",
    "tool.pdm.source",
)
_ALONG = ("project.version", "project.requires-python", "tool.poetry.version", "tool.poetry.extras")
"""What a lock file repeats, and so must agree with."""
_PLACES = ("url", "path", "file", "git", "directory", "editable", "virtual", "registry")
_IN_A_REPOSITORY = ("resolved_reference", "revision", "subdirectory")
_KEYWORDS = ("install_requires", "extras_require", "setup_requires", "dependency_links")


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _declare(declared: Declared, line: str, group: str = "") -> None:
    if found := _REQUIREMENT.fullmatch(line.strip()):
        spec = f"{''.join(found[2].split())} {group}"
        declared.direct.add(DirectDependency(_plain(found[1]), spec))
    else:
        declared.sources.add(line.strip())


def _lines(text: str) -> Iterator[str]:
    """A requirements file's lines as pip joins them, without comments."""
    whole = "\n".join("" if line.lstrip().startswith("#") else line for line in text.splitlines())
    for line in whole.replace("\\\n", "").split("\n"):
        if bare := " ".join(re.sub(r"\s#.*", "", line).split()):
            yield bare


def _requirements(text: str) -> Declared:
    declared = Declared()
    for line in _lines(text):
        hashes = re.findall(r" --hash[= ]\w+:\w+", line)
        declared.rest.update(hashes)
        if _HARMLESS_OPTION.fullmatch(line):
            declared.rest.add(line)
        elif index := re.fullmatch(r"(?:-i |--(?:extra-)?index-url[ =])(\S+)", line):
            declared.sources.add(index[1].rstrip("/"))
            declared.indexes.add(index[1].rstrip("/"))
        else:
            _declare(declared, re.sub(r" --hash[= ]\w+:\w+", "", line))
    return declared


def _without_comments(text: str) -> str:
    """Pip obeys a comment that names an encoding, and would then read other lines than were checked."""
    return "".join(f"{line}\n" for line in _lines(text))


def _pyproject(text: str) -> Declared:
    data, declared = tomllib.loads(text), Declared()
    for path in _LISTS:
        for keys, line in leaves(values_at(data, path), (path,)):
            if keys[-1] == "include-group":
                declared.rest.add(canonical([keys, line]))
            else:
                _declare(declared, str(line), ".".join(keys))
    for path in _POETRY_TABLES:
        for keys, table in places(data, path):
            for name, spec in table.items():
                _declare_for_poetry(declared, name, spec, ".".join(keys))
    for path in _SOURCES:
        for keys, value in leaves(values_at(data, path)):
            is_address = "://" in str(value) and "git" not in keys
            declared.indexes.add(str(value).rstrip("/") if is_address else " ".join([*keys, str(value)]))
    declared.sources |= declared.indexes
    return declared


def _declare_for_poetry(declared: Declared, name: str, spec: object, group: str) -> None:
    if elsewhere := [(keys, value) for keys, value in leaves(spec) if keys and keys[0] in _PLACES]:
        declared.sources.add(f"{elsewhere[0][1]} {canonical(spec)}")
    elif name != "python":
        declared.direct.add(DirectDependency(_plain(name), f"{canonical(spec)} {group}"))


def _lock(text: str) -> Declared:
    declared = Declared()
    for package in tomllib.loads(text).get("package", []):
        name = _plain(package["name"])
        if not package.get("source", {}).keys() & {"editable", "virtual"}:
            declared.locked.add((name, canonical(package)))
        for keys, value in leaves(package):
            # Poetry's `file` is only a name, and its tables of dependencies have packages for keys.
            is_place = keys[-1] in (*_PLACES, *_IN_A_REPOSITORY) and keys[-1] != "file"
            if is_place and keys[0] not in ("dependencies", "extras"):
                declared.sources.add(_source_of(name, keys, str(value)))
    return declared


def _source_of(name: str, keys: tuple[str, ...], place: str) -> str:
    """For an archive of this very package, the host that serves it. Otherwise the whole place."""
    found = re.fullmatch(r"(https?://[^/]+)/[^?#]*?([^/?#]+)(?:#.*)?", place)
    if found and keys[0] in ("sdist", "wheels", "files") and _package_of(found[2]) == name:
        return found[1]
    return place.rstrip("/")


def _package_of(archive: str) -> str:
    return _plain(archive.partition("-")[0] if archive.endswith(".whl") else archive.rpartition("-")[0])


def _settings(text: str) -> configparser.ConfigParser:
    parser = configparser.ConfigParser(interpolation=None)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_file(io.StringIO(text, newline=None))
    except configparser.Error as error:
        raise ValueError(str(error)) from None
    return parser


def _lists_in(parser: configparser.ConfigParser) -> dict[tuple[str, str], str]:
    return {
        (section, key): value
        for section in ("options", "options.extras_require")
        if parser.has_section(section)
        for key, value in parser.items(section)
        if section != "options" or key in _KEYWORDS
    }


def _setup_cfg(text: str) -> Declared:
    declared = Declared()
    for (_, key), value in _lists_in(_settings(text)).items():
        for line in _lines(value):
            _declare(declared, line, key)
    return declared


def _merged_setup_cfg(old: str, new: str) -> str:
    parser, written = _settings(old), io.StringIO()
    for section, key in _lists_in(parser):
        parser.remove_option(section, key)
    for (section, key), value in _lists_in(_settings(new)).items():
        parser.read_dict({section: {key: value}})
    parser.write(written)
    return written.getvalue()


def _script(text: str) -> tuple[ast.Module, list[ast.Call]]:
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(text)
    calls = (node for node in ast.walk(module) if isinstance(node, ast.Call))
    return module, [call for call in calls if ast.unparse(call.func).rpartition(".")[2] == "setup"]


def _literals(text: str) -> tuple[dict[str, Any], bool]:
    """The lists that setup.py gives as plain data, and whether it gives none in any other way."""
    module, calls = _script(text)
    assignments = (node for node in module.body if isinstance(node, ast.Assign))
    named = {ast.unparse(target): node.value for node in assignments for target in node.targets}
    uses = [node.id for node in ast.walk(module) if isinstance(node, ast.Name)]
    given = [each for call in calls for each in call.keywords if each.arg in (*_KEYWORDS, None)]
    literals: dict[str, Any] = {}
    for keyword in given:
        name = ast.unparse(keyword.value)
        # A name that is used anywhere else may be added to there.
        value = named[name] if name in named and uses.count(name) == 2 else keyword.value
        with suppress(ValueError):
            literals |= {keyword.arg: ast.literal_eval(value)} if keyword.arg else {}
    return literals, len(calls) == 1 and len(literals) == len(given)


def _setup_py(text: str) -> Declared:
    literals, is_whole = _literals(text)
    declared = Declared(is_partial=not is_whole)
    for keys, value in leaves(literals):
        for line in value if isinstance(value, tuple) else str(value).strip().splitlines():
            _declare(declared, line, keys[-1])
    return declared


def _merged_setup_py(old: str, new: str) -> str:
    (module, calls), before, after = _script(old), _literals(old)[0], _literals(new)[0]
    if before == after:
        return old
    for call in calls:
        call.keywords = [each for each in call.keywords if each.arg not in (*before, *after)]
        call.keywords += [
            ast.keyword(key, ast.parse(repr(value), mode="eval").body) for key, value in after.items()
        ]
    return ast.unparse(module) + "\n"


FORMATS = (
    FileFormat(
        ("**/pyproject.toml",), _pyproject, carrying_toml(*_LISTS, *_POETRY_TABLES, *_SOURCES, *_ALONG)
    ),
    FileFormat(("**/setup.cfg",), _setup_cfg, _merged_setup_cfg),
    FileFormat(("**/setup.py",), _setup_py, _merged_setup_py),
    FileFormat(("**/{uv,poetry,pdm}.lock",), _lock),
    FileFormat(
        ("**/{requirements,constraints}/**/*.{txt,in,pip}", "**/*{requirements,constraints}*.{txt,in,pip}"),
        _requirements,
        normalise=_without_comments,
    ),
)
