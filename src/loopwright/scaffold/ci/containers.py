"""The containers that tests use: a job's `services`, `docker run`, a Compose file or an action."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from loopwright.ecosystems.commands import Command, plain, quoted, with_variables, without
from loopwright.ecosystems.project import Project, table
from loopwright.models.yaml_text import parse_yaml
from loopwright.scaffold.ci.expressions import as_text

_SERVER_ACTION = re.compile(r"[\w.-]+/[\w.-]*?(postgres|mysql|mariadb|redis|mongo)[\w.-]*@")
_DOCKER_OPTIONS = (
    r"-[epvuhw]|--(?:env|publish|name|volume|user|network|hostname|mount|tmpfs|restart|health-.*)"
)


@dataclass(frozen=True)
class Container:
    name: str
    image: str
    source: str
    env: Mapping[str, str]
    ports: Mapping[str, str]
    """The machine's port for each of the container's."""


def of_service(
    name: str, settings: Mapping[str, Any], source: str, fill: Callable[[object], str]
) -> list[Container]:
    """Workflows and Compose files describe a service alike. One without an image is built or switched off."""
    given = settings.get("env", settings.get("environment"))
    env = {key: fill(value) for key, value in table(given).items()} | _assignments(map(fill, _items(given)))
    image = fill(settings.get("image"))
    return (
        [Container(name, image, source, env, _ports(map(fill, _items(settings.get("ports")))))]
        if image
        else []
    )


def of_action(uses: str, given: Mapping[str, str], source: str) -> list[Container]:
    """An action that starts a server. Its inputs are given the names that the server's image knows."""
    if not (found := _SERVER_ACTION.match(uses)):
        return []
    server = found[1]
    inputs = {re.sub(rf"^{server}(?:ql)?[ _-]", "", name).upper(): value for name, value in given.items()}
    env = {f"{server.upper()}_{re.sub('[ -]', '_', name)}": value for name, value in inputs.items()}
    ports = {"": inputs["PORT"]} if inputs.get("PORT", "").isdigit() else {}
    return [Container(server, f"{server}:{inputs.get('VERSION', '')}", source, env, ports)]


def of_command(project: Project, command: Command) -> list[Container]:
    if command.matches("docker run.* (?:-d|--detach)"):
        images = without(command.words[2:], "-.*", _DOCKER_OPTIONS)[:1]
        env, ports = (
            _assignments(command.values_of("-e", "--env")),
            _ports(command.values_of("-p", "--publish")),
        )
        return [Container(plain(image), plain(image), command.source, env, ports) for image in images]
    if not command.matches("docker[ -]compose.* up"):
        return []
    files = [command.path(quoted(name)) for name in command.values_of("-f", "--file")]
    named = without(command.words[command.words.index("up") + 1 :], "-.*", "--wait-timeout")
    return [each for each in of_compose_file(project, files) if not named or each.name in named]


def of_compose_file(project: Project, files: Iterable[str] = ()) -> list[Container]:
    paths = [*filter(project.has, files), *project.matching(r"(docker-)?compose\.ya?ml")]
    if not paths:
        return []
    services = table(parse_yaml(project.text(paths[0]).encode(), paths[0]).data, "services")
    return [
        each
        for name, settings in services.items()
        for each in of_service(name, table(settings), paths[0], _with_defaults)
    ]


def _with_defaults(value: object) -> str:
    return with_variables(as_text(value), {})


def _items(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _assignments(entries: Iterable[str]) -> dict[str, str]:
    return {name: value for name, _, value in (entry.partition("=") for entry in entries)}


def _ports(entries: Iterable[str]) -> dict[str, str]:
    """A port that Docker would choose freely keeps its number."""
    found = (re.search(r"(?:(\d{1,5}):)?(\d{1,5})(?:/tcp)?$", entry) for entry in entries)
    return {each[2]: each[1] or each[2] for each in found if each}
