"""Postgres, MySQL and Redis as programs in the sandbox, in place of the containers that CI starts."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from loopwright.ecosystems.commands import Command, is_known, plain, without
from loopwright.models.config import Service
from loopwright.scaffold.ci.containers import Container

PROGRAMS = "$HOME/servers/bin"
_CREATES = re.compile(r"(?i)create database (?:if not exists )?[\\\"`]*(\w+)")
_CREATEDB_OPTIONS = r"-[hpUOETl]|--(?:host|port|username|owner|encoding|template|locale)"
_INSTALLER = (
    "import asyncio, os, sys, rattler; "
    'found = asyncio.run(rattler.solve(["conda-forge"], sys.argv[2:], '
    "virtual_packages=rattler.VirtualPackage.detect())); "
    "asyncio.run(rattler.install(found, sys.argv[1], show_progress=False)); os._exit(0)"
)


@dataclass(frozen=True)
class Server:
    packages: list[str]
    """Those of conda-forge."""
    setup: list[str]
    service: Service


def server_for(container: Container, commands: Sequence[Command] = ()) -> Server | None:
    """None for an image that is none of these. CI's `commands` may create databases in it."""
    name, _, tag = container.image.rpartition("/")[2].partition("@")[0].partition(":")
    version = re.match(r"\d+", tag)
    make = _SERVERS.get(name)
    return make(container, version[0] if version else "", commands) if make else None


def _created(commands: Sequence[Command], client: str) -> list[str]:
    """The databases that statements for this client create."""
    texts = (command.text for command in commands if command.matches(client))
    return [name for text in texts for name in _CREATES.findall(text)]


def installing(packages: list[str]) -> list[str]:
    """Commands that install servers into $HOME, with no need of root."""
    return [
        'python3 -m venv "$HOME/rattler" && "$HOME/rattler/bin/pip" install py-rattler',
        f'"$HOME/rattler/bin/python" -c {shlex.quote(_INSTALLER)} "$HOME/servers" {shlex.join(packages)}',
    ]


def _port(container: Container, usual: str) -> str:
    return container.ports.get(usual) or next(iter(container.ports.values()), usual)


def _setting(container: Container, *names: str) -> str:
    values = (container.env.get(name, "") for name in names)
    return next((value for value in values if value and is_known(value) and value.isprintable()), "")


def _postgres(container: Container, version: str, commands: Sequence[Command]) -> Server:
    user = _setting(container, "POSTGRES_USER", "POSTGRES_USERNAME") or "postgres"
    database = _setting(container, "POSTGRES_DB", "POSTGRES_DATABASE") or user
    port = _port(container, "5432")
    data = f'"$HOME/postgres-{port}"'
    # Any password is accepted, since only the task's own commands can connect.
    setup = [f"initdb --auth=trust --username={shlex.quote(user)} {data}"]
    named = (
        without(each.words[1:], "-.*", _CREATEDB_OPTIONS) for each in commands if each.matches("createdb")
    )
    others = [*_created(commands, "psql"), *(plain(words[0]) for words in named if words)]
    for name in dict.fromkeys(name for name in (database, *others) if name != "postgres"):
        statement = "CREATE DATABASE " + _sql(name, '"')
        setup.append(f"echo {shlex.quote(statement)} | postgres --single -D {data} postgres")
    run = f"postgres -D {data} -p {port} -k /tmp -c fsync=off"
    package = f"postgresql {version}.*" if version else "postgresql"
    return Server([package], setup, Service(run=run, ready=f"pg_isready -h 127.0.0.1 -p {port}"))


def _mysql(container: Container, _version: str, commands: Sequence[Command]) -> Server:
    user, password, root_password, database = (
        _setting(container, f"MYSQL_{name}", f"MARIADB_{name}")
        for name in ("USER", "PASSWORD", "ROOT_PASSWORD", "DATABASE")
    )
    databases = dict.fromkeys(filter(None, [database, *_created(commands, "mysql|mariadb")]))
    statements = [f"CREATE DATABASE {_sql(name, '`')};" for name in databases]
    for name, secret in {user or "root": password, "root": root_password}.items():
        account = f"{_sql(name)}@'%'"
        statements += [
            f"CREATE USER {account} IDENTIFIED BY {_sql(secret)};",
            f"GRANT ALL ON *.* TO {account};",
        ]
    port = _port(container, "3306")
    data = f'"$HOME/mysql-{port}"'
    server = f"mysqld --no-defaults --datadir={data}"
    setup = [
        f"printf '%s\\n' {shlex.join(statements)} > {data}.sql",
        f"{server} --initialize-insecure --init-file={data}.sql",
    ]
    # Without names, a client on loopback is any host, and not the `localhost` whose root has no password.
    run = f"{server} --port={port} --socket={data}.sock --bind-address=127.0.0.1"
    run += " --skip-name-resolve --mysqlx=OFF"
    ready = f"mysqladmin --no-defaults --host=127.0.0.1 --port={port} ping"
    return Server(["mysql-server 8.*", "mysql-client"], setup, Service(run=run, ready=ready))


def _redis(container: Container, _version: str, _commands: Sequence[Command]) -> Server:
    port = _port(container, "6379")
    service = Service(
        run=f"redis-server --port {port} --bind 127.0.0.1 -::1 --dir /tmp", ready=f"redis-cli -p {port} ping"
    )
    return Server(["redis-server"], [], service)


def _sql(text: str, quote: str = "'") -> str:
    escaped = text.replace("\\", "\\\\") if quote == "'" else text
    return quote + escaped.replace(quote, quote * 2) + quote


_SERVERS: dict[str, Callable[[Container, str, Sequence[Command]], Server]] = {
    **dict.fromkeys(("postgres", "postgresql"), _postgres),
    **dict.fromkeys(("mysql", "mariadb"), _mysql),
    **dict.fromkeys(("redis", "valkey"), _redis),
}
