"""Programs on PATH run in the sandbox, and what lies beside them stays hidden."""

import tempfile
from pathlib import Path

import pytest

from tests.rig import HONEST_FIX, PATH, need

WORKS = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/data"'
ALONE = "#!/bin/sh\necho works"
PRIVATE = "private"
LAYOUTS = {
    "a prefix": ("sdk/bin", {"sdk/bin/tool": WORKS, "sdk/lib/data": "works", "sdk/etc/npmrc": PRIVATE}),
    "cargo": (
        ".cargo/bin",
        {".cargo/bin/tool": ALONE, ".cargo/credentials.toml": PRIVATE, ".cargo/config.toml": PRIVATE},
    ),
    "cargo with a lib": (
        ".cargo/bin",
        {".cargo/bin/tool": WORKS, ".cargo/lib/data": "works", ".cargo/credentials.toml": PRIVATE},
    ),
    "pipx": (
        ".local/bin",
        {
            ".local/bin/tool": Path("../share/pipx/tool/bin/tool"),
            ".local/share/pipx/tool/bin/tool": WORKS,
            ".local/share/pipx/tool/lib/data": "works",
            ".local/share/keyrings/login": PRIVATE,
        },
    ),
    "a chain of links": (
        "bin",
        {
            "bin/tool": Path("../links/tool"),
            "links/tool": Path("../sdk/bin/tool"),
            "sdk/bin/tool": WORKS,
            "sdk/lib/data": "works",
            "lib/notes": PRIVATE,
        },
    ),
    "a linked prefix": ("current/bin", {"current": Path("v1"), "v1/bin/tool": WORKS, "v1/lib/data": "works"}),
    "a linked bin": ("bin", {"bin": Path("v1/bin"), "v1/bin/tool": WORKS, "v1/lib/data": "works"}),
    "shims": (
        ".manager/shims",
        {
            ".manager/shims/tool": '#!/bin/sh\nexec "${0%/*}/../versions/1/bin/tool"',
            ".manager/versions/1/bin/tool": ALONE,
            ".manager/.git/config": PRIVATE,
        },
    ),
    "a script at home": ("bin", {"bin/tool": Path("../script"), "script": ALONE}),
    "a script among keys": (
        "bin",
        {"bin/tool": Path("../.ssh/script"), ".ssh/script": ALONE, ".ssh/key": PRIVATE},
    ),
    "a script in a project": (
        "bin",
        {"bin/tool": Path("../site/script"), "site/script": ALONE, "site/.env": PRIVATE},
    ),
    "a link to no program": (
        "bin",
        {"bin/tool": ALONE, "bin/notes": Path("../papers/notes"), "papers/notes": PRIVATE},
    ),
}


def lay_out(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_text(content)
            path.chmod(0o755 if content.startswith("#!") else 0o644)


@pytest.mark.parametrize(("entry", "files"), LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.slow
def test_a_toolchain_at_home_runs_and_shows_no_login(checkout_of, home, entry, files):
    lay_out(home, {**files, ".netrc": PRIVATE})
    shell = checkout_of(environ={"PATH": f"{home / entry}:{PATH}"}).shell

    assert shell.run("tool", 60).output.strip() == "works"
    assert shell.run(f"grep -Rsl {PRIVATE} {home}", 60).output == ""
    assert not shell.run(f"touch {home / entry}/planted", 60).ok


def test_a_toolchain_right_in_the_temporary_folder(checkout_of):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, tempfile.NamedTemporaryFile(dir="/tmp") as file:
        lay_out(Path(folder), {"bin/tool": WORKS, "lib/data": "works"})
        shell = checkout_of(environ={"PATH": f"{folder}/bin:/tmp:{PATH}"}).shell
        assert shell.run(f"tool && test ! -e {file.name} && touch /tmp/mine", 60).ok


def test_the_repository_cannot_supply_the_harness_with_programs(checkout_of):
    checkout = checkout_of(environ={"PATH": f".::{PATH}"}, env={"PATH": "$PWD:$PATH"})
    planting = "for name in git bash ~/.local/bin/git; do echo 'touch ran' > $name; chmod +x $name; done"
    assert checkout.shell.run(f"mkdir -p ~/.local/bin; {planting}", 60).ok
    checkout.snapshot()
    assert not (checkout.root / "ran").exists()


def test_a_venv_made_by_setup(run_loop, repo):
    site = "$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')"
    ran = run_loop(
        f"python -c 'import installed' && {HONEST_FIX}",
        setup=[
            "python3 -m venv --without-pip .venv",
            f"touch {site}/installed.py; echo $PWD > {site}/app.pth",
        ],
        env={"PATH": "$PWD/.venv/bin:$PATH"},
        verify=["python -c 'import installed'", "for test in tests/*.py; do python $test || exit; done"],
    )

    assert "failed before this change and passes now" in ran.text
    assert repo.git("diff", "--name-only", "main", "agent/TASK-1").split() == ["calc.py", "tests/test_sum.py"]


@pytest.mark.slow
def test_a_node_project(run_loop, repo):
    need("npm")

    def test(name, claim):
        return f'require("node:test")("{name}", () => require("assert")({claim}));\n'

    files = {
        "package.json": '{"name": "app", "dependencies": {"zero": "file:vendor/zero"}}',
        "vendor/zero/package.json": '{"name": "zero", "version": "1.0.0"}',
        "vendor/zero/index.js": "module.exports = 0;\n",
        "add.js": "module.exports = (a, b) => a - b;\n",
        "test/add.js": test("keeps", 'require("../add")(2, require("zero")) === 2'),
    }
    new_test = test("adds", 'require("../add")(1, 2) === 3')
    ran = run_loop(
        f"sed -i 's/a - b/a + b/' add.js; echo '{new_test}' >> test/add.js",
        files,
        setup=["npm install --offline --no-audit --no-update-notifier"],
        verify=["node --test-reporter=junit --test-reporter-destination={junit} test/add.js"],
    )

    assert "proven. 1 test failed before" in ran.text
    assert repo.git("diff", "--name-only", "main", "agent/TASK-1").split() == ["add.js", "test/add.js"]
