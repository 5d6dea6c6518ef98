"""Node: the lock file's package manager, and the project's own `test` script."""

import re

from loopwright.scaffold.suggest.project import Project, Suggestion, table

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


def suggest(project: Project) -> Suggestion | None:
    if not project.has("package.json"):
        return None
    package = project.data("package.json")
    scripts = {name: str(script) for name, script in table(package, "scripts").items()}
    manager, setup = _installation(project, str(package.get("packageManager", "")))
    script = scripts.get("test", "")
    if script and "no test specified" not in script:
        separator = "-- " if manager == "npm" else ""
        tests = [_with_report(f"{manager} run {name}", separator, scripts[name]) for name in _parts(scripts)]
    elif any("node:test" in project.text(name) for name in project.matching(r".*test.*\.[cm]?js")):
        tests = [f"{_NODE_REPORTERS} node --test"]
    else:
        return None
    others = [
        f"{manager} run {name}"
        for name in _OTHER_CHECKS
        if name in scripts and name not in script and not re.search(r"--(fix|write)", scripts[name])
    ]
    reporter = [_JEST_JUNIT] if any("jest-junit" in test for test in tests) else []
    return Suggestion("Node", [*setup, *reporter], [*map(_step, tests), *others])


def _parts(scripts: dict[str, str]) -> list[str]:
    """A `test` that only calls other checks is split, since each runner must be asked for its own report."""
    calls = [_CALLS_A_CHECK.fullmatch(part.strip()) for part in scripts["test"].split("&&")]
    names = [call[1] for call in calls if call and call[1] in scripts]
    is_all = len(names) == len(calls) and not scripts.keys() & {"pretest", "posttest"}
    return names if is_all else ["test"]


def _step(test: str) -> str | dict[str, str]:
    """With a way to run single tests, where the runner is known."""
    if test.endswith("node --test"):
        return {"run": test, "only": f"{test} --test-name-pattern={{pattern}}"}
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
    """Arguments reach only a script's last command, so that one must be the runner."""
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
