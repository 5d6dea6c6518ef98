"""The `setup` and `verify` of a Node project, from its lock file and its scripts."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from loopwright.ecosystems.commands import Command
from loopwright.ecosystems.node.runners import JEST_JUNIT, reporting, runner_of
from loopwright.ecosystems.node.scripts import (
    MANAGERS,
    flattened,
    manifest_in,
    members,
    needed_members,
    script_called,
    scripts_in,
)
from loopwright.ecosystems.project import Project, Sourced, Suggestion, step_of
from loopwright.models.verify import Verify

TESTS = (
    rf"{MANAGERS}(?: run(?:-script)?)? (?:test|unit|cov)\S*"
    rf"|(?:npx |{MANAGERS} (?:exec )?)?(?:vitest|jest|mocha)|node --test"
)
LINTERS = r"eslint|prettier|biome|oxlint|standard|xo|tsd|tstyche|(?:vue-)?tsc"
_CHECKS = r"(?:test:)?(?:lint|type|check|format:check|prettier:check)[\w:-]*"
_NEEDS_MORE = re.compile(r"e2e|browser|bench|playwright|cypress|deno|watch")
_REPORTS_COVERAGE = r"c8|nyc|istanbul|codecov|coveralls|cat"
_WRITES = re.compile(r" (?:--fix|--write|--apply)\b")
# The relative entry serves a command that runs in a workspace's member.
_PATH = ("node_modules/.bin", "$PWD/node_modules/.bin")


def suggest(project: Project) -> Suggestion | None:
    if not project.has("package.json"):
        return None
    manager, setup, env = _installation(project)
    in_members = (
        step for folder in members(project).values() for step in _known_tests(project, manager, folder)
    )
    tests = _known_tests(project, manager, ".") or list(in_members) or _other_tests(project, manager)
    if not tests:
        return None
    if any("jest-junit" in step.value.run for step in tests):
        setup.append(Sourced(JEST_JUNIT, "package.json"))
    steps = {(step.value.cwd, step.value.run): step for step in (*tests, *_checks(project, manager, tests))}
    return Suggestion("Node", setup, list(steps.values()), env, _PATH)


def _known_tests(project: Project, manager: str, folder: str) -> list[Sourced[Verify]]:
    """The steps of the first script that reaches a known runner: what CI calls, or else `test`."""
    in_ci = [each for each in project.runs(TESTS) if each.cwd == folder and not _NEEDS_MORE.search(each.text)]
    for call in (*in_ci, Command((manager, "run", "test"), manifest_in(folder), cwd=folder)):
        leaves = flattened(project, replace(call, env={}))
        if any(map(runner_of, leaves)) and all(leaf.is_whole for leaf in leaves):
            return list(_steps(project, manager, leaves))
    return []


def _steps(project: Project, manager: str, leaves: Sequence[Command]) -> Iterator[Sourced[Verify]]:
    """A step for each command, except that what comes before a runner, and is no linter, builds for it."""
    builds: list[str] = []
    for at, leaf in enumerate(leaves):
        if known := runner_of(leaf):
            run, only = reporting(project, leaf, *known)
            build = " && ".join([*_builds(project, manager, leaf.cwd, is_built=bool(builds)), *builds])
            yield step_of(leaf, run, only=only, build=build or None)
        elif any(map(runner_of, leaves[at:])) and not _only_checks(project, leaf):
            builds.append(leaf.text)
        elif not _WRITES.search(leaf.text) and not leaf.matches(_REPORTS_COVERAGE):
            yield step_of(leaf, leaf.text)


def _only_checks(project: Project, command: Command) -> bool:
    if not command.matches("tsc"):
        return command.matches(LINTERS)
    return "--noEmit" in command.words or '"noEmit": true' in project.text(command.path("tsconfig.json"))


def _builds(project: Project, manager: str, folder: str, is_built: bool) -> Iterator[str]:
    """The commands that build what a package's tests load: the members that it needs, and perhaps itself."""
    known = members(project)
    needed = list(needed_members(project, folder, known, {folder}))
    # Tests at a workspace's root are those of every member.
    if folder == "." and known and "build" in scripts_in(project, "."):
        needed = [] if is_built else ["."]
    elif not is_built and _tests_load_a_build(project, folder):
        needed.append(folder)
    up = "../" * len(folder.split("/")) if folder != "." else "./"
    for each in (each for each in needed if "build" in scripts_in(project, each)):
        yield (
            f"{manager} run build"
            if each == folder
            else f"(cd {shlex.quote(up + each)} && {manager} run build)"
        )


def _tests_load_a_build(project: Project, folder: str) -> bool:
    package, inside = project.data(manifest_in(folder)), "" if folder == "." else f"{folder}/"
    outputs = [name for name in ("dist", "lib", "build", "out") if not project.has_folder(inside + name)]
    names = [rf"[./]+/{name}\b" for name in outputs]
    if not project.has(
        *(f"{inside}{package.get('main', 'index')}{end}".replace("./", "") for end in ("", ".js"))
    ):
        names += [rf"""{re.escape(str(package.get("name", "(?!)")))}["'/]""", r"""\.\./?["']"""]
    loads = re.compile(rf"""(?:from|require\(|import\()\s*["'](?:{"|".join(names) or "(?!)"})""")
    tests = project.matching(rf"{re.escape(inside)}.*(test|spec).*\.[cm]?[jt]sx?")
    return any(loads.search(project.text(name)) for name in tests)


def _other_tests(project: Project, manager: str) -> list[Sourced[Verify]]:
    script = scripts_in(project, ".").get("test", "")
    if script and "no test specified" not in script:
        command = Command((manager, "run", "test"), "package.json")
        build = " && ".join(_builds(project, manager, ".", is_built="build" in script))
        return [step_of(command, command.text, build=build or None)]
    files = [name for name in project.matching(r".*test.*\.[cm]?js") if "node:test" in project.text(name)]
    return list(_steps(project, manager, [Command(("node", "--test"), files[0])])) if files else []


def _checks(project: Project, manager: str, tests: Sequence[Sourced[Verify]]) -> Iterator[Sourced[Verify]]:
    """The scripts that lint and check types: those that CI calls, or else those of the usual names."""
    calls = [
        (script_called(project, each), each.source) for each in project.runs(MANAGERS) if each.cwd == "."
    ]
    in_ci = {name: source for name, source in reversed(calls) if name and re.fullmatch(_CHECKS, name)}
    usual = {name: "package.json" for name in ("lint", "typecheck") if name in scripts_in(project, ".")}
    covered = {
        leaf.text for step in tests for leaf in flattened(project, Command(tuple(step.value.run.split()), ""))
    }
    for name, source in sorted((in_ci or usual).items()):
        command = Command((manager, "run", name), source)
        leaves = flattened(project, command)
        is_harmless = not any(runner_of(leaf) or _WRITES.search(leaf.text) for leaf in leaves)
        if is_harmless and not covered.issuperset(leaf.text for leaf in leaves):
            yield step_of(command, command.text)


def _installation(project: Project) -> tuple[str, list[Sourced[str]], dict[str, str]]:
    declared = str(project.data("package.json").get("packageManager", ""))
    pinned = re.match(r"\w+(@[\d.]+)", declared)

    def installing(manager: str, lock: str, package: str, usual: str, option: str) -> list[Sourced[str]]:
        """$HOME/.local/bin is on the sandbox's PATH."""
        tool = f'npm install --global --prefix "$HOME/.local" {package}{pinned[1] if pinned else usual}'
        return [
            Sourced(tool, "package.json" if pinned else lock),
            Sourced(f"{manager} install {option}", lock),
        ]

    if project.has("pnpm-lock.yaml"):
        is_old = re.match(r"lockfileVersion: '?6", project.text("pnpm-lock.yaml"))
        return (
            "pnpm",
            installing("pnpm", "pnpm-lock.yaml", "pnpm", "@8" if is_old else "@10", "--frozen-lockfile"),
            {},
        )
    if "__metadata:" in project.text("yarn.lock"):
        # Without node_modules, a runner could only be started through Yarn.
        env = {"YARN_NODE_LINKER": "node-modules"}
        return "yarn", installing("yarn", "yarn.lock", "@yarnpkg/cli-dist", "", "--immutable"), env
    if project.has("yarn.lock"):
        return "yarn", installing("yarn", "yarn.lock", "yarn", "@1", "--frozen-lockfile"), {}
    if locks := project.matching(r"bun\.lockb?"):
        return "bun", installing("bun", locks[0], "bun", "", "--frozen-lockfile"), {}
    if locks := project.matching(r"(package-lock|npm-shrinkwrap)\.json"):
        return "npm", [Sourced("npm ci", locks[0])], {}
    return "npm", [Sourced("npm install --no-package-lock", "package.json")], {}
