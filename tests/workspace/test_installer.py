"""The real package managers, in the real sandbox, against a registry on loopback."""

import os
import sys
import time
from pathlib import Path

import pytest

from loopwright.agents.tools.packages import InstallTool
from loopwright.agents.tools.session import ToolSession
from loopwright.ecosystems.dependencies.approval import ANY_PACKAGE
from loopwright.errors import LoopError, PatchError
from loopwright.loops.config import load_config
from loopwright.workspace.installer import Installer, InstallFailed
from tests.rig import PATH, Repo, loop_yaml, need
from tests.workspace.test_submodules import point

COPYING = ["cp requirements.txt $HOME/installed", "cp requirements.txt /tmp/also", "cp requirements.txt lib"]
"""A stand-in for a manager, which installs to each place that can be written."""


@pytest.fixture
def installer_of(checkout_of):
    def prepare(files, environ=None, **settings):
        checkout = checkout_of(files, environ, **settings)
        return checkout, Installer(checkout, load_config(loop_yaml(**settings).encode()), ANY_PACKAGE)

    return prepare


def use_tool(checkout, installer, *packages):
    session = ToolSession(checkout, time.monotonic() + 600, installer=installer)
    return InstallTool.model_validate({"packages": list(packages)}).use(session)


def changed(checkout):
    return checkout.git.fields("diff-tree", "-r", "-z", "--name-only", checkout.base, checkout.snapshot())


@pytest.mark.parametrize("sandbox", [{}, "none"])
def test_each_tree_has_its_own_dependencies_and_scratch_files_go_along(installer_of, sandbox):
    setup = [command.replace("/tmp", "$TMPDIR") for command in COPYING]
    checkout, installer = installer_of({"requirements.txt": "a\n"}, setup=setup, sandbox=sandbox)
    checkout.shell.run("echo mine > $TMPDIR/notes; echo b > requirements.txt; touch new.py", 60)
    assert use_tool(checkout, installer) == "Installed."
    assert changed(checkout) == ["new.py", "requirements.txt"]
    head, seen = checkout.snapshot(), []
    for tree in (head, checkout.base, head):
        checkout.switch(tree)
        seen.append(checkout.shell.run("cat ~/installed $TMPDIR/also lib $TMPDIR/notes | xargs", 60).output)
    assert seen == ["b b b mine\n", "a a a mine\n", "b b b mine\n"]


def test_nothing_that_the_patch_or_an_agent_wrote_is_there_while_the_network_is(installer_of):
    # A toolchain below /tmp shows there too, as a mount.
    finding = "find . ~ /tmp -xdev -name .git -prune -o -type f -print0"
    listing = f'found=$({finding} | xargs -0 grep -l theirs); echo "[$found]" > ~/seen'
    files = {"requirements.txt": "a\n", "install.sh": "true\n"}
    checkout, installer = installer_of(files, setup=["sh install.sh", listing.replace("theirs", "thei[r]s")])
    checkout.shell.run(
        "echo ': theirs' | tee install.sh new.py ~/.profile /tmp/x; echo b > requirements.txt", 60
    )
    use_tool(checkout, installer)
    assert checkout.shell.run("cat ~/seen install.sh", 60).output == "[]\n: theirs\n"


def test_a_failed_install_loses_no_work_and_an_outage_is_not_the_patchs_fault(installer_of):
    outage = "! grep -q down requirements.txt || { echo 'Could not resolve host: registry.test'; false; }"
    refusal = "grep -q a lib || { echo 'ERROR: No matching distribution found for b'; false; }"
    checkout, installer = installer_of({"requirements.txt": "a\n"}, setup=[*COPYING, outage, refusal])
    checkout.shell.run("echo b > requirements.txt; touch new.py", 60)
    with pytest.raises(InstallFailed, match="No matching distribution"):
        use_tool(checkout, installer)
    assert changed(checkout) == ["new.py", "requirements.txt"]
    assert checkout.shell.run("cat lib", 60).output == "a\n"
    with pytest.raises(LoopError) as raised:
        installer.install(checkout.git.with_files(checkout.base, {"requirements.txt": b"down\n"}))
    assert raised.value.is_transient


def test_the_maker_gets_an_update_that_the_source_does_not_suit_yet(installer_of):
    files = {"requirements.txt": "a\n", "source": "a\n"}
    checkout, installer = installer_of(files, setup=[*COPYING, "touch litter-$(cat source); cmp lib source"])
    checkout.write("requirements.txt", b"b\n")
    assert "`touch litter-$(cat source); cmp lib source` exited 1" in use_tool(checkout, installer)
    assert checkout.shell.run("cp lib source", 60).ok
    assert use_tool(checkout, installer) == "Installed."
    assert changed(checkout) == ["requirements.txt", "source"]


def test_a_lock_file_that_is_written_by_hand_brings_in_nothing(installer_of):
    checkout, installer = installer_of({"package-lock.json": "{}"}, setup=["true"])
    installer.resolved = set()
    checkout.write("package-lock.json", b'{"packages": {"node_modules/other": {"version": "1.0.0"}}}')
    with pytest.raises(PatchError, match="did not put there: `other`"):
        use_tool(checkout, installer)


def test_services_and_submodules_are_there_with_the_patchs_dependencies(repo, installer_of):
    library = Repo.create(repo.path.parent / "library")
    point(repo, "lib", library.commit({"answer": "42\n"}), "../library")
    socket = "python -S -c 'import socket, time; s = socket.socket(socket.AF_UNIX); {}'"
    serving = socket.format('s.bind("/tmp/db"); s.listen(); time.sleep(600)')
    asking = socket.format('s.connect("/tmp/db")')
    checkout, installer = installer_of(
        {"requirements.txt": "a\n"}, setup=["cp lib/answer ~"], services=[{"run": serving, "ready": asking}]
    )
    checkout.write("requirements.txt", b"b\n")
    use_tool(checkout, installer)
    assert checkout.shell.run(f"{asking} && cat ~/answer lib/answer", 60).output == "42\n42\n"
    assert changed(checkout) == ["requirements.txt"]


def test_pip(installer_of, registry):
    pip = f"python3 -m pip install -q --disable-pip-version-check -i {registry.url}/simple"
    environ = {"PATH": os.pathsep.join([f"{sys.base_prefix}/bin", PATH])}
    checkout, installer = installer_of(
        {"requirements.txt": "# None yet.\n"}, environ, setup=[f"{pip} --target ~/lib -r requirements.txt"]
    )
    checkout.write("requirements.txt", b"words==1.0.0\n")
    use_tool(checkout, installer)
    assert checkout.shell.run("cd ~/lib && python3 -c 'import words; words.hello()'", 60).ok


def test_go(installer_of, registry):
    checkout, installer = installer_of(
        {"go.mod": "module example.test/a\n\ngo 1.18\n"},
        {"PATH": os.pathsep.join([PATH, str(need("go").parent)])},
        setup=["go mod download"],
        env={"GOPROXY": f"{registry.url}/go", "GOSUMDB": "off"},
    )
    checkout.write("a.go", b'package a\n\nimport "example.test/words"\n\nvar A = words.Hello()\n')
    use_tool(checkout, installer, {"manifest": "go.mod", "name": "example.test/words"})
    assert changed(checkout) == ["a.go", "go.mod", "go.sum"]
    assert checkout.read("go.mod").endswith(b"require example.test/words v1.0.0\n")
    assert checkout.shell.run("go build ./...", 120).ok


def test_cargo(installer_of, registry):
    mirror = (
        f'[source.crates-io]\nreplace-with = "m"\n[source.m]\nregistry = "sparse+{registry.url}/cargo/"\n'
    )
    files = {
        ".cargo/config.toml": mirror,
        "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
        "Cargo.lock": 'version = 3\n\n[[package]]\nname = "a"\nversion = "0.1.0"\n',
        "src/lib.rs": "",
    }
    environ = {
        "PATH": os.pathsep.join([PATH, str(need("cargo").parent)]),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
    }
    checkout, installer = installer_of(files, environ, setup=["cargo fetch --locked"])
    checkout.write("src/lib.rs", b"pub use words::hello;\n")
    use_tool(checkout, installer, {"manifest": "Cargo.toml", "name": "words", "version": "1"})
    assert changed(checkout) == ["Cargo.lock", "Cargo.toml", "src/lib.rs"]
    assert checkout.shell.run("cargo check --offline --locked", 120).ok
