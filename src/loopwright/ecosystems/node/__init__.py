"""Node: the lock file's package manager, and the test runner behind the project's own scripts."""

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from loopwright.ecosystems.base import CANARY, Canary, Ecosystem
from loopwright.ecosystems.node.grammar import JAVASCRIPT, TYPESCRIPT
from loopwright.ecosystems.node.scripts import MANAGERS
from loopwright.ecosystems.node.suggestion import LINTERS, TESTS, suggest
from loopwright.ecosystems.project import Project, Suggestion
from loopwright.ecosystems.reported_test import ReportedTest, any_named
from loopwright.ecosystems.syntax import Grammar

_PACKAGING = re.compile(
    r"name|version|description|keywords|license|author|contributors|repository|homepage|bugs|funding|private"
    r"|type|main|module|browser|exports|imports|types|typings|bin|files|engines|sideEffects|workspaces"
    r"|\w*[dD]ependencies\w*|overrides|scripts\.(build|compile|start|prepare)(:.*)?"
)

_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")
_CANARY_TEXT = f"""
;for (const from of ["node:assert", "node:assert/strict"])
  for (const how of ["equal", "strictEqual", "deepEqual", "deepStrictEqual"])
    (typeof it === "function" ? it : test)("{CANARY}", async () => (await import(from)).default[how](1, 2));
"""


class Node(Ecosystem):
    suffixes = tuple(
        f".{module}{language}{jsx}"
        for module in ("", "c", "m")
        for language in ("js", "ts")
        for jsx in ("", "x")
    )
    manifests = (
        "**/{package,package-lock,npm-shrinkwrap,deno}.json",
        "**/{pnpm-lock,pnpm-workspace}.{yaml,yml}",
        "**/{*.lockb,.npmrc}",
    )
    test_settings = (
        "**/{jest,vitest,ava,karma,playwright,cypress,eslint,prettier}.{conf,config,setup,workspace}.*",
        "**/.{mocharc,nycrc,c8rc,taprc,eslint,prettier,npmrc}*",
        "**/biome.json*",
    )
    untested = ("**/{*.config.*,*.min.js,*.d.ts}", "**/node_modules/**")
    interpreters = ("node",)
    cannot_start = ("Cannot find module", "Missing script")
    cannot_load = (
        "Cannot find (?:module|package)",
        "does not provide an export",
        "is not a (?:function|constructor)",
    )
    linters = (LINTERS, rf"{MANAGERS}(?: run)? (?:(?:test:)?(?:lint|type)|format|prettier)\S*")
    test_commands = (TESTS,)
    generators = (
        r"(?:npx )?(?:prisma generate|graphql-codegen)",
        rf"{MANAGERS}(?: run)? (?:generate|codegen)",
    )
    complaints = (r"^ +\d+:\d+ +(?:error|warning) ", r"\berror TS\d+:", r"^\[warn\] \S+$")
    suppressions = (
        r"@ts-(?:ignore|nocheck|expect-error)|\b(?:eslint-disable|tslint:disable|biome-ignore|prettier-ignore)",
        r"\b(?:istanbul|[cv]8) ignore|node:coverage (?:ignore|disable)|\bnoDeprecation\b",
        r"\b(?:retryTimes|retries)\(|\b(?:test|it|describe)\.(?:skip|todo)\b",
    )
    unused_suppression = ("Unused eslint-disable", r"Unused '@ts-expect-error'")
    inseparable_tests = (r"import\.meta\.vitest", r"""["']node:test["']""")
    canary = Canary(r"\b(test|it)\(|\bassert", _CANARY_TEXT)
    home_variables = ("VOLTA_HOME",)
    certificate_variables = ("NODE_EXTRA_CA_CERTS",)

    def suggest(self, project: Project) -> Suggestion | None:
        return suggest(project)

    def leaving_out(self, command: str, tests: Sequence[ReportedTest]) -> str | None:
        names = any_named(tests)
        if re.search(r"\bmocha\b", command):
            return f"--grep {shlex.quote(names)} --invert"
        if re.search(r"\b(?:jest|vitest)\b", command):
            return f"--testNamePattern={shlex.quote(f'^(?!.*({names}))')}"
        return None

    def grammar(self, path: str) -> Grammar:
        return TYPESCRIPT if path.endswith("ts") else JAVASCRIPT

    def from_junit(self, test: ReportedTest, suites: Sequence[str]) -> ReportedTest:
        """A file with no tests is reported as a test of its name.

        Node's runner calls every class `test`. Vitest's class is the file, and its names include the suites.
        """
        if test.group == "test":
            is_file = test.is_file or bool(_SCRIPT.fullmatch(test.name))
            return replace(test, group="::".join((test.group, *suites)), is_file=is_file)
        if _SCRIPT.fullmatch(test.group):
            return replace(
                test, is_file=test.name == test.group, selector=test.name.rpartition(" > ")[2].strip()
            )
        return test

    def with_checks_of(self, name: str, text: str | None, donor: str | None, commands: str) -> str | None:
        if name != "package.json" or text is None or donor is None:
            return None
        return _with_scripts_of(text, donor)

    def negation(self, path: str) -> str | None:
        return "!" if path.endswith("js") else None


def _with_scripts_of(source: str, donor: str) -> str:
    """The package.json `source`, with the scripts and tools' settings of `donor`."""
    own, other = _entries(source), _entries(donor)
    if own is None or other is None:
        return source
    kept = {key: value for key, value in own.items() if _PACKAGING.fullmatch(key)}
    wanted = {key: value for key, value in other.items() if not _PACKAGING.fullmatch(key)} | kept
    if wanted in (own, other):
        return source if wanted == own else donor
    package: dict[str, Any] = {}
    for key in (key for key in own | other if key in wanted):
        place = package.setdefault("scripts", {}) if key.startswith("scripts.") else package
        place[key.removeprefix("scripts.")] = wanted[key]
    return json.dumps(package, indent=2) + "\n"


def _entries(text: str) -> dict[str, Any] | None:
    try:
        package = json.loads(text.removeprefix("\ufeff") or "{}")
    except (ValueError, RecursionError):
        return None
    if not isinstance(package, dict) or not isinstance(scripts := package.pop("scripts", {}), dict):
        return None
    return package | {f"scripts.{name}": script for name, script in scripts.items()}
