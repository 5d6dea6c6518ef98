"""Which parts of the machine the programs on PATH need in order to run."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from loopwright.ecosystems import ECOSYSTEMS, from_all

SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")))
_NEVER = tuple(map(Path, ("/dev", "/etc", "/proc", "/run", "/sys", "/var/run")))
_SYSTEM_SETTINGS = (
    "alternatives", "ca-certificates", "fonts", "java*", "ld.so.*", "locale.alias", "localtime", "maven",
    "mime.types", "nsswitch.conf", "os-release", "perl", "php", "pki/ca-trust", "pki/tls/certs", "protocols",
    "python3*", "services", "ssl/certs", "ssl/openssl.cnf", "timezone",
)  # fmt: skip
_NETWORK_SETTINGS = ("hosts", "npmrc", "pip.conf", "resolv.conf", "uv")
_SIGNS_OF_AN_INSTALLATION = ("lib", "lib64", "libexec", "share", "pkg", "versions", "installs", "tools")
_PERSONAL = (".aws", ".config", ".docker", ".gnupg", ".kube", ".local/share", ".ssh")
_LOGINS = (
    ".condarc", ".env", ".env.*", ".git/config", ".git-credentials", ".netrc", ".npmrc", ".pypirc",
    "auth.json", "credentials", "credentials.json", "credentials.toml", "etc/npmrc", "pip.conf",
)  # fmt: skip
_HOME_VARIABLES = from_all(lambda each: each.home_variables)
_OTHER_VARIABLES = ("LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "TZ", *from_all(lambda each: each.other_variables))
_CERTIFICATE_VARIABLES = (
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    *from_all(lambda each: each.certificate_variables),
)
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")


def _home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or Path.home())


def search_path(environ: Mapping[str, str]) -> list[Path]:
    """The absolute entries of PATH. A relative one would let the repository supply `git` or `bash`."""
    entries = environ.get("PATH", os.defpath).split(os.pathsep)
    return list(dict.fromkeys(Path(os.path.normpath(entry)) for entry in entries if entry.startswith("/")))


def variables(environ: Mapping[str, str], network: bool) -> dict[str, str]:
    """The job's variables that toolchains need."""
    usual = {
        name: _home(environ) / folder for each in ECOSYSTEMS for name, folder in each.default_homes.items()
    }
    defaults = {name: str(folder) for name, folder in usual.items() if os.access(folder, os.R_OK)}
    names = (*_HOME_VARIABLES, *_OTHER_VARIABLES, *((*_CERTIFICATE_VARIABLES, *_PROXY_VARIABLES) * network))
    return defaults | {name: environ[name] for name in names if environ.get(name)}


def settings(environ: Mapping[str, str], network: bool) -> list[Path]:
    """The files of /etc that programs need. The rest may hold passwords and keys."""
    patterns = (*_SYSTEM_SETTINGS, *(_NETWORK_SETTINGS * network))
    found = [path for pattern in patterns for path in Path("/etc").glob(pattern)]
    return found + [Path(environ[name]) for name in _CERTIFICATE_VARIABLES * network if environ.get(name)]


def installations(environ: Mapping[str, str]) -> list[Path]:
    """The folders and programs behind PATH, outside the system's own, none inside another."""
    job = (environ.get(name, "/") for name in ("GITHUB_WORKSPACE", "RUNNER_TEMP"))
    personal = [Path(place).resolve() for place in (*job, tempfile.gettempdir(), "/tmp", ".")]
    personal += [(_home(environ) / name).resolve() for name in _PERSONAL]
    decided = tuple(f"{folder}/" for folder in (*SYSTEM, *_NEVER))

    def may_show(path: Path) -> bool:
        if f"{path}/".startswith(decided) or not os.access(path, os.R_OK):
            return False
        real = path.resolve()
        holds_more = any(place.is_relative_to(real) for place in personal)
        return not holds_more and not any(map(real.is_relative_to, _NEVER))

    homes = variables(environ, network=False)
    found = {Path(homes[name]) for name in _HOME_VARIABLES if homes.get(name, "").startswith("/")}
    waiting, seen = search_path(environ), set()
    while waiting:
        folder = waiting.pop()
        if folder in seen or not os.access(folder, os.R_OK | os.X_OK) or not folder.is_dir():
            continue
        seen.add(folder)
        programs = _linked_programs(folder.resolve())
        found |= {folder, *_prefixes(folder), *programs}
        waiting += [folder.resolve(), *{program.parent for program in programs}]
    allowed = set(filter(may_show, found))
    shown = allowed | set(filter(may_show, map(Path.resolve, allowed)))
    return sorted(path for path in shown if shown.isdisjoint(path.parents))


def logins(shown: Sequence[Path]) -> list[Path]:
    """The files at the top of installations in which tools keep passwords."""
    found = (path for folder in shown for pattern in _LOGINS for path in folder.glob(pattern))
    return [path for path in found if path.resolve() == path and path.is_file()]


def _prefixes(folder: Path) -> Iterator[Path]:
    """The installation that holds a folder of programs. ~/.cargo, which also holds a login, is none."""
    if folder.name in ("bin", "sbin", "shims") and any(
        (folder.parent / sign).exists() for sign in _SIGNS_OF_AN_INSTALLATION
    ):
        yield folder.parent
    yield from (parent for parent in folder.parents if parent.name == "node_modules")


def _linked_programs(folder: Path) -> set[Path]:
    """Where the folder's links to programs lead next."""
    with os.scandir(folder) as entries:
        links = [entry for entry in entries if entry.is_symlink() and os.access(entry, os.X_OK)]
    targets = (os.path.normpath(folder / Path(link).readlink()) for link in links if link.is_file())
    return set(map(Path, targets))
