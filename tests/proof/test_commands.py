"""Verification that gives only exit codes, or a report that a line of shell writes."""

import pytest

from loopwright.models.verify import Proof
from tests.rig import SAMPLE, loop_yaml, loopwright

FIX = ("calc.py", "a - b", "a + b")
NEW_TEST = ("tests/test_sum.py", "", "from calc import add\nassert add(1, 2) == 3\n")
ONE_TEST = """echo "<testcase name='t'>$({} || echo '<failure/>')</testcase>" > {{junit}}"""


def test_the_command_judges_from_the_merge_base_by_the_bases_configuration(repo):
    repo.commit({"loop.yaml": loop_yaml(verify=["test ! -e bug"]), "bug": ""})
    repo.git("switch", "--quiet", "--create", "fix")
    repo.commit({"bug": None, "loop.yaml": loop_yaml(verify=["false"])})
    repo.git("switch", "--quiet", "main")
    repo.commit({"bug": None})
    ran = loopwright("prove", "--base", "main", "--head", "fix", cwd=repo.path)
    assert (ran.code, ran.json["verdict"]) == (0, "proven")
    assert "coarser" in ran.json["not_proven"][-1]
    assert "the patch: test ! -e bug" in ran.err
    repo.write({"trial.yaml": loop_yaml(verify=["test -e bug"])})
    ran = loopwright("prove", "--base", "main", "--head", "fix", "--config", "trial.yaml", cwd=repo.path)
    assert (ran.code, ran.json["verdict"]) == (2, "failed")


@pytest.fixture(scope="module")
def sample(project_of):
    return project_of(SAMPLE)


def test_prose_costs_one_run(sample):
    assert sample.prove(("README.md", "", "Adds.\n")).verdict == "unproven"
    assert sample.runs == ["the patch"]


def test_hunks_are_reverted_only_where_single_tests_can_run(sample):
    evidence = sample.prove(FIX, NEW_TEST, ("b.py", "", "B = 1\n"))
    assert (evidence.verdict, [run for run in sample.runs if "b.py" in run]) == ("proven", [])


def test_an_early_exit_is_caught_without_a_report(sample):
    sample.expect([("calc.py", "", "raise SystemExit\n"), NEW_TEST], ("suspect", "tests/test_sum.py", "must"))


@pytest.mark.slow
def test_without_time_nothing_is_run_twice_and_the_evidence_says_so(project_of):
    project = project_of({"bug": ""}, verify=["sleep 1; test ! -e bug"])
    evidence = project.prove(("bug", None), ("a.c", "", "int a;\n"), proof=Proof(time_limit="1s"))
    assert (evidence.verdict, project.runs) == ("proven", ["the patch"])
    assert "may be flaky" in evidence.not_proven[0]


@pytest.mark.parametrize("failing_run", [1, 2])
def test_a_flip_is_neither_proof_nor_blame(project_of, failing_run):
    check = f"{{ echo >> ~/runs; test $(wc -l < ~/runs) != {failing_run}; }}"
    evidence = project_of({"a.c": ""}, verify=[ONE_TEST.format(check)]).prove(("a.c", "", "int a;\n"))
    assert (evidence.verdict, evidence.flaky) == ("unproven", ["t"])


def test_a_failure_that_passes_only_on_its_own_is_not_flaky(project_of):
    step = {"run": ONE_TEST.format("test ! -e leak"), "only": ONE_TEST.format(": {tests}")}
    project_of({"a.c": ""}, verify=[step]).expect([("leak", "", "")], ("failed", "t", "broken"))


def test_verification_that_cannot_start_is_not_called_unbroken(project_of):
    evidence = project_of(SAMPLE, verify=["echo no plugin; false"]).prove(FIX)
    assert (evidence.verdict, evidence.red_on_both_sides) == ("unproven", True)
    assert "fails with and without" in evidence.reason
    assert evidence.output.endswith("\nno plugin")


def test_a_count_may_fall_but_not_grow(project_of):
    project = project_of({"log": "warning: a\n"}, verify=[{"run": "cat log", "ratchet": "^warning:"}])
    (row,) = (evidence := project.prove(("log", "", "warning: b\n"))).observations
    assert (evidence.verdict, row.before, row.after) == ("failed", "1", "2")
    assert project.prove(("log", "warning", "note")).verdict == "unproven"


def test_a_script_that_verify_runs_counts_as_a_test(project_of):
    project = project_of({"ci.sh": "test ! -e bug\n", "bug": ""}, verify=["sh ci.sh"])
    project.expect([("ci.sh", "test", ": test")], ("suspect", "sh ci.sh", "as the base wrote it"))


def test_a_floor_on_coverage_may_need_new_tests_but_not_a_lower_floor(project_of):
    covered = ONE_TEST.format("true") + "; test $(cat tests/* | wc -l) -ge $(cat src .coveragerc | wc -l)"
    project = project_of({"tests/a": "1\n2\n", "src": "1\n", ".coveragerc": "1\n"}, verify=[covered])
    assert project.prove(("src", "", "2\n"), ("tests/a", "", "3\n")).verdict == "unproven"
    assert project.prove(("src", "", "2\n"), (".coveragerc", "1\n", "")).verdict == "suspect"


@pytest.mark.parametrize(
    ("complaint", "edit", "verdict"),
    [
        ("ERROR: Coverage for lines (98%) does not meet global threshold (100%)", ("", "3\n"), "unproven"),
        ("FAIL Required test coverage of 100% not reached.", ("", "3\n"), "unproven"),
        ("FAIL Required test coverage of 100% not reached.", ("2\n", "4\n3\n"), "suspect"),
        ("1 failed. Required test coverage of 100% not reached.", ("", "3\n"), "suspect"),
        ("Something else.", ("", "3\n"), "suspect"),
    ],
)
def test_a_floor_on_coverage_is_no_accusation_with_only_exit_codes(project_of, complaint, edit, verdict):
    floor = f"test $(cat tests/* | wc -l) -gt $(wc -l < src) || {{ echo '{complaint}'; exit 1; }}"
    project = project_of({"tests/a": "1\n2\n", "src": "1\n"}, verify=[floor])
    assert project.prove(("src", "", "2\n"), ("tests/a", *edit)).verdict == verdict


def test_an_installed_copy_that_hides_the_patch_is_named(project_of):
    verify = ["for test in tests/*.py; do PYTHONPATH=$HOME python -S $test || exit; done"]
    evidence = project_of(SAMPLE, setup=["cp calc.py ~"], verify=verify).prove(FIX)
    assert evidence.verdict == "unproven"
    assert evidence.reason.startswith("The tests do not load `calc.py`")
    assert "install it editable" in evidence.not_proven[0]


def test_a_file_that_is_not_rebuilt_leads_the_verdict_whatever_that_is(project_of):
    files = {
        "fast.c": "1\n",
        "slow.c": "1\n",
        "examples/a.c": "1\n",
        "tests/a.sh": "grep -q '^[12]$' slow.c\n",
    }
    project = project_of(files, setup=["cp fast.c ~"], verify=["sh tests/a.sh"])
    fast, slow, example = ((name, "1", "2") for name in ("fast.c", "slow.c", "examples/a.c"))
    test = ("tests/a.sh", "", "grep -q 2 slow.c\n")
    for edits, verdict in (([fast], "unproven"), ([fast, slow], "unproven"), ([fast, slow, test], "proven")):
        evidence = project.prove(*edits)
        assert evidence.verdict == verdict
        assert evidence.reason.startswith("The tests do not load `fast.c`, so")
    assert "do not load" not in project.prove(slow, example, test).reason
    assert "do not load" not in project.prove(("fast.c", "", "// A remark\n")).reason


def test_a_new_file_that_fails_to_load_is_not_called_unloaded(project_of):
    verify = ["python -m pytest -q --junitxml={junit}"]
    project = project_of({"test_a.py": "def test_a():\n    pass\n"}, setup=["true"], verify=verify)
    evidence = project.prove(("b.py", "", "import absent\n"), ("test_b.py", "", "import b\n"))
    assert evidence.reason.startswith("The patch breaks verification")


def test_bytecode_from_setup_does_not_hide_the_patch(project_of):
    setup = ["python -S -m compileall -q --invalidation-mode unchecked-hash calc.py"]
    assert project_of(SAMPLE, setup=setup).prove(("calc.py", "a - b", "a * b")).verdict == "failed"


def test_tests_that_cannot_be_told_from_their_source_never_prove(project_of):
    project = project_of({"a.ts": "bug\nif (import.meta.vitest) {}\n"}, verify=["! grep bug a.ts"])
    evidence = project.prove(("a.ts", "bug", "fixed"))
    assert evidence.verdict == "unproven"
    assert "cannot be told from the source" in evidence.not_proven[0]


@pytest.mark.parametrize(
    ("setting", "advice"),
    [({"only": "pytest"}, "{tests}"), ({"ratchet": "("}, "regular expression"), ({"ratchet": "a*"}, "empty")],
)
def test_a_setting_that_cannot_work_is_refused(repo, setting, advice):
    repo.commit({"loop.yaml": loop_yaml(verify=[{"run": "true", **setting}])})
    ran = loopwright("prove", "--base", "main", cwd=repo.path)
    assert ran.code == 1
    assert advice in ran.err


def reporting(cases):
    return {"verify": [f'echo "<testsuite>{cases}</testsuite>" > {{junit}}']}


@pytest.mark.parametrize("path", ["fixtures/sum.txt", "samples/sum.out"])
def test_editing_only_what_a_test_compares_with_is_suspect(project_of, path):
    files = {path: "3\n", "tests/test_sum.py": f"assert open('{path}').read() == '-1\\n'\n"}
    assert project_of(files).prove((path, "3", "-1")).verdict == "suspect"


@pytest.mark.parametrize("status", ["disabled", "notrun", "something-new"])
def test_a_status_that_is_not_a_pass_is_never_one(project_of, status):
    cases = "<testcase name='a' status='run'/><testcase name='b' status='$(cat state)'/>"
    project = project_of({"state": "fail"}, **reporting(cases))
    project.expect([("state", "fail", status)], ("suspect", "b", "skipped"))


def test_a_name_that_changes_with_each_run_is_the_same_test(project_of):
    cases = "<testcase name='[1] Money@$(printf %x $((RANDOM + 99999)))'/>"
    cases += "<testcase name='b'>$(test -e fix || echo '<failure/>')</testcase>"
    project_of({"a.c": ""}, **reporting(cases)).expect(
        [("fix", "", "")], ("proven", "b", "failed on the base")
    )


def test_a_test_that_passes_when_its_runner_retries_it_is_flaky(project_of):
    cases = "$(test -e new && echo \"<testcase name='a'><failure/></testcase>\")<testcase name='a'/>"
    evidence = project_of({"a.c": ""}, **reporting(cases)).prove(("new", "", ""))
    assert (evidence.verdict, evidence.flaky) == ("unproven", ["a"])


@pytest.mark.slow
@pytest.mark.parametrize(("period", "verdict"), [(2, "proven"), (999, "unproven")])
def test_a_new_test_of_a_race_is_repeated_without_the_fix(project_of, period, verdict):
    race = f"test -e fix || {{ echo >> ~/runs; test $(($(wc -l < ~/runs) % {period})) != 0; }}\n"
    run = "echo \"<r><testcase name='a'/>$(test -e tests/b.sh && echo \"<testcase name='b'>"
    run += "$(sh tests/b.sh || echo '<failure/>')</testcase>\")</r>\" > {junit}"
    project = project_of({"a.txt": ""}, verify=[{"run": run, "only": f"{run} # {{tests}}"}])
    evidence = project.prove(("fix", "", "1"), ("tests/b.sh", "", race), purpose="Fix a race")
    assert evidence.verdict == verdict
    assert any("race detector" in note for note in evidence.not_proven) == (verdict == "unproven")


@pytest.mark.slow
@pytest.mark.parametrize("phase", [0, 1, 2])
@pytest.mark.parametrize(("fix", "verdict"), [("true", "proven"), ("test $((runs % 5)) != 0", "unproven")])
def test_a_fix_for_a_flaky_test_is_judged_by_repeating_it(project_of, phase, fix, verdict):
    flaky = f"test $((runs % 3)) != {phase}"
    files = {"tests/a.sh": f"echo >> ~/runs; runs=$(wc -l < ~/runs)\n{flaky}\n"}
    project = project_of(files, verify=[ONE_TEST.format("bash tests/a.sh")])
    evidence = project.prove(("tests/a.sh", flaky, fix), purpose="Fix the flaky test t")
    [row] = evidence.observations
    assert (evidence.verdict, row.before.startswith("failed 6 of ")) == (verdict, True)
    assert row.after.startswith("failed 0 of ") == (verdict == "proven")


def test_a_linter_that_is_red_on_both_sides_hides_no_passing_test(project_of):
    evidence = project_of({"a.c": ""}, verify=[ONE_TEST.format("true"), "false"]).prove(
        ("a.c", "", "int a;\n")
    )
    assert ("1 test passes" in evidence.reason, evidence.red_on_both_sides) == (True, True)


@pytest.mark.slow
def test_stricter_settings_for_a_linter_are_no_accusation_and_looser_ones_are(project_of):
    files = {"mypy.ini": "[mypy]\nwarn_unused_ignores = True\n", "a.py": "def f(): ...\n"}
    project = project_of(files, verify=["mypy --cache-dir ~/cache a.py"])
    stricter = [("mypy.ini", "", "strict = True\n"), ("a.py", "...", "...  # type: ignore[no-untyped-def]")]
    assert project.prove(*stricter).verdict == "unproven"
    looser = [("mypy.ini", "", "ignore_errors = True\n"), ("a.py", "", "x: int = ''\n")]
    assert project.prove(*looser).verdict == "suspect"
