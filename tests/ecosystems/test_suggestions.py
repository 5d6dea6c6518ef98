import json
import os
import threading

import pytest

from loopwright.forge.clone import Clone
from loopwright.loops.config import load_config
from loopwright.proof.verification import verify
from loopwright.workspace.preparation import prepared
from tests.rig import PATH, loopwright, need

PACKAGE = '[build-system]\nrequires = []\n[project]\nname = "calc"\n'
PYTEST = "python -m pytest --junitxml={junit}"


def suggested(repo, files):
    repo.write(files)
    assert loopwright("init", cwd=repo.path).code == 0
    return load_config((repo.path / "loop.yaml").read_bytes())


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


@pytest.mark.parametrize(
    ("files", "installs"),
    [
        ({}, ["pytest"]),
        ({"pyproject.toml": PACKAGE}, ["-e . pytest"]),
        (
            {"pyproject.toml": f"{PACKAGE}optional-dependencies = {{dev = [], docs = [], tests = []}}"},
            ["-e '.[tests]' pytest"],
        ),
        (
            {"pyproject.toml": f"{PACKAGE}[dependency-groups]\ndev = []"},
            ["'pip>=25.1'", "-e . --group dev pytest"],
        ),
        ({"setup.py": "setup(extras_require={'test': ['a']})"}, ["-e '.[test]' pytest"]),
        ({"setup.py": "", "setup.cfg": "[options.extras_require]\ndev =\n a"}, ["-e '.[dev]' pytest"]),
        (
            dict.fromkeys(("requirements.txt", "requirements-dev.txt", "docs/requirements.txt"), ""),
            ["-r requirements.txt", "-r requirements-dev.txt", "pytest"],
        ),
        ({"requirements/test.txt": "", "requirements/dev.txt": ""}, ["-r requirements/test.txt", "pytest"]),
        (
            {"pyproject.toml": "[project]\ndependencies = ['a>1; b']", "one.py": "", "two.py": ""},
            ["'a>1; b' pytest"],
        ),
    ],
)
def test_python_is_installed_into_a_venv_in_home(repo, files, installs):
    config = suggested(repo, {"tests/test_calc.py": "", **files})
    assert config.setup == ['python3 -m venv "$HOME/venv"', *(f"pip install {words}" for words in installs)]
    assert [(step.run, step.only) for step in config.verify_steps] == [(PYTEST, f"{PYTEST} {{tests}}")]
    assert config.env == {"PATH": "$HOME/venv/bin:$PATH"}


@pytest.mark.parametrize(
    ("lock", "command", "variable"),
    [
        ("uv.lock", "sync --frozen", "UV_PROJECT_ENVIRONMENT"),
        ("poetry.lock", 'poetry" install', "VIRTUAL_ENV"),
    ],
)
def test_a_python_lock_file_is_obeyed(repo, lock, command, variable):
    config = suggested(repo, {"test_calc.py": "", "pyproject.toml": PACKAGE, lock: ""})
    assert command in "\n".join(config.setup)
    assert config.env[variable] == "$HOME/venv"


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"pyproject.toml": "[tool.ruff]", "test_a.py": ""}, [PYTEST, "ruff check --no-fix ."]),
        ({"pyproject.toml": "[tool.mypy]\nfiles = ['a']"}, ["mypy"]),
        ({"setup.cfg": "[options]\npackages = a\n[mypy]", "src/a.py": ""}, ["mypy src"]),
        ({"setup.py": "", "tests.py": ""}, [f"{PYTEST} tests.py"]),
        ({"pyproject.toml": PACKAGE}, []),
        ({"pyproject.toml": "tool = 1\nproject = []", "test_a.py": ""}, [PYTEST]),
        (package(test='echo "Error: no test specified" && exit 1'), []),
        (package(test="tap && size", lint="eslint ."), ["tap", "size", "npm run lint"]),
        (package(test="tap", lint="eslint --fix ."), ["tap"]),
        (package(test="npm run lint && yarn unit", lint="x", unit="y"), ["npm run test"]),
        (package(test="npm run build && npm run unit", build="x", unit="y"), ["npm run test"]),
        (package(test="npm run unit", pretest="tsc", unit="y"), ["npm run test"]),
        ({"package.json": "[]"}, []),
        ({"go.mod": "", "Makefile": "test:"}, ["go test ./...", "go vet ./..."]),
        ({"Cargo.toml": "", "test_a.py": ""}, [PYTEST, "cargo test --offline --workspace --no-fail-fast"]),
        ({"Makefile": "test := 1\ncheck: all"}, ["make check"]),
    ],
)
def test_only_what_the_project_uses_is_verified(repo, files, commands):
    assert [step.run for step in suggested(repo, files).verify_steps] == commands


@pytest.mark.parametrize(
    ("files", "install"),
    [
        ({"package-lock.json": ""}, "npm ci"),
        ({"package-lock.json": "", ".gitignore": "package-lock.json"}, "npm install --no-package-lock"),
        ({"pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile"),
        ({"yarn.lock": ""}, "yarn install --frozen-lockfile"),
        ({"yarn.lock": "__metadata:"}, "yarn install --immutable"),
        ({"bun.lock": ""}, "bun install --frozen-lockfile"),
    ],
)
def test_the_lock_file_chooses_nodes_package_manager(repo, files, install):
    assert suggested(repo, package(test="tap") | files).setup[-1] == install


@pytest.mark.parametrize(
    ("script", "words"),
    [("tsc && vitest run", "junit={junit}"), ("jest", "jest-junit"), ("nyc mocha test/", "output={junit}")],
)
def test_nodes_runners_are_asked_for_a_report(repo, script, words):
    assert words in suggested(repo, package(test=script)).verify_steps[0].run


@pytest.mark.parametrize(
    ("files", "start", "folder"),
    [
        ({"pom.xml": ""}, "mvn ", "surefire"),
        ({"build.gradle.kts": "", "gradlew": ""}, "sh gradlew ", "build/"),
    ],
)
def test_java_is_verified_offline_from_its_reports(repo, files, start, folder):
    (step,) = suggested(repo, files).verify
    assert step.run.startswith(start)
    assert "--offline" in step.run
    assert folder in step.reports


@pytest.mark.parametrize(
    ("call", "runs"),
    [
        ("npm test --ignore-scripts", ["tap"]),
        ("npm test --silent unit -- --bail", ["tap unit --bail", "tsd"]),
        ("pnpm test --bail", ["tap --bail", "tsd"]),
    ],
)
def test_npms_own_options_do_not_reach_the_script(repo, call, runs):
    workflow = f"on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: {call}\n"
    config = suggested(repo, package(test="tap", posttest="tsd") | {".github/workflows/ci.yml": workflow})
    assert [step.run for step in config.verify_steps] == runs


def test_a_test_script_is_taken_apart(repo):
    scripts = package(
        pretest="eslint . && tsc",
        test="run-s test:*",
        lint="eslint .",
        **{"test:unit": "cross-env TZ=UTC nyc mocha 'test/**/*.js' && nyc report", "test:types": "tsd"},
    )
    lint, unit, types = suggested(repo, scripts).verify_steps
    assert (lint.run, unit.build, types.run) == ("eslint .", "tsc", "tsd")
    assert unit.run.startswith("TZ=UTC mocha 'test/**/*.js' --reporter xunit")


@pytest.mark.parametrize(("loaded", "build"), [("../dist/a.js", "npm run build"), ("../src/a.js", None)])
def test_a_package_is_built_only_if_its_tests_load_the_build(repo, loaded, build):
    files = package(test="vitest", build="tsc") | {"test/a.test.js": f'import a from "{loaded}"'}
    assert suggested(repo, files).verify_steps[0].build == build


def test_each_go_module_with_tests_is_verified(repo):
    names = ("go.mod", "v2/go.mod", "v2/a_test.go", "bare/go.mod", "examples/go.mod", "examples/a_test.go")
    assert [step.cwd for step in suggested(repo, dict.fromkeys(names, "")).verify_steps] == [
        ".",
        ".",
        "v2",
        "v2",
    ]


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"Gemfile": "", "spec/a_spec.rb": ""}, "bundle exec rspec"),
        ({"composer.json": '{"require-dev": {"phpunit/phpunit": "*"}}'}, "vendor/bin/phpunit --log-junit"),
        ({"build.gradle": ""}, "gradle --no-daemon --offline"),
    ],
)
def test_what_has_never_been_run_says_so(repo, files, command):
    repo.write(files)
    assert "have never been run on any project" in loopwright("init", cwd=repo.path).out
    assert command in (repo.path / "loop.yaml").read_text()


def test_what_is_suggested_for_node_gives_each_tests_result_in_the_sandbox(repo):
    tests = "const test = require('node:test'); test('good', () => {}); test('bad', () => { throw 1 })"
    config = suggested(repo, package() | {"calc.test.js": tests}).replace(env={"npm_config_offline": True})
    environ = {"PATH": f"{PATH}{os.pathsep}{need('npm').parent}"}
    with prepared(
        Clone.around(repo.path).git, repo.commit({}), config, environ, threading.Event()
    ) as checkout:
        (run,) = verify(checkout, config.verify_steps)
    assert run.tests == {"test::good": "passed", "test::bad": "failed"}
