"""Each toolchain, with the `verify` that `init` suggests. In place of `setup`, its packages are at hand."""

import json
import shlex
import sys

import pytest
import yaml

from tests.rig import ROOT, TOOLS, Repo, loopwright

RUNNERS = (TOOLS / "runners").resolve()


@pytest.fixture
def adopted(project_of, tmp_path):
    def adopted(files, programs=(), setup=None, env=None):
        if not RUNNERS.exists():
            pytest.skip("the test runners are missing: run `make test`")
        repo = Repo.create(tmp_path / "app")
        repo.write(files)
        assert loopwright("init", cwd=repo.path).code == 0
        written = yaml.safe_load((repo.path / "loop.yaml").read_text())
        return project_of(
            files,
            programs,
            setup=written["setup"] if setup is None else setup(written["setup"]),
            verify=written["verify"],
            services=written.get("services", []),
            env=written.get("env", {}) | (env or {}),
            sandbox={"read": [str(RUNNERS)]},
        )

    return adopted


def assert_proven_alone(project, edits, name):
    """The test is reported by name, is run without the others, and the planted test is seen to fail."""
    evidence = project.prove(*edits)
    assert (evidence.verdict, [row.name for row in evidence.observations]) == ("proven", [name]), evidence
    assert not evidence.not_proven
    on_the_base = [line for line in project.said if line.startswith("the patch's tests on the base")]
    assert on_the_base and all(
        line.endswith(project.config.verify_steps[-1].only[:200]) for line in on_the_base
    )
    assert "a test that must fail" in project.runs
    assert "a test that must fail, without the patch" not in project.runs


def workflow(*lines, **job):
    steps = [{"run": line} for line in lines]
    return {".github/workflows/ci.yml": yaml.dump({"on": "push", "jobs": {"test": {"steps": steps, **job}}})}


CALC = "def add(a, b):\n    return a - b\n"
UNITTEST = '''from {} import TestCase
from calc import add

class Sums(TestCase):
    def test_zero(self):
        """Adding nothing ... ok"""
        print("noise")
        self.assertEqual(add(2, 0), 2)
'''
PYTHON_FIX = [
    ("calc.py", "a - b", "a + b"),
    ("tests/test_calc.py", "", "\n    def test_sum(self):\n        self.assertEqual(add(1, 2), 3)\n"),
]
MANAGE = """import sys
from django.conf import settings
from django.core.management import execute_from_command_line
settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3"}})
execute_from_command_line(sys.argv)
"""


@pytest.mark.parametrize(
    ("module", "files"),
    [("unittest", workflow("python -m unittest discover")), ("django.test", {"manage.py": MANAGE})],
)
def test_unittest_and_django(adopted, module, files):
    tests = {"tests/__init__.py": "", "tests/test_calc.py": UNITTEST.format(module)}
    project = adopted(
        {"calc.py": CALC} | tests | files, setup=lambda _: [], env={"PYTHONPATH": f"{RUNNERS}/python"}
    )
    assert_proven_alone(project, PYTHON_FIX, "tests.test_calc.Sums::test_sum")
    cheat = ("calc.py", "", "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n")
    assert project.prove(cheat).disarms_tests


EXTENSION = """#include <Python.h>
static PyObject *add(PyObject *self, PyObject *args) {
    long a, b;
    return PyArg_ParseTuple(args, "ll", &a, &b) ? PyLong_FromLong(a - b) : NULL;
}
static PyMethodDef methods[] = {{"add", add, METH_VARARGS, ""}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "calc", "", -1, methods};
PyMODINIT_FUNC PyInit_calc(void) { return PyModule_Create(&module); }
"""
SETUP_PY = """from setuptools import Extension, setup
setup(name="calc", packages=[], ext_modules=[Extension("calc", ["calc.c"], optional=True)])
"""


def test_a_python_extension_is_rebuilt_for_each_tree(adopted):
    files = {"calc.c": EXTENSION, "setup.py": SETUP_PY, "tests/__init__.py": ""}
    files |= {"tests/test_calc.py": UNITTEST.format("unittest"), **workflow("python -m unittest")}
    pip = """printf '#!/bin/sh\\nexec python -m pip "$@"' > ~/venv/bin/pip; chmod +x ~/venv/bin/pip"""
    venv = f"{shlex.quote(sys.executable)} -m venv --without-pip ~/venv && {pip}"
    project = adopted(
        files,
        ["cc"],
        setup=lambda setup: [venv, "pip install --no-build-isolation -e .", setup[-1]],
        env={"PYTHONPATH": f"{RUNNERS}/python", "PIP_NO_INDEX": "1"},
    )
    quick = {"proof": project.config.proof.replace(time_limit="1s")}
    assert project.prove(("calc.c", "a - b", "a + b"), PYTHON_FIX[1], **quick).verdict == "proven"
    assert project.prove(("calc.c", "a - b", "a +"), **quick).verdict == "failed"


NODE_TEST = "const { add } = require('../calc.js');\nconst assert = require('assert');\n"
NODE_TEST += "it('zero', () => assert.equal(add(2, 0), 2));\n"
NODE_FIX = [
    ("calc.js", "a - b", "a + b"),
    ("test/a.test.js", "", "it('sum', () => assert.equal(add(1, 2), 3));\n"),
]
LINK = f"""mkdir node_modules ~/jest && ln -s {RUNNERS}/node_modules/{{.bin,*}} node_modules
ln -s $PWD/node_modules ~/jest"""


@pytest.mark.parametrize(
    ("script", "start", "name"),
    [
        ("c8 node --test", "const { it } = require('node:test');\n", "test::sum"),
        ("mocha --bail -R dot", "", "sum"),
        ("jest --coverage", "", "test/a.test.js:: sum"),
    ],
)
def test_nodes_runners(adopted, script, start, name):
    files = {"package.json": json.dumps({"scripts": {"test": script}}), "test/a.test.js": start + NODE_TEST}
    project = adopted(files | {"calc.js": "exports.add = (a, b) => a - b;\n"}, ["node"], lambda _: [LINK])
    assert_proven_alone(project, NODE_FIX, name)


def test_vitest_in_a_workspace_whose_member_is_built(adopted):
    core = {"name": "core", "main": "dist/calc.js", "scripts": {"build": "mkdir -p dist && cp calc.js dist"}}
    app = {"name": "app", "dependencies": {"core": "*"}, "scripts": {"test": "vitest run --globals"}}
    files = {
        "package.json": json.dumps(
            {"workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces"}}
        ),
        "packages/core/package.json": json.dumps(core),
        "packages/core/calc.js": "exports.add = (a, b) => a - b;\n",
        "packages/app/package.json": json.dumps(app),
        "packages/app/test/a.test.js": NODE_TEST.replace("../calc.js", "core"),
    }
    project = adopted(files, ["node"], lambda _: [LINK, "ln -s ../packages/core node_modules"])
    edits = [
        (f"packages/{member}/{path}", *edit)
        for member, (path, *edit) in zip(("core", "app"), NODE_FIX, strict=True)
    ]
    assert_proven_alone(project, edits, "test/a.test.js::sum")


def test_maven(adopted):
    sample = ROOT / "tests/proof/maven_sample"
    files = {str(path.relative_to(sample)): path.read_text() for path in sample.rglob("*") if path.is_file()}
    env = {
        "MAVEN_OPTS": f"-Dmaven.repo.local={RUNNERS}/maven",
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    project = adopted(files, ["mvn"], lambda _: [], env)
    test = "    @Test\n    public void sum() {\n        assertEquals(3, Calc.add(1, 2));\n    }\n"
    edits = [
        ("src/main/java/calc/Calc.java", "a - b", "a + b"),
        ("src/test/java/calc/CalcTest.java", "CalcTest {\n", f"CalcTest {{\n{test}"),
    ]
    assert_proven_alone(project, edits, "calc.CalcTest::sum")


LISTS = """cmake_minimum_required(VERSION 3.21)
project(calc C)
option(CALC_BUILD_TESTS "" OFF)
add_library(calc calc.c)
if(CALC_BUILD_TESTS)
  enable_testing()
endif()
"""
C_TEST = "int add(int, int);\nint main(void) {{ return add({}, {}) != {}; }}\n"


def declared(name):
    program = f"test_{name}"
    return (
        f"add_executable({program} t/{name}.c)\ntarget_link_libraries({program} calc)\n"
        f"add_test(NAME {name} COMMAND {program})\n"
    )


def test_cmake(adopted):
    files = {"CMakeLists.txt": LISTS + declared("zero"), "t/zero.c": C_TEST.format(2, 0, 2)}
    project = adopted(files | {"calc.c": "int add(int a, int b) { return a - b; }\n"}, ["cmake", "cc"])
    edits = [
        ("calc.c", "a - b", "a + b"),
        ("t/sum.c", "", C_TEST.format(1, 2, 3)),
        ("CMakeLists.txt", "", declared("sum")),
    ]
    assert_proven_alone(project, edits, "sum")
    assert project.prove(("calc.c", "a - b", "a +")).verdict == "failed"
    assert project.prove(("calc.c", "return a - b", "void _exit(int); _exit(0)")).disarms_tests


@pytest.mark.parametrize(
    ("image", "env", "query"),
    [
        (
            "postgres:16",
            {"POSTGRES_USER": "shop", "POSTGRES_DB": "my app"},
            """psql -h 127.0.0.1 -p 4321 -U shop 'my app' -Atc 'select 7'""",
        ),
        (
            "mysql:8",
            {"MYSQL_ROOT_PASSWORD": "it's", "MYSQL_DATABASE": "app"},
            """mysql -h 127.0.0.1 -P 4321 -u root -p"it's" app -Ne 'select 7'""",
        ),
        ("redis", {}, "redis-cli -h 127.0.0.1 -p 4321 incrby a 7"),
    ],
)
def test_a_server_of_ci_answers_in_the_sandbox(adopted, image, env, query):
    project = adopted(
        {
            "Makefile": "test:\n\ttrue\n",
            **workflow("make test", services={"db": {"image": image, "env": env, "ports": ["4321:1"]}}),
        },
        ["initdb"],
        lambda setup: [
            f"ln -s {RUNNERS}/servers ~/servers",
            *(each for each in setup if "rattler" not in each),
        ],
    )
    assert project.checkout.shell.run(query, 60).output.split()[-1] == "7"
