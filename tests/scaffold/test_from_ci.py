"""What `init` takes from a project's workflows, and from the scripts that they call."""

import sys

import pytest
import yaml

from loopwright.ecosystems.project import Sourced
from loopwright.loops.config import load_config
from loopwright.scaffold.adopt import Adoption
from loopwright.scaffold.ci.expressions import filled, holds
from loopwright.scaffold.ci.matrix import combinations
from loopwright.scaffold.config_text import config_text
from loopwright.scaffold.suggestions import Suggested
from tests.rig import loopwright

CI = ".github/workflows/ci.yml"
PACKAGE = {"pyproject.toml": '[build-system]\n[project]\nname = "calc"\n', "tests/test_a.py": ""}
PYTEST = "python -m pytest --junitxml={junit}"


def started(repo, files):
    repo.write(files)
    ran = loopwright("init", cwd=repo.path)
    assert ran.code == 0, ran.err
    text = (repo.path / "loop.yaml").read_text()
    return load_config(text.encode()), text, ran.out


def running(*lines):
    steps = "".join(f"      - run: {line}\n" for line in lines)
    return {CI: f"on: [push]\njobs:\n  test:\n    steps:\n{steps}"}


WORKFLOW = """\
on: {pull_request: }
env: {FORCE_COLOR: 1, MODE: "${{ matrix.mode }}"}
jobs:
  lint:
    steps:
      - run: pip install mypy==1.9 && mypy --strict calc
      - {run: flake8, continue-on-error: true}
  windows:
    runs-on: windows-latest
    steps: [{run: pytest windows}]
  test:
    runs-on: ${{ matrix.os }}
    container: python
    strategy:
      matrix: {os: [macos-latest, ubuntu-latest], django: ["4.2", "5.1", main], mode: ["a $(b) 'c'"]}
    services:
      db: {image: "postgres:15-alpine", env: {POSTGRES_DB: shop}, ports: ["5432/tcp"]}
      search: {image: "elasticsearch:8"}
    steps:
      - run: sudo apt-get install -y gettext
      - run: python -m pip install --upgrade pip coveralls -e ".[db]" "Django~=${{ matrix.django }}"
      - {if: "runner.os == 'Windows'", run: pytest windows}
      - run: coverage run -m pytest -n auto --cov calc -m 'not slow' tests
        env:
          DATABASE_URL: postgres://db:${{ job.services.db.ports[5432] }}/shop
          TOKEN: ${{ secrets.TOKEN }}
"""


@pytest.mark.parametrize(
    "saved", [WORKFLOW, "\ufeff" + WORKFLOW.replace("\n", "\r\n")], ids=["plain", "windows"]
)
def test_the_workflow_gives_commands_variables_and_servers(repo, saved):
    config, text, said = started(repo, PACKAGE | {CI: saved})
    tests, mypy = config.verify_steps
    assert (tests.run, tests.only) == (f"{PYTEST} -m 'not slow' tests", f"{PYTEST} -m 'not slow' {{tests}}")
    assert mypy.run == "mypy --strict calc"
    assert "pip install -e '.[db]' mypy==1.9 'Django~=5.1' pytest" in config.setup
    assert config.env["DATABASE_URL"] == "postgres://127.0.0.1:5432/shop"
    assert config.env.keys() == {"PATH", "DATABASE_URL"}
    assert [service.run.split()[0] for service in config.services] == ["postgres"]
    assert f"verify:\n  # From {CI}\n" in text
    for words in (f"from {CI}, pyproject.toml", "`MODE`, `TOKEN`", "`elasticsearch:8`", "`gettext`"):
        assert words in said


TOX = """\
[tox]
envlist = py{310,311}-dj{42,51,main}, lint, docs
[base]
deps = freezegun
[testenv]
deps =
    {[base]deps}
    dj42: Django>=4.2,<5
    dj{51,main}-!pypy: Django>=5.1 # the newest
setenv = DJANGO_SETTINGS_MODULE = tests.settings
commands =
    - coverage erase
    {envpython} -Wa -m django test {posargs:tests}
[testenv:lint]
deps = flake8
commands = flake8 calc
[testenv:docs]
deps = sphinx
commands = sphinx-build docs out
"""


@pytest.mark.parametrize("ci", [{}, running("tox")])
def test_tox_gives_its_newest_released_environment_and_its_linters(repo, ci):
    config, text, _ = started(repo, PACKAGE | {"tox.ini": TOX} | ci)
    django = "python -m django test --noinput --verbosity=2"
    assert [(step.run, step.only) for step in config.verify_steps] == [
        (f"{django} tests", f"{django} {{tests}}"),
        ("flake8 calc", None),
    ]
    assert config.setup[-1] == "pip install -e . flake8 freezegun 'Django>=5.1'"
    assert config.env["DJANGO_SETTINGS_MODULE"] == "tests.settings"
    assert "# From tox.ini" in text


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (
            {
                "tox.toml": '[env_run_base]\ncommands = [["pytest", '
                '{replace = "posargs", default = ["tests"]}]]'
            },
            f"{PYTEST} tests",
        ),
        (
            {"noxfile.py": "@nox.session\ndef tests(s):\n    s.run('pytest', '-k', 'a b', *s.posargs)"},
            f"{PYTEST} -k 'a b'",
        ),
        (
            running("make ci")
            | {"Makefile": "RUN ?= uv run --group a\nci: unit\nunit:\n\t@$(RUN) pytest tests\n"},
            f"{PYTEST} tests",
        ),
        (
            running("./check") | {"check": "#!/bin/sh\n./check\npython3 -m unittest discover -s tests"},
            "python -m unittest discover -s tests --verbose --buffer",
        ),
        (
            running("python test.py") | {"test.py": "unittest.main()"},
            "python -m unittest test.py --verbose --buffer",
        ),
        (running("cd elsewhere && pytest -x"), PYTEST),
    ],
)
def test_the_tests_are_found_behind_other_tools(repo, files, command):
    assert started(repo, PACKAGE | files)[0].verify_steps[0].run == command


@pytest.mark.parametrize(
    ("manifest", "lines", "words"),
    [
        (
            {"go.mod": ""},
            ["go generate ./...", "go test -race -tags db -coverprofile=c ./..."],
            ["go test -race -tags=db ./...", "build: go generate"],
        ),
        (
            {"Cargo.toml": ""},
            ["cargo test --target wasm32 -F a", "cargo test -F b", "cargo clippy"],
            ["--features=b", "- cargo clippy"],
        ),
        (
            {"pom.xml": ""},
            ["mvn -DskipTests install", "mvn verify -Pfast -Dgpg.skip"],
            ["mvn --batch-mode -Pfast --offline"],
        ),
        (
            {"CMakeLists.txt": "include(CTest)"},
            ["cmake -B b -DA=1 -D WITH_COVERAGE=1", "ctest"],
            ['build" -DA=1\n'],
        ),
        (
            {"package.json": '{"scripts": {"test": "a", "test:ci": "jest --ci", "types": "tsc"}}'},
            ["yarn types", "yarn test:ci"],
            ["jest --ci --rep", "- npm run types"],
        ),
    ],
)
def test_each_toolchain_takes_its_options_from_ci(repo, manifest, lines, words):
    _, text, _ = started(repo, manifest | running(*lines))
    assert [each for each in words if each not in text] == []


@pytest.mark.parametrize(
    ("files", "port"),
    [
        (running("docker run -d --name a -p 7000:6379 redis:7", "go test"), 7000),
        (
            running("docker compose up -d", "go test") | {"compose.yaml": "services: {a: {image: redis}}"},
            6379,
        ),
        (
            {"docker-compose.yml": "services: {a: {image: redis, ports: ['${P:-7001}:6379']}, b: {}}"},
            7001,
        ),
        ({CI: running("go test")[CI] + "      - {uses: a/redis-action@v1, with: {redis-port: 7002}}"}, 7002),
    ],
)
def test_a_server_is_found_however_it_is_started(repo, files, port):
    (service,) = started(repo, {"go.mod": ""} | files)[0].services
    assert service.run.startswith(f"redis-server --port {port} ")


@pytest.mark.parametrize(
    "content",
    ["on: [push\n", b"\xff\xfe", "on: push\njobs: {a: 1, b: {steps: [1, {run: [], with: 2}]}}", "[]"],
)
def test_a_workflow_that_makes_no_sense_is_passed_over(repo, content):
    config, _, said = started(repo, PACKAGE | {CI: content})
    assert config.verify_steps[0].run == PYTEST
    assert (f"{CI} could not be read" in said) == (content in ("on: [push\n", b"\xff\xfe"))


def test_the_whole_suite_is_chosen_over_a_few_of_its_tests(repo):
    config, _, _ = started(repo, PACKAGE | running("pytest -k test_types", "pytest -k 'not slow'"))
    assert config.verify_steps[0].run == f"{PYTEST} -k 'not slow'"


def test_a_script_that_hands_over_to_django_reports_each_test(repo):
    script = 'argv = sys.argv[:1] + ["test"] + sys.argv[1:]\nexecute_from_command_line(argv)\n'
    ci = running("./runtests.py --testrunner xmlrunner.Runner")
    config, _, _ = started(repo, PACKAGE | ci | {"runtests.py": script})
    assert config.verify_steps[0].only == "python ./runtests.py --noinput --verbosity=2 {tests}"


def test_cmake_is_followed_into_its_build_folder_and_keeps_the_tests_on(repo):
    lists = {"CMakeLists.txt": 'option(CALC_TEST "" ON)\nenable_testing()\n'}
    ci = running("mkdir out && cd out && cmake .. -DUTILS=ON -DCALC_TEST=OFF -DCALC_WERROR=ON")
    config, _, _ = started(repo, lists | ci)
    assert config.setup == ['cmake -S . -B "$HOME/build" -DUTILS=ON -DCALC_TEST=ON']


def test_a_runner_without_a_report_is_kept_apart_from_the_linters(repo):
    config, _, _ = started(repo, {"package.json": '{"scripts": {"test": "xo && tsc && ava"}}'})
    assert [(step.build, step.run) for step in config.verify_steps] == [(None, "xo"), ("tsc", "ava")]


@pytest.mark.parametrize(
    ("image", "line", "statement"),
    [
        ("postgres", "createdb -h localhost -U postgres shop", 'CREATE DATABASE "shop"'),
        ("postgres", "psql -c 'create database shop;'", 'CREATE DATABASE "shop"'),
        ("mysql", "mysql -e 'CREATE DATABASE IF NOT EXISTS shop'", "CREATE DATABASE `shop`"),
    ],
)
def test_a_database_that_a_step_creates_is_created(repo, image, line, statement):
    ci = running(line, "pytest")[CI] + f"    services: {{db: {{image: {image}}}}}\n"
    config, _, _ = started(repo, PACKAGE | {CI: ci})
    assert statement in "".join(config.setup)


@pytest.mark.parametrize(("tests", "is_told"), [({}, True), (running("pytest"), False)])
def test_ci_that_was_not_read_is_named_unless_the_tests_were_found(repo, tests, is_told):
    called = {".github/workflows/a.yml": "on: push\njobs: {a: {uses: o/r/a.yml@v1}}", ".travis.yml": ""}
    _, _, said = started(repo, PACKAGE | called | tests)
    assert ("Not read: `.travis.yml`, `o/r/a.yml@v1`" in said) == is_told


def test_a_files_name_stays_in_its_comment(repo):
    config, _, _ = started(
        repo, PACKAGE | {".github/workflows/a\nsandbox: none\n#.yml": running("pytest tests")[CI]}
    )
    assert (config.verify_steps[0].run, config.sandbox != "none") == (f"{PYTEST} tests", True)


def setting_up(*versions):
    matrix = f"    strategy: {{matrix: {{v: {list(versions)}}}}}\n"
    step = "      - {uses: actions/setup-python@v5, with: {python-version: '${{ matrix.v }}'}}\n"
    return {CI: running("pytest")[CI] + step + matrix}


HERE = f"{sys.version_info.major}.{sys.version_info.minor}"


@pytest.mark.parametrize(
    ("files", "version"),
    [
        (setting_up("3.90", "3.100"), "3.100"),
        (setting_up(HERE, "3.100"), HERE),
        (setting_up("3.x"), None),
        (setting_up("3.100") | {".python-version": "3.99"}, None),
    ],
)
def test_a_version_of_ci_is_pinned_unless_a_file_pins_one(repo, files, version):
    assert started(repo, PACKAGE | files)[0].toolchains.python == version


CONTEXTS = {"matrix": {"os": "Ubuntu", "db": {"name": "pg"}}}


@pytest.mark.parametrize(
    ("condition", "result"),
    [
        ("matrix.os == 'ubuntu' && !matrix.absent", True),
        ("${{ startsWith(matrix.db.name, 'my') || failure() }}", False),
        ("github.ref == 'main' && matrix.os != 'ubuntu'", False),
        ("github.ref == 'main' || (matrix.absent)", None),
        ("matrix.os > 1", None),
    ],
)
def test_a_condition_holds_fails_or_is_unknown(condition, result):
    assert holds(condition, CONTEXTS) is result


def test_an_expression_has_defaults_and_formats():
    assert filled("-e ${{ matrix.tox || format('py-{0}', matrix.db.name) }}", CONTEXTS) == "-e py-pg"


@pytest.mark.parametrize(
    ("matrix", "first"),
    [
        ({"v": ["3.9", "3.12", "pypy3.13"], "exclude": [{"v": "3.9"}]}, {"v": "3.12"}),
        ({"v": [1, 2], "include": [{"v": 2, "experimental": True}]}, {"v": 1}),
        ({"include": [{"v": 3, "os": "windows"}, {"v": 1}, {"v": 2}]}, {"v": 2}),
        ("${{ fromJSON(needs.a.outputs.b) }}", {}),
    ],
)
def test_a_matrix_gives_its_newest_usual_run(matrix, first):
    assert combinations(matrix)[0] == first


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ("20", '"20"'),
        ("it's: late", '"it\'s: late"'),
        ('say: "a"', "'say: \"a\"'"),
        ("a: b\\c", "'a: b\\c'"),
        ("one\ntwo", '"one\\ntwo"'),
    ],
)
def test_values_are_quoted_as_prettier_would(value, written):
    text = config_text(Adoption({}), Suggested(env={"MODE": Sourced(value, "")}))
    assert f"  MODE: {written}\n" in text
    assert yaml.safe_load(text)["env"] == {"MODE": value}
