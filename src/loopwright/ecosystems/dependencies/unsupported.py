"""The files of Bundler, Composer and Gradle. They are read only to tell that their packages have changed."""

import json
import re
from collections.abc import Callable

from loopwright.ecosystems.dependencies.declared import Declared, FileFormat
from loopwright.ecosystems.dependencies.documents import canonical

_QUOTED = r"""["'][^"'\n]+["']"""
_IN_GRADLE = (
    r"""["'][\w.-]+:[\w.-]+(?::[^"'\s]+)?["'](?<!:["'])""",
    rf"\b(?:name|version):\s*{_QUOTED}",
    rf"\b(?:id|kotlin)\W+{_QUOTED}\)?\s+version\W*{_QUOTED}",
    r"\blibs\.[\w.]+",
)


def _matches(pattern: str) -> Callable[[str], Declared]:
    def read(text: str) -> Declared:
        code = re.sub(r"(?m)(?:^|(?<=\s))(?:#|//).*", "", text).replace("'", '"')
        return Declared(rest={"".join(found.split()) for found in re.findall(f"(?m){pattern}", code)})

    return read


def _gemfile_lock(text: str) -> Declared:
    """The project's own version stands under PATH, and installs nothing."""
    sections = re.split(r"\n\s*\n", text)
    return Declared(rest={" ".join(each.split()) for each in sections if each.startswith(("GEM", "GIT"))})


def _values_of(*keys: str) -> Callable[[str], Declared]:
    def read(text: str) -> Declared:
        data = json.loads(text)
        return Declared(rest={canonical([key, data[key]]) for key in keys if data.get(key)})

    return read


FORMATS = tuple(
    FileFormat(patterns, read, unsupported_manager=manager)
    for manager, patterns, read in (
        ("bundle", ("**/Gemfile",), _matches(r"^[ \t]*(?:gem|source|git|github)\b.*")),
        ("bundle", ("**/*.gemspec",), _matches(r"\.add_\w*dependency\b.*")),
        ("bundle", ("**/Gemfile.lock",), _gemfile_lock),
        ("composer", ("**/composer.json",), _values_of("require", "require-dev", "repositories")),
        ("composer", ("**/composer.lock",), _values_of("packages", "packages-dev")),
        ("gradle", ("**/*.{gradle,gradle.kts}",), _matches("|".join(_IN_GRADLE))),
        ("gradle", ("**/{*.versions.toml,gradle.lockfile}",), _matches(r"^.*=.*")),
    )
)
