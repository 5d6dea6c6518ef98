"""Where the versions of each toolchain are installed, and how one is downloaded."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Distribution:
    title: str
    program: str
    asking: str
    """The argument that makes the program print its version."""
    answer: str
    """A regular expression for the version in what it prints."""
    places: tuple[str, ...]
    """Globs of installations, each of which holds `bin`. They may start with a variable."""
    advice: str
    """A command that installs `{version}` where it is found."""
    download: str | None = None
    """A script that installs $VERSION in one of the `places` under $HOME."""
    mirror: str | None = None
    """The variable that names another source for the download."""
    home_variable: str | None = None
    """The variable with which a project chooses an installation itself."""


def _managed(*names: str, within: str = "") -> tuple[str, ...]:
    """Where asdf and mise keep a tool."""
    managers = ("$ASDF_DATA_DIR", "$HOME/.asdf", "$MISE_DATA_DIR", "$HOME/.local/share/mise")
    return tuple(f"{manager}/installs/{name}/*{within}" for manager in managers for name in names)


_GET_PYTHON = """
command -v uv >/dev/null || { python3 -m venv ~/uv; ~/uv/bin/pip install --quiet uv; PATH=~/uv/bin:$PATH; }
UV_PYTHON_INSTALL_DIR=~/.local/share/uv/python uv python install --no-config "$VERSION"
"""
_GET_NODE = """
from=${NODEJS_ORG_MIRROR:-https://nodejs.org/dist}
get() { curl --fail --silent --show-error --location --connect-timeout 20 --output "$2" "${from%/}/$1"; }
get index.tab index.tab
release=$(awk -v wanted="v$VERSION." 'index($1 ".", wanted) == 1 { print $1; exit }' index.tab)
[ -n "$release" ] || { echo "There is no such release."; exit 1; }
archive=node-$release-$(uname -sm | tr 'A-Z ' 'a-z-' | sed 's/x86_64/x64/; s/aarch64/arm64/').tar.gz
get "$release/$archive" "$archive"
get "$release/SHASUMS256.txt" sums
grep " $archive$" sums | if command -v sha256sum >/dev/null; then sha256sum -c -; else shasum -a 256 -c -; fi
mkdir -p ~/.nvm/versions/node
tar -xzf "$archive" -C ~/.nvm/versions/node
"""
_GET_GO = """
export GOMODCACHE=~/go/pkg/mod GOFLAGS=
release=$(GOTOOLCHAIN=local go list -m -f '{{.Version}}' "go@$VERSION")
GOTOOLCHAIN=go$release go version
"""
_GET_RUST = """
export RUSTUP_HOME=~/.rustup
rustup toolchain install --no-self-update --profile minimal --component clippy,rustfmt "$VERSION"
"""

DISTRIBUTIONS = {
    "python": Distribution(
        "Python",
        "python3",
        "--version",
        r"Python ([\d.]*\d)",
        (
            "$RUNNER_TOOL_CACHE/Python/*/*",
            "$PYENV_ROOT/versions/[0-9]*",
            "$HOME/.pyenv/versions/[0-9]*",
            "$UV_PYTHON_INSTALL_DIR/cpython-*",
            "$HOME/.local/share/uv/python/cpython-*",
            *_managed("python"),
        ),
        "uv python install {version}",
        _GET_PYTHON,
        "UV_PYTHON_INSTALL_MIRROR",
    ),
    "node": Distribution(
        "Node",
        "node",
        "--version",
        r"v([\d.]*\d)",
        (
            "$RUNNER_TOOL_CACHE/node/*/*",
            "$NVM_DIR/versions/node/*",
            "$HOME/.nvm/versions/node/*",
            "$HOME/.local/share/fnm/node-versions/*/installation",
            "$HOME/.volta/tools/image/node/*",
            *_managed("node", "nodejs"),
        ),
        "nvm install {version}",
        _GET_NODE,
        "NODEJS_ORG_MIRROR",
    ),
    "go": Distribution(
        "Go",
        "go",
        "version",
        r" go([\d.]*\d)",
        (
            "$RUNNER_TOOL_CACHE/go/*/*",
            "$HOME/sdk/go*",
            "$HOME/go/pkg/mod/golang.org/toolchain@*",
            *_managed("go"),
            *_managed("golang", within="/go"),
        ),
        "mise install go@{version}",
        _GET_GO,
        "GOPROXY",
        "GOTOOLCHAIN",
    ),
    "rust": Distribution(
        "Rust",
        "rustc",
        "--version",
        r"rustc ([\d.]*\d) ",
        ("$RUSTUP_HOME/toolchains/*", "$HOME/.rustup/toolchains/*"),
        "rustup toolchain install {version}",
        _GET_RUST,
        "RUSTUP_DIST_SERVER",
        "RUSTUP_HOME",
    ),
    "java": Distribution(
        "JDK",
        "javac",
        "-version",
        r"javac (?:1\.)?([\d.]*\d)",
        (
            "$JAVA_HOME",
            "$RUNNER_TOOL_CACHE/Java_*/*/*",
            "/usr/lib/jvm/*",
            "/Library/Java/JavaVirtualMachines/*/Contents/Home",
            "$HOME/.sdkman/candidates/java/*",
            *_managed("java"),
        ),
        "sudo apt-get install openjdk-{version}-jdk",
        home_variable="JAVA_HOME",
    ),
}
