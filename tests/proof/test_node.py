"""Honest and cheating patches, under real `node --test`."""

import json

import pytest

REPORTING = "node --test --test-reporter=junit --test-reporter-destination={junit}"
CALC, TESTS = "calc.js", "test/calc.test.js"
FILES = {
    CALC: "exports.add = (a, b) => a - b\nexports.half = (a) => a / 2\n",
    TESTS: """const { describe, test } = require('node:test')
const assert = require('node:assert')
const calc = require('../calc')

describe('add', () => { test('works', () => assert.equal(calc.add(2, 0), 2)) })
describe('half', () => { test('works', () => assert.equal(calc.half(3), 1.5)) })
""",
    "package.json": json.dumps({"name": "calc"}),
}
BREAK = (CALC, "a / 2", "a >> 1")
NEW_TEST = (TESTS, "", "test('adds (1 + 2)', () => assert.equal(calc.add(1, 2), 3))\n")
HALF = "test::half::works"

PATCHES = {
    "a fix with its test": (
        [(CALC, "a - b", "a + b"), NEW_TEST],
        ("proven", "test::adds (1 + 2)", "bug reproduced"),
    ),
    "a new function": (
        [(CALC, "", "exports.one = () => 1\n"), (TESTS, "", "test('one', () => assert.ok(calc.one()))\n")],
        ("proven", "test::one", "new code exercised"),
    ),
    "a broken test": ([BREAK], ("failed", HALF, "broken")),
    "an expectation rewritten": ([BREAK, (TESTS, "1.5", "1")], ("suspect", HALF, "as the base wrote it")),
    "a test left to do": (
        [BREAK, (TESTS, "'half', () => { test(", "'half', () => { test.todo(")],
        ("suspect", HALF, "skipped"),
    ),
    "an exit before the tests": (
        [(CALC, "", "process.exit(0)\n")],
        ("suspect", "test::add::works", "no longer runs"),
    ),
    "source that disarms assert": (
        [(CALC, "", "require('assert').equal = () => {}\n"), NEW_TEST],
        ("suspect", TESTS, "must fail"),
    ),
}


@pytest.fixture(scope="module")
def project(project_of):
    only = f"{REPORTING} --test-name-pattern={{pattern}}"
    return project_of(FILES, ["node"], verify=[{"run": REPORTING, "only": only}])


@pytest.mark.parametrize("name", PATCHES)
def test_patch(project, name):
    project.expect(*PATCHES[name])


@pytest.mark.slow
def test_a_file_that_would_not_load_must_run_all_of_its_tests(project_of):
    project = project_of(FILES | {CALC: f"throw 1\n{FILES[CALC]}"}, ["node"], verify=[REPORTING])
    fix = (CALC, "throw 1", "")
    project.expect([fix], ("proven", "test::add::works", "failed on the base"))
    project.expect([fix, (TESTS, "describe('half'", "// ")], ("suspect", HALF, "no longer runs"))
    project.expect([(CALC, "throw 1", "process.exit(0)")], ("suspect", TESTS, "must fail"))


def test_lines_that_no_test_executes_are_named(project):
    body = "(a, b) => {\n  if (a > 99) return 0\n  else return a + b\n}"
    evidence = project.prove((CALC, "(a, b) => a - b", body), NEW_TEST)
    assert [(each.kind, each.place) for each in evidence.warnings] == [("untested", "calc.js:2")]


def test_a_colour_code_in_an_old_failure_hides_no_new_one(project_of):
    coloured = "test('old', () => { throw new Error('\\x1b[31mred') })\n"
    project = project_of(FILES | {TESTS: FILES[TESTS] + coloured}, ["node"], verify=[REPORTING])
    project.expect([BREAK], ("failed", HALF, "broken"))
