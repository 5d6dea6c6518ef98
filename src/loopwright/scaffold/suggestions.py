"""What `init` suggests for loop.yaml: from the project's CI first, then from its scripts and manifests."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, starmap, takewhile

from loopwright.ecosystems import ECOSYSTEMS, any_of
from loopwright.ecosystems.base import Ecosystem
from loopwright.ecosystems.commands import Command, is_known, without
from loopwright.ecosystems.project import Project, Sourced, Suggestion
from loopwright.ecosystems.versions import pins_of, plain_version
from loopwright.errors import LoopError
from loopwright.models.config import Service
from loopwright.models.toolchains import Toolchains
from loopwright.models.verify import Verify
from loopwright.proof.verification import is_linter
from loopwright.scaffold import services
from loopwright.scaffold.ci.containers import Container, of_command, of_compose_file
from loopwright.scaffold.ci.workflows import IsInstalled, ProjectJob, read_ci
from loopwright.text.names import listed

_DEEPEST, _MOST_COMMANDS = 8, 1000
_GENERATORS = any_of(lambda each: each.generators).pattern
# These steer CI itself, its compilers, colours or coverage. Rust's flags make errors of warnings.
_NOT_FOR_THE_SANDBOX = re.compile(
    r"PATH|HOME|CI|CC|CXX|PREFIX|TERM|TOX\w*|(?:GITHUB|GH|ACTIONS|RUNNER|COVER\w*|CODECOV|UV|PIP)_\w*"
    r"|\w*COLORS?|RUST(?:DOC)?FLAGS"
)


@dataclass(frozen=True)
class Suggested:
    ecosystems: list[str] = field(default_factory=list)
    setup: list[Sourced[str]] = field(default_factory=list)
    verify: list[Sourced[Verify]] = field(default_factory=list)
    services: list[Sourced[Service]] = field(default_factory=list)
    env: dict[str, Sourced[str]] = field(default_factory=dict)
    toolchains: dict[str, Sourced[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What was left out or changed, and what the person has to see to."""
    results: list[str] = field(default_factory=list)
    """How each command did in the sandbox. Empty if they were not tried."""
    second_choice: "Suggested | None" = None
    """The same for the next run of CI's matrix whose versions are installed."""

    @property
    def sources(self) -> list[str]:
        every: list[Sourced[str] | Sourced[Verify] | Sourced[Service]] = [
            *self.verify,
            *self.setup,
            *self.services,
            *self.env.values(),
            *self.toolchains.values(),
        ]
        return list(dict.fromkeys(name for each in every for name in each.source.split(", ") if name))


def suggest(project: Project, is_installed: IsInstalled) -> Suggested:
    first = _suggested(project, is_installed)
    taken = {(tool, each.value) for tool, each in first.toolchains.items()}

    def is_another(tool: str, version: str) -> bool:
        return (tool, plain_version(tool, version)) not in taken and is_installed(tool, version)

    second = _suggested(project, is_another) if taken else first
    versions = [(tool, each.value) for tool, each in second.toolchains.items()]
    return replace(first, second_choice=second) if versions and all(starmap(is_another, versions)) else first


def _suggested(project: Project, is_installed: IsInstalled) -> Suggested:
    ci = read_ci(project, is_installed)
    notes = [*ci.errors]
    jobs = [
        replace(job, commands=_expanded(replace(project, versions=job.versions), job.commands))
        for job in ci.jobs
    ]
    jobs.sort(key=lambda job: not any(_first_test(job.commands, each) for each in ECOSYSTEMS))
    usual = _expanded(project, [command for each in ECOSYSTEMS for command in each.usual_commands(project)])
    project = replace(project, commands=(*(command for job in jobs for command in job.commands), *usual))
    found = {each: suggestion for each in ECOSYSTEMS if (suggestion := each.suggest(project))}
    found = {
        each: suggestion for each, suggestion in found.items() if not each.is_fallback or len(found) == 1
    }
    tests = [test for each in found if (test := _first_test(project.commands, each))]
    used = [job for job in jobs if any(test in job.commands for test in tests)]
    # A job may start its tests in a way that is not recognised, and they still need its servers.
    used = used or [job for job in jobs if job.containers][:1]
    if found and not used and ci.elsewhere:
        notes.append(
            f"Not read: {listed(ci.elsewhere)}. Add any versions, variables and services that the tests get "
            "there to loop.yaml."
        )
    containers = _containers(project, used, notes) if found else []
    commands = [command for job in used for command in job.commands]
    servers = [(each, server) for each in containers if (server := services.server_for(each, commands))]
    packages = [package for _, server in servers for package in server.packages]
    setup = (
        [Sourced(command, servers[0][0].source) for command in services.installing(packages)]
        if servers
        else []
    )
    setup += [Sourced(command, each.source) for each, server in servers for command in server.setup]
    return Suggested(
        [suggestion.ecosystem for suggestion in found.values()],
        [*(command for suggestion in found.values() for command in suggestion.setup), *setup],
        [_with_generators(step, used, tests) for suggestion in found.values() for step in suggestion.verify],
        [Sourced(server.service, each.source) for each, server in servers],
        _env(list(found.values()), tests, [each.name for each, _ in servers]),
        _toolchains(project, used),
        [*notes, *_notes(found.values(), used, tests, containers)],
    )


def _expanded(project: Project, commands: Iterable[Command]) -> list[Command]:
    """The commands that are run in the end, behind tox, make, scripts and the like, inside the repository."""

    def leaves(command: Command, depth: int) -> Iterator[Command]:
        answers = (each.expand(project, command) for each in ECOSYSTEMS)
        inner = next((answer for answer in answers if answer is not None), None)
        if inner is None:
            yield command
        elif depth < _DEEPEST:
            yield from (leaf for each in inner for leaf in leaves(each, depth + 1))

    every = islice((leaf for command in commands for leaf in leaves(command, 0)), _MOST_COMMANDS)
    return [command for command in every if project.has_folder(command.cwd)]


def _first_test(commands: Iterable[Command], ecosystem: Ecosystem) -> Command | None:
    return next((each for each in commands if any(map(each.matches, ecosystem.test_commands))), None)


def _containers(project: Project, jobs: Sequence[ProjectJob], notes: list[str]) -> list[Container]:
    """Those that CI starts for the tests. Where no CI tells, the servers of the Compose file."""
    declared = [container for job in jobs for container in job.containers]
    try:
        if not jobs:
            return [each for each in of_compose_file(project) if services.server_for(each)]
        started = [each for job in jobs for command in job.commands for each in of_command(project, command)]
    except LoopError as error:
        notes.append(f"The Compose file could not be read. {error.cause}")
        started = []
    return list({(each.image, *each.ports.values()): each for each in (*declared, *started)}.values())


def _with_generators(
    step: Sourced[Verify], jobs: Sequence[ProjectJob], tests: Sequence[Command]
) -> Sourced[Verify]:
    """The step, after whatever CI runs before its tests to write code."""
    before = (command for job in jobs for command in takewhile(lambda each: each not in tests, job.commands))
    own = [
        each.text
        for each in before
        if each.matches(_GENERATORS) and each.is_whole and each.cwd == step.value.cwd
    ]
    if not own or is_linter(step.value):
        return step
    return replace(step, value=step.value.replace(build=" && ".join(filter(None, [*own, step.value.build]))))


def _toolchains(project: Project, jobs: Sequence[ProjectJob]) -> dict[str, Sourced[str]]:
    """CI's versions, except where a file such as .nvmrc pins one. A copy would fall behind it."""
    pins = pins_of(Toolchains(), lambda name: project.text(name).encode())
    pinned = {pin.tool for pin in pins if not pin.is_minimum}
    versions = ((tool, version, job.source) for job in jobs[::-1] for tool, version in job.versions.items())
    return {
        tool: Sourced(plain, source)
        for tool, version, source in versions
        if tool not in pinned and (plain := plain_version(tool, version))
    }


def _variables(tests: Sequence[Command]) -> Mapping[str, Sourced[str]]:
    given = {name: Sourced(value, test.source) for test in tests[::-1] for name, value in test.env.items()}
    return {
        name: each
        for name, each in given.items()
        if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and not _NOT_FOR_THE_SANDBOX.fullmatch(name)
        if "/home/runner" not in each.value
    }


def _env(
    found: Sequence[Suggestion], tests: Sequence[Command], hosts: Sequence[str]
) -> dict[str, Sourced[str]]:
    env: dict[str, Sourced[str]] = {}
    for name, each in _variables(tests).items():
        value = each.value
        # In a job's container, a service's name is its host's.
        for host in map(re.escape, hosts):
            whole = f"^{host}$|" if "HOST" in name.upper() else ""
            value = re.sub(
                rf"{whole}(?:(?<=@)|(?<=//)){host}(?=(?::\d+)?(?:/|$))|^{host}(?=:\d+$)", "127.0.0.1", value
            )
        env |= {name: Sourced(value, each.source)} if is_known(value) else {}
    folders = [*(folder for each in found for folder in each.path), *([services.PROGRAMS] if hosts else [])]
    own = {"PATH": ":".join([*folders, "$PATH"])} if folders else {}
    own |= {name: value for each in found for name, value in each.env.items()}
    return env | {name: Sourced(value, "") for name, value in own.items()}


def _notes(
    found: Iterable[Suggestion],
    jobs: Sequence[ProjectJob],
    tests: Sequence[Command],
    containers: Sequence[Container],
) -> Iterator[str]:
    for suggestion in (each for each in found if each.is_untried):
        yield f"The commands for {suggestion.ecosystem} have never been run on any project."
    if unknown := [name for name, each in _variables(tests).items() if not is_known(each.value)]:
        yield f"CI sets {listed(unknown, 8)} from secrets or at run time. Add what the tests need to `env`."
    for container in (each for each in containers if not services.server_for(each)):
        yield (
            f"{container.source} starts {listed([container.image])}, which the sandbox cannot. "
            "If the tests need it, start it in an earlier step of the job, "
            "and forward its port under `services`."
        )
    installs = (each for job in jobs for each in job.commands if each.matches("apt(?:-get)?.* install"))
    if packages := [word for each in installs for word in without(each.words[1:], "-.*|install")]:
        yield (
            f"CI installs the system packages {listed(packages, 8)}. "
            "If the tests need them, install them in an earlier step of the job."
        )
