"""Which parts of the machine the programs on PATH need in order to run."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")))
_NEVER = tuple(map(Path, ("/dev", "/etc", "/proc", "/run", "/sys", "/var/run")))
_SYSTEM_SETTINGS = (
    "alternatives", "ca-certificates", "fonts", "java*", "ld.so.*", "locale.alias", "localtime", "maven",
    "mime.types", "nsswitch.conf", "os-release", "perl", "php", "pki/ca-trust", "pki/tls/certs", "protocols",
    "python3*", "services", "ssl/certs", "ssl/openssl.cnf", "timezone",
)  # fmt: skip
_NETWORK_SETTINGS = ("hosts", "npmrc", "pip.conf", "resolv.conf", "uv")
_SIGNS_OF_AN_INSTALLATION = ("lib", "lib64", "libexec", "share", "pkg", "versions", "installs", "tools")
_HOME_VARIABLES = (
    "ASDF_DATA_DIR", "CONDA_PREFIX", "DOTNET_ROOT", "GOROOT", "JAVA_HOME", "PYENV_ROOT", "RBENV_ROOT",
    "RUSTUP_HOME", "VOLTA_HOME",
)  # fmt: skip
_OTHER_VARIABLES = ("LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "PYENV_VERSION", "RUSTUP_TOOLCHAIN", "TZ")
_CERTIFICATE_VARIABLES = (
    "CARGO_HTTP_CAINFO", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT",
    "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE",
)  # fmt: skip
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")


def _home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or Path.home())


def search_path(environ: Mapping[str, str]) -> list[Path]:
    """A relative entry would let the repository supply `git` or `bash`."""
    entries = environ.get("PATH", os.defpath).split(os.pathsep)
    return list(dict.fromkeys(Path(os.path.normpath(entry)) for entry in entries if entry.startswith("/")))


def variables(environ: Mapping[str, str], network: bool) -> dict[str, str]:
    """The job's variables that toolchains need."""
    rustup = _home(environ) / ".rustup"
    defaults = {"RUSTUP_HOME": str(rustup)} if os.access(rustup, os.R_OK) else {}
    names = (*_HOME_VARIABLES, *_OTHER_VARIABLES, *((*_CERTIFICATE_VARIABLES, *_PROXY_VARIABLES) * network))
    return defaults | {name: environ[name] for name in names if environ.get(name)}


def settings(environ: Mapping[str, str], network: bool) -> list[Path]:
    """The files of /etc that programs need. The rest may hold passwords and keys."""
    patterns = (*_SYSTEM_SETTINGS, *(_NETWORK_SETTINGS * network))
    found = [path for pattern in patterns for path in Path("/etc").glob(pattern)]
    return found + [Path(environ[name]) for name in _CERTIFICATE_VARIABLES * network if environ.get(name)]


def installations(environ: Mapping[str, str]) -> list[Path]:
    """The folders behind PATH, outside the system's own, none inside another."""
    home = _home(environ)
    personal = (
        home / ".local/share",
        home / ".config",
        Path(tempfile.gettempdir()),
        Path("/tmp"),
        Path.cwd(),
    )

    def may_show(folder: Path) -> bool:
        real = folder.resolve()
        if any(place.resolve().is_relative_to(real) for place in personal):
            return False
        return os.access(folder, os.R_OK) and not any(map(folder.is_relative_to, (*SYSTEM, *_NEVER)))

    homes = variables(environ, network=False)
    found = {Path(homes[name]) for name in _HOME_VARIABLES if homes.get(name, "").startswith("/")}
    waiting, seen = search_path(environ), set()
    while waiting:
        folder = waiting.pop()
        if folder in seen or not os.access(folder, os.R_OK) or not folder.is_dir():
            continue
        seen.add(folder)
        found |= {folder, *_prefixes(folder)}
        waiting += [folder.resolve(), *_link_targets(folder)]
    shown = {folder for folder in found if may_show(folder)}
    return sorted(folder for folder in shown if shown.isdisjoint(folder.parents))


def _prefixes(folder: Path) -> Iterator[Path]:
    """A folder such as ~/.cargo holds a `bin` and a login, but no installation."""
    if folder.name in ("bin", "sbin", "shims") and any(
        (folder.parent / sign).exists() for sign in _SIGNS_OF_AN_INSTALLATION
    ):
        yield folder.parent
    yield from (parent for parent in folder.parents if parent.name == "node_modules")


def _link_targets(folder: Path) -> set[Path]:
    with os.scandir(folder) as entries:
        links = [Path(entry) for entry in entries if entry.is_symlink()]
    return {Path(os.path.normpath(folder / link.readlink())).parent for link in links}
