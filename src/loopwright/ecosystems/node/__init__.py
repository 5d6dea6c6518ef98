"""Node: the lock file's package manager, and the project's own `test` script."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from loopwright.ecosystems.base import CANARY, Canary, Ecosystem
from loopwright.ecosystems.node.grammar import JAVASCRIPT, TYPESCRIPT
from loopwright.ecosystems.project import Project, Suggestion, table
from loopwright.ecosystems.reported_test import ReportedTest
from loopwright.ecosystems.syntax import Grammar

_NODE_REPORTERS = (
    'NODE_OPTIONS="--test-reporter=spec --test-reporter-destination=stdout '
    '--test-reporter=junit --test-reporter-destination={junit}"'
)
_JEST_JUNIT = 'npm install --prefix "$HOME/jest" jest-junit'
# Each entry of `verify` runs on its own, so one cannot use what another has built.
_CALLS_A_CHECK = re.compile(
    r"(?:npm|pnpm|yarn|bun)(?: run)? (?!.*(?:build|compile))((?:test|unit|lint|type)\S*)"
)
_OTHER_CHECKS = ("lint", "typecheck")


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
    linters = (r"eslint|prettier|biome|tsc|(?:npm|pnpm|yarn|bun)(?: run)? (?:lint|type)\S*",)
    unused_suppression = ("Unused eslint-disable", r"Unused '@ts-expect-error'")
    inseparable_tests = (r"import\.meta\.vitest", r"""["']node:test["']""")
    canary = Canary(r"\b(test|it)\(|\bassert", _CANARY_TEXT)
    home_variables = ("VOLTA_HOME",)
    certificate_variables = ("NODE_EXTRA_CA_CERTS",)

    def suggest(self, project: Project) -> Suggestion | None:
        if not project.has("package.json"):
            return None
        package = project.data("package.json")
        scripts = {name: str(script) for name, script in table(package, "scripts").items()}
        manager, setup = _installation(project, str(package.get("packageManager", "")))
        script = scripts.get("test", "")
        if script and "no test specified" not in script:
            separator = "-- " if manager == "npm" else ""
            tests = [
                _step(_with_report(f"{manager} run {name}", separator, scripts[name]), scripts[name])
                for name in _parts(scripts)
            ]
        elif any("node:test" in project.text(name) for name in project.matching(r".*test.*\.[cm]?js")):
            tests = [_step(f"{_NODE_REPORTERS} node --test", "node --test")]
        else:
            return None
        others = [
            f"{manager} run {name}"
            for name in _OTHER_CHECKS
            if name in scripts and name not in script and not re.search(r"--(fix|write)", scripts[name])
        ]
        reporter = [_JEST_JUNIT] if any("jest-junit" in str(test) for test in tests) else []
        return Suggestion("Node", [*setup, *reporter], [*tests, *others])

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
            return replace(test, is_file=test.name == test.group, selector=test.name.rpartition(" > ")[2])
        return test

    def with_checks_of(self, name: str, text: str | None, donor: str | None, commands: str) -> str | None:
        if name != "package.json" or text is None or donor is None:
            return None
        return _with_scripts_of(text, donor)

    def negation(self, path: str) -> str | None:
        return "!" if path.endswith("js") else None


def _parts(scripts: dict[str, str]) -> list[str]:
    """The scripts to run.

    A `test` that only calls other scripts is split, so that each gives its own report.
    """
    calls = [_CALLS_A_CHECK.fullmatch(part.strip()) for part in scripts["test"].split("&&")]
    names = [call[1] for call in calls if call and call[1] in scripts]
    is_all = len(names) == len(calls) and not scripts.keys() & {"pretest", "posttest"}
    return names if is_all else ["test"]


def _step(test: str, script: str) -> str | dict[str, str]:
    """A `verify` entry, with `only` where the runner is known."""
    # The runner is called without the script, which often lints first.
    runner = f'PATH="$PWD/node_modules/.bin:$PATH" {re.split(r"[&|;]", script)[-1].strip()}'
    if test.endswith("node --test"):
        return {"run": test, "only": f"{test} --test-name-pattern={{pattern}}"}
    if test.startswith(_NODE_REPORTERS):
        selecting = re.sub(r" --test(?!\S)", " --test --test-name-pattern={pattern}", runner)
        return {"run": test, "only": f"{_NODE_REPORTERS} {selecting}"}
    if "--outputFile.junit" in test:
        return {"run": test, "only": f"{_with_report(runner, '', script)} --testNamePattern={{pattern}}"}
    if "jest-junit" in test:
        return {"run": test, "only": f"{test} --testNamePattern={{pattern}}"}
    if "xunit" in test:
        return {"run": test, "only": test.replace("--no-bail", "--no-bail --grep {pattern}")}
    return test


def _installation(project: Project, declared: str) -> tuple[str, list[str]]:
    pinned = re.match(r"\w+(@[\d.]+)", declared)

    def tool(package: str, usual: str = "") -> str:
        """$HOME/.local/bin is on the sandbox's PATH."""
        return f'npm install --global --prefix "$HOME/.local" {package}{pinned[1] if pinned else usual}'

    if project.has("pnpm-lock.yaml"):
        return "pnpm", [tool("pnpm", "@10"), "pnpm install --frozen-lockfile"]
    if project.has("yarn.lock") and "__metadata:" in project.text("yarn.lock"):
        return "yarn", [tool("@yarnpkg/cli-dist"), "yarn install --immutable"]
    if project.has("yarn.lock"):
        return "yarn", [tool("yarn", "@1"), "yarn install --frozen-lockfile"]
    if project.has("bun.lock", "bun.lockb"):
        return "bun", [tool("bun"), "bun install --frozen-lockfile"]
    if project.has("package-lock.json", "npm-shrinkwrap.json"):
        return "npm", ["npm ci"]
    return "npm", ["npm install --no-package-lock"]


def _with_report(command: str, separator: str, script: str) -> str:
    """The command, with options for a JUnit report. They reach only a script's last command."""
    last = re.split(r"[&|;]", script)[-1].split()
    if "vitest" in last:
        return f"{command} {separator}--reporter=default --reporter=junit --outputFile.junit={{junit}}"
    if "jest" in last:
        reporters = '--reporters=default --reporters="$HOME/jest/node_modules/jest-junit"'
        # By default, tests of the same name in two files would be reported as one.
        settings = "JEST_JUNIT_OUTPUT_FILE={junit} JEST_JUNIT_CLASSNAME={filepath}"
        return f"{settings} {command} {separator}{reporters}"
    if "mocha" in last:
        # Mocha takes one reporter, so failures are shown from its file.
        reporter = "--no-bail --reporter xunit --reporter-option output={junit}"
        return f"{command} {separator}{reporter} || (grep -A9 '<failure' {{junit}}; exit 1)"
    if "--test" in last and not re.search("--test-reporter|NODE_OPTIONS", script):
        return f"{_NODE_REPORTERS} {command}"
    return command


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
