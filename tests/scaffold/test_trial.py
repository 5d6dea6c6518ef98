"""`init --try`, in the real sandbox."""

import io

import pytest

from loopwright.loops.config import load_config
from tests.rig import loopwright, need

# It stands in for the toolchain, so that the test is quick.
GO = """#!/bin/sh
case $1 in vet) cat complaints; exit 1;; test) cat log; test ! -s log;; esac
"""


@pytest.fixture
def start(repo, tmp_path):
    need("bwrap")
    (tools := tmp_path / "tools").mkdir()
    (tools / "go").write_text(GO)
    (tools / "go").chmod(0o755)
    env = {"PATH": f"{tools}:{need('bwrap').parent}:/usr/bin:/bin"}

    def start(*options, complaints="", log=""):
        repo.commit({"go.mod": "", "complaints": complaints, "log": log})
        ran = loopwright("init", *options, cwd=repo.path, env=env)
        assert ran.code == 0, ran.err
        return load_config((repo.path / "loop.yaml").read_bytes()).verify_steps, ran.text

    start.env = env
    return start


def test_a_red_linter_gets_a_ratchet_that_holds(start, repo):
    (_, vet), said = start("--try", complaints="a.go:1:2: unused\nb.go:3:4: unused\n")
    assert vet.run == "go vet ./... || test $? = 1"
    assert "its count of complaints, 2, may not grow" in said
    assert "`go test ./...` passes." in said
    base = repo.commit({})
    verdicts = []
    for complaints in ("c.go:1:1: other\n", "a.go:1:2: unused\n" * 3):
        repo.commit({"complaints": complaints})
        verdicts.append(loopwright("prove", "--base", base, cwd=repo.path, env=start.env).json["verdict"])
    assert verdicts == ["unproven", "failed"]


def test_a_red_linter_that_cannot_be_counted_goes_and_red_tests_stay(start):
    (tests,), said = start("--try", complaints="It broke.\n", log="Error: dial tcp: connection refused\n")
    assert tests.run == "go test ./..."
    assert "`go vet ./...` already fails, and was left out." in said
    assert "connection refused" in said and "Add it to `services`" in said


@pytest.mark.parametrize(("typed", "is_tried"), [("\n", True), ("n\n", False)])
def test_a_person_at_a_terminal_is_asked(start, monkeypatch, typed, is_tried):
    monkeypatch.setattr("loopwright.cli.init.is_attended", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    steps, said = start()
    assert "  go mod download\n" in said
    assert (len(steps), "have not been run" in said) == ((1, False) if is_tried else (2, True))


def test_a_version_that_cannot_be_had_is_left_out(start, repo):
    steps = "[{uses: actions/setup-java@v4, with: {java-version: 99}}, {run: go test}]"
    repo.write({".github/workflows/ci.yml": f"on: push\njobs: {{test: {{steps: {steps}}}}}"})
    _, said = start("--try")
    assert "CI uses `java 99`" in said and "`go test ./...` passes." in said


@pytest.mark.parametrize(("green", "chosen"), [("98|97", "98"), ("97", "97"), ("none", "98")])
def test_red_tests_are_tried_with_the_next_version_of_cis_matrix(repo, tmp_path, green, chosen):
    for version in (97, 98):
        (programs := tmp_path / "nvm/versions/node" / f"v{version}.0.0" / "bin").mkdir(parents=True)
        (programs.parent / "lib").mkdir()
        for name, script in {
            "node": f"echo v{version}.0.0",
            "npm": f"[ $1 != run ] || node | grep -E '{green}'",
        }.items():
            (programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (programs / name).chmod(0o755)
    steps = "[{uses: actions/setup-node@v4, with: {node-version: '${{ matrix.node }}'}}, {run: npm test}]"
    workflow = f"on: push\njobs: {{test: {{strategy: {{matrix: {{node: [97, 98]}}}}, steps: {steps}}}}}"
    repo.commit({"package.json": '{"scripts": {"test": "a"}}', ".github/workflows/ci.yml": workflow})

    ran = loopwright("init", "--try", cwd=repo.path, env={"NVM_DIR": str(tmp_path / "nvm")})

    assert load_config((repo.path / "loop.yaml").read_bytes()).toolchains.node == chosen
    assert ("Tests fail here with `node 98`" in ran.text) == (chosen == "97")


def test_a_failed_set_up_is_told_and_the_files_are_written(repo):
    repo.commit({"package.json": '{"scripts": {"test": "a"}}', "package-lock.json": "{"})
    ran = loopwright("init", "--try", "--json", cwd=repo.path)
    assert "The `setup` command `npm ci`" in ran.json["tried"][0]
    assert "loop.yaml" in ran.json["written"]
