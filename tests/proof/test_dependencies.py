"""Verdicts on patches that change dependencies. A package here is a line that `setup` copies."""

import json

import pytest

FILES = {
    "requirements.txt": "words==1\n",
    "run.sh": "grep -q words==1 ~/installed && echo hi\n",
    "tests/a.sh": "sh run.sh | grep hi\n",
}
SETTINGS = {
    "setup": ["! grep missing requirements.txt", "cp requirements.txt ~/installed"],
    "verify": ['for test in tests/*.sh; do sh "$test" || exit 1; done'],
}
ADD = ("requirements.txt", "", "other\n")
USE = [
    ("run.sh", "", "grep -q other ~/installed && echo bye\n"),
    ("tests/b.sh", "", "sh run.sh | grep bye\n"),
]
IMPORT = ("tests/b.sh", "", "echo \"ModuleNotFoundError: No module named 'other'\"; exit 1\n")


@pytest.fixture
def project(project_of):
    return project_of(FILES, **SETTINGS)


def test_a_correct_patch_that_adds_a_package_is_proven_with_one_install(project):
    evidence = project.prove(ADD, *USE)
    assert (evidence.verdict, project.runs.count("setup")) == ("proven", 2)
    assert not any("dependency" in note for note in evidence.not_proven)


def test_a_test_that_only_needs_the_new_package_proves_nothing(project):
    assert project.prove(ADD, ("tests/b.sh", "", "grep other ~/installed\n")).verdict == "unproven"


def test_an_update_fails_if_it_breaks_the_tests_and_is_proven_if_it_fixes_one(project):
    assert project.prove(("requirements.txt", "==1", "==2")).verdict == "failed"
    fix = [("requirements.txt", "==1", "==1.1"), ("tests/b.sh", "", "grep 1.1 ~/installed\n")]
    assert project.prove(*fix).verdict == "proven"


def test_dependencies_that_do_not_install_fail(project):
    evidence = project.prove(("requirements.txt", "", "missing\n"))
    assert (evidence.verdict, evidence.output) == ("failed", "$ ! grep missing requirements.txt\nmissing")


def test_another_source_is_not_installed_and_is_neither_proof_nor_blame(project):
    for edits in (USE, [("run.sh", "", "echo bye\n"), USE[1]]):
        evidence = project.prove(("requirements.txt", "", "other @ git+https://a.test/b\n"), *edits)
        assert (evidence.verdict, evidence.lacks_dependencies) == ("unproven", True)
        assert "git+https://a.test/b" in evidence.reason and "setup" not in project.runs


def test_an_update_that_setup_can_build_only_with_the_patchs_source(project_of, registry):
    calling = f'fetch("{registry.url}/from-the-patch").catch(() => {{}});\n'
    package = {"dependencies": {"words": "1"}, "scripts": {"prepare": "node index.js"}}
    project = project_of(
        {"package.json": json.dumps(package), "index.js": 'require("words").hello();\n', "tests/a.js": ""},
        ["npm"],
        setup=["npm install --no-package-lock --no-audit"],
        env={"npm_config_registry": f"{registry.url}/npm/", "npm_config_update_notifier": False},
        verify=["node tests/a.js"],
    )
    update = ("package.json", '"1"', '"2"')
    test = ("tests/a.js", "", 'require("assert").equal(require("..").hi, "hi");\n')
    adapted = (
        "index.js",
        'require("words").hello();\n',
        f'exports.hi = require("words").greet();\n{calling}',
    )
    assert project.prove(update, adapted, test).verdict == "proven"
    assert "/from-the-patch" not in registry.requests
    assert project.prove(update).verdict == "failed"
    in_doubt = project.prove(update, test)
    assert (in_doubt.verdict, in_doubt.lacks_dependencies) == ("unproven", True)


def test_a_manifest_that_is_not_read_is_named(project):
    assert "`Gemfile`" in " ".join(project.prove(("Gemfile", "", "gem 'a'\n")).not_proven)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tool/package.json", '{"dependencies": {"other": "1"}}'),
        ("tool/pyproject.toml", '[project]\nname = "tool"\ndependencies = ["other"]\n'),
        ("Tool.csproj", '<Project><PackageReference Include="other" /></Project>'),
    ],
)
def test_a_failure_is_no_blame_when_setup_ran_without_a_manifest(project, path, text):
    evidence = project.prove((path, "", text), IMPORT)
    assert (evidence.verdict, evidence.lacks_dependencies) == ("unproven", True)
    assert evidence.reason.startswith("The patch breaks verification") and f"`{path}`" in evidence.reason


def test_a_manifest_among_the_fixtures_excuses_no_failure(project):
    assert project.prove(("tests/fixtures/package.json", "", "{}"), IMPORT).verdict == "failed"


@pytest.mark.parametrize("fault", [("run.sh", "echo hi", "echo no"), ("requirements.txt", "", "missing\n")])
def test_an_unread_manifest_excuses_no_other_failure(project_of, fault):
    refuse = "! grep missing requirements.txt || { echo No matching distribution found; exit 1; }"
    project = project_of(FILES, **SETTINGS | {"setup": [refuse, "cp requirements.txt ~/installed"]})
    evidence = project.prove(("App.csproj", "", "<Project><Version>2</Version></Project>"), fault)
    assert (evidence.verdict, evidence.lacks_dependencies) == ("failed", False)


def test_a_package_that_the_base_misses_too_excuses_no_failure(project_of):
    project = project_of(FILES | {"tests/0.sh": "echo \"No module named 'optional'\"\n"}, **SETTINGS)
    assert (
        project.prove(("App.csproj", "", "<Project />"), ("run.sh", "echo hi", "echo no")).verdict == "failed"
    )
