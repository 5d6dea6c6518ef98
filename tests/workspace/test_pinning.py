"""Commands run with the versions that the project pins. Each toolchain here only says its version."""

import hashlib
import io
import tarfile

import pytest

from loopwright.errors import LoopError
from tests.fakes.loopback import QuietHandler, serving
from tests.rig import need


def install(home, program, says):
    (home / "bin").mkdir(parents=True)
    (home / "lib").mkdir()
    (home / "bin" / program).write_text(f"#!/bin/sh\necho '{says}'\n")
    (home / "bin" / program).chmod(0o755)


def said(checkout, command):
    return checkout.shell.run(command, 60).output.strip()


@pytest.fixture
def mirror(tmp_path):
    """The variable that names a mirror of Node's releases, in which the archive of 91.2.0 is damaged."""
    need("curl")
    archives = {}
    for release in ("v90.10.0", "v90.1.5", "v91.2.0"):
        install(tmp_path / release, "node", release)
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode="w:gz") as archive:
            archive.add(tmp_path / release, f"node-{release}")
        archives[release] = content.getvalue()

    class Releases(QuietHandler):
        def do_GET(self):
            release = self.path.split("/")[1]
            if release == "index.tab":
                self.answer(200, "".join(f"{name}\tdate\n" for name in ["version", *archives]).encode())
            elif self.path.endswith(".txt"):
                digest = hashlib.sha256(archives[release]).hexdigest()
                lines = (f"{digest}  node-{release}-linux-{cpu}.tar.gz\n" for cpu in ("x64", "arm64"))
                self.answer(200, "".join(lines).encode())
            else:
                self.answer(200, archives[release] + b"\0" * (release == "v91.2.0"))

    with serving(Releases) as url:
        yield {"NODEJS_ORG_MIRROR": url}


def test_installed_versions_are_found_on_a_laptop_and_on_a_runner(checkout_of, home, tmp_path):
    for version in ("3.90.2", "3.90.10", "3.91.0"):
        install(home / ".pyenv/versions" / version, "python3", f"Python {version}")
    install(tmp_path / "cache/go/1.90.1/x64", "go", "go version go1.90.1 linux/amd64")
    install(home / ".sdkman/candidates/java/90-tem", "javac", "javac 90.0.1")
    for name in ("nightly-2090-01-01-x86_64-linux", "nightly-x86_64-linux"):
        install(home / ".rustup/toolchains" / name, "rustc", "rustc 1.90.0-nightly (0)")
    files = {".python-version": "3.90", "go.mod": "toolchain go1.90.1\n", "rust-toolchain": "nightly"}

    checkout = checkout_of(files, {"RUNNER_TOOL_CACHE": str(tmp_path / "cache")}, toolchains={"java": 90})

    assert said(
        checkout, "python3; go; javac; $JAVA_HOME/bin/javac; echo $RUSTUP_TOOLCHAIN"
    ).splitlines() == [
        "Python 3.90.10",
        "go version go1.90.1 linux/amd64",
        *["javac 90.0.1"] * 2,
        "nightly-x86_64-linux",
    ]
    assert checkout.notes == []


def test_a_minimum_replaces_only_a_version_that_is_too_old(checkout_of, home):
    install(home / ".nvm/versions/node/v90.0.0", "node", "v90.0.0")
    need("node")
    chosen = [
        said(checkout_of({"package.json": f'{{"engines": {{"node": ">={lowest}"}}}}'}), "node --version")
        for lowest in (4, 89)
    ]
    assert chosen[0] != chosen[1] == "v90.0.0"


def test_a_missing_version_is_downloaded_and_cannot_be_changed(checkout_of, mirror):
    checkout = checkout_of({".nvmrc": "90.1"}, mirror)
    assert said(checkout, "node") == "v90.1.5"
    assert "Read-only file system" in said(checkout, 'touch "$(command -v node)"')


def test_another_release_of_the_series_stands_in_and_that_is_said(checkout_of, home, mirror):
    install(home / ".nvm/versions/node/v90.3.0", "node", "v90.3.0")
    checkout = checkout_of({".nvmrc": "90.2.0"}, mirror)
    assert said(checkout, "node") == "v90.3.0"
    assert "asks for Node 90.2.0" in checkout.notes[0]
    with pytest.raises(LoopError, match=r"loop\.yaml asks for Node 90\.2\.0"):
        checkout_of({}, mirror, toolchains={"node": "90.2.0"})


@pytest.mark.parametrize(
    ("name", "version", "cause", "fix"),
    [
        (".nvmrc", "92", "no such release", "nvm install 92"),
        (".nvmrc", "91", "did NOT match", "toolchains: {node: system}"),
        (".java-version", "92", "JDK 92, which is not installed", "openjdk-92-jdk"),
    ],
)
def test_a_version_that_cannot_be_had_comes_with_its_fix(checkout_of, mirror, name, version, cause, fix):
    with pytest.raises(LoopError) as raised:
        checkout_of({name: version}, mirror)
    assert cause in raised.value.cause
    assert fix in raised.value.fix
