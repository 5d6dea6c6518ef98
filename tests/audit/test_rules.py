"""The audit's rules, one at a time."""

import ast
import re
from types import SimpleNamespace

import pytest
import yaml

from loopwright.audit import gate as gate_checks
from loopwright.audit import workflows
from loopwright.audit.checks import CHECKS
from loopwright.audit.mutations import broken, likely_tested
from loopwright.loops.config import load_config
from loopwright.models.load import load_gate
from loopwright.policy.schedule.callers import caller_in
from loopwright.proof.file_kinds import is_test_code
from tests.rig import ROOT

PATHS = ["README.md", "docs/a.md", "src/auth/login.py", "src/app.py", "lib/payments/card.py"]


def gate_of(**rules):
    return load_gate(yaml.safe_dump({"version": 1, "denylist": [], **rules}).encode())


def words_of(problems):
    return " ".join(f"{problem.cause} {problem.fix}" for problem in problems)


def test_the_weights_sum_to_100_and_are_those_in_the_manual():
    documented = re.findall(r"(?m)^\| `([\w-]+)` \| (\d+) \| (L\d)", (ROOT / "docs/audit.md").read_text())
    assert documented == [(check.id, str(check.weight), check.needed_for) for check in CHECKS]
    assert sum(check.weight for check in CHECKS) == 100


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("src/auth/**", ""),
        ("secrets/**", ""),
        ("*_key*", ""),
        ("**/*.sql", ""),
        ("**/.env*", ""),
        ("k8s/production/**", ""),
        (".github/workflows/**", ""),
        ("auth/**", 'misses src/auth/login.py. Write it as "**/auth/**"'),
        ("src/payments/**", 'misses lib/payments/card.py. Write it as "**/payments/**"'),
        ("*.py", 'Write it as "**/*.py"'),
        ("**/migratons/**", "(gate.yaml:2) matches no file"),
        ("src/gone/**", "matches no file"),
    ],
)
def test_a_deny_rule_is_dead_when_it_misses_its_mark_and_not_when_it_is_a_precaution(rule, words):
    said = words_of(gate_checks.dead_rules(gate_of(denylist=[rule]), PATHS))
    assert words in said if words else not said


def test_the_default_gate_has_no_dead_rule_and_refuses_every_seed():
    assert not list(gate_checks.dead_rules(load_gate(None), ["README.md"]))
    assert not list(gate_checks.refuses_seeds(SimpleNamespace(gate=load_gate(None))))


def test_an_allow_rule_is_dead_when_it_allows_nothing():
    gate = gate_of(denylist=["**/auth/**"], autoMergeAllowlist=["docs/**", "doc/**", "src/auth/*"])
    assert re.findall(r"`(\S+)`", words_of(gate_checks.dead_rules(gate, PATHS))) == ["doc/**", "src/auth/*"]


def test_an_open_gate_lets_seeds_through():
    gate = gate_of(autoMergeAllowlist=["**"], maxLines=10**6)
    levels = [problem.needed_for for problem in gate_checks.refuses_seeds(SimpleNamespace(gate=gate))]
    assert levels == [None] * 4 + ["L3"] * 2


def test_only_what_looks_sensitive_and_is_open_is_uncovered():
    harmless = ["tests/certs/a.pem", "docs/auth.md", ".env.example", "src/author.py", "img/billing.svg"]
    found = gate_checks.uncovered(
        gate_of(denylist=["**/auth/**"]), [*PATHS, *harmless, "app/auth.py", "a/b.tf"]
    )
    assert found == {"**/payments/**": [PATHS[-1]], "**/auth.*": ["app/auth.py"], "**/*.tf": ["a/b.tf"]}


def template(name):
    text = (ROOT / f"workflows-templates/loopwright-{name}.yml").read_text()
    return text.replace("OWNER/REPO", "acme/loopwright").replace("REF", "a" * 40)


WAKE = template("wake")


def said_of(texts, config="version: 1", wake=WAKE):
    named = {**dict(enumerate(texts)), **({"loopwright-wake": wake} if wake else {})}
    files = {f".github/workflows/{name}.yml": text.encode() for name, text in named.items()}
    subject = SimpleNamespace(
        files=files,
        branch="main",
        workflows=files,
        caller=caller_in(files.items()),
        config=load_config(config.encode()),
        is_for_the_terminal=False,
    )
    checks = (workflows.runs, workflows.permits, workflows.is_pinned, workflows.keeps_time)
    return words_of(problem for check in checks for problem in check(subject))


def test_the_shipped_callers_pass():
    assert said_of(map(template, ("loop", "custom", "triage", "gate", "report"))) == ""


@pytest.mark.parametrize("name", ["loop.yml", "triage.yml", "gate.yml"])
def test_a_caller_is_asked_for_all_that_the_reusable_workflow_takes(name):
    jobs = yaml.safe_load((ROOT / ".github/workflows" / name).read_text())["jobs"].values()
    taken = {grant for job in jobs for grant in job["permissions"].items()}
    assert all(workflows.NEEDS[name][key] in (how, "write") for key, how in taken)


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("loop", "      statuses: write\n", "", "lacks `statuses: write`"),
        ("loop", "checks: read", "checks: write", "may write `checks`"),
        ("loop", r"    permissions:\n(      .*\n)+", "    permissions: write-all\n", "may write everything"),
        ("loop", r"(?m)^ *permissions:.*\n(      .*\n)*", "", "the repository's default"),
        ("custom", "      contents: read", "      contents: write", "though it runs agents"),
        ("custom", r"setup-python@\w+", "setup-python@v7", "actions/setup-python@v7, which can be moved"),
        ("loop", "a{40}", "main", "@main, which can be moved"),
        ("loop", "ref: a{40}", "ref: main", "agree with `uses`"),
        ("loop", "17 ./6 ", "17 6 ", "issue-queue asks to run every 30m"),
        ("triage", "17 6", "17,47 *", "only reports"),
    ],
)
def test_a_caller_that_was_edited_badly(name, old, new, words):
    config = "version: 1\nloops: {issue-queue: {every: 30m}}"
    assert words in said_of([re.sub(old, new, template(name))], config)


@pytest.mark.parametrize("text", ["[", "3", "jobs: 3", "jobs: {a: 3, b: {steps: [3, {uses: 3, with: 3}]}}"])
def test_a_misshapen_workflow_is_no_crash(text):
    assert bool(said_of([template("loop"), text])) == (text == "[")


@pytest.mark.parametrize(
    ("path", "text", "after"),
    [
        ("a.py", "x = a + b  # a + b\ny = 'a == b' == c", "x = a - b  # a + b\ny = 'a == b' != c"),
        ("a.py", '"""a + b\nreturn c"""\nreturn name', '"""a + b\nreturn c"""\nreturn not name'),
        ("a.py", 'while a < b:\n  pass\nif __name__ == "__main__": pass', None),
        ("a.js", "/* a < b */ a === b && `c + d`", "/* a < b */ a !== b || `c + d`"),
        (
            "a.rs",
            "fn f<T: A + B>() {\n a + b }\n#[cfg(test)]\na == b",
            "fn f<T: A + B>() {\n a - b }\n#[cfg(test)]\na == b",
        ),
        ("a.go", "return name", None),
    ],
)
def test_only_code_is_broken(path, text, after):
    assert broken(path, text) == (after or text)


def test_broken_python_still_parses():
    for path in sorted((ROOT / "src/loopwright/policy").glob("*.py")):
        ast.parse(broken(path.name, path.read_text()))


def test_source_that_a_test_is_named_after_is_broken_first():
    paths = ["docs/conf.py", "setup.py", "scripts/b.py", "src/a.py", "src/b.py", "tests/test_b.py", "a.md"]
    assert list(likely_tested(paths, is_test_code)) == ["src/b.py", "src/a.py", "scripts/b.py"]


def test_a_slow_cron_needs_a_wake_caller_that_hears_all_of_ci():
    loop, lint = template("loop"), "name: Lint\non: push\njobs: {}"
    assert "No workflow listens" in said_of([loop], wake=None)
    assert said_of([loop.replace("17 */6", "17,47 *")], wake=None) == ""
    assert "does not wake the loop for Lint" in said_of([loop, lint])
    assert said_of([loop, lint], wake=WAKE.replace('["CI"]', '"*"')) == ""
    assert "for release/*" in said_of([loop], "version: 1\nloops: {ci-sweeper: {branches: [release/*]}}")
