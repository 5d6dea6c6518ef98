import pytest

from loopwright.errors import LoopError
from loopwright.loops.config import load_config
from loopwright.models.load import default_gate_text, load_gate
from tests.rig import loopwright

# What follows `version: 1`, the line to be named, and words of the cause and of the fix.
LOOP_MISTAKES = [
    ("verfy: make", 2, "`verfy` is not a known key", "`verify`"),
    ("budget:\n  day_usd: 5\n  task_us: 1", 4, "`budget.task_us`", "`task_usd`"),
    ("budget:\ntask_usd: 1", 3, "`task_usd` is not a known key", "`budget`"),
    ("budget:", 2, "`budget` should be keys and values", "remove it"),
    ("budget:\n  task_usd: $2", 3, "`budget.task_usd` should be a number", "digits alone"),
    ("budget:\n  task_usd: 2,50", 3, "`budget.task_usd`", "`.` for decimals"),
    ("budget:\n  task_usd: .inf", 3, "`budget.task_usd`", "digits alone"),
    ("budget:\n  task_usd: 0", 3, "`budget.task_usd` cannot be 0", "more than 0"),
    ("budget:\n  day_usd: 1", 2, "`budget`", "lower task_usd to 1"),
    ("attempts: true", 2, "`attempts` should be a whole number", "digits"),
    ("attempts: 3.0", 2, "`attempts` should be a whole number", "without decimals"),
    ("attempts: 21", 2, "`attempts` cannot be 21", "20 or less"),
    ("attempts: 1\nattempts: 2", 3, "`attempts` is already set on line 2", "Join"),
    ("repo: https://github.com/a/b", 2, "`repo`", "OWNER/NAME"),
    ("sandbox: off", 2, "`sandbox`", "`none`"),
    ("loops:\n  daily-triage:\n  issue_queue:", 4, "`loops.issue_queue`", "`issue-queue`"),
    ("loops:\n  issue-queue:\n    level: l2", 4, "`loops.issue-queue.level`", "`L2`"),
    ("loops:\n  issue-queue:\n    every: often", 4, "`loops.issue-queue.every`", "30m"),
    ("agents:\n  maker:\n    engine: command", 3, "`agents.maker`", "set both"),
    ("agents:\n  maker: {engine: none}", 2, "`agents`", "L1"),
    ("verify:\n  - make\n  - cwd: web", 4, "`verify[1].run` is missing", "Add it"),
    ("verify:\n  - run: make\n    cwd: ../web", 4, "`verify[0].cwd`", "without `..`"),
    ("verify:\n  run: make", 2, "`verify` should be a list", "`- `"),
    ("verify:\n  - echo a: b", 3, "`verify[0]` holds `: `", "quotes"),
    ("verify:\n  - true", 3, "`verify[0]` should be text", "quotes"),
    ("verify:\n  - ! grep -r TODO .", 3, "starts with `!`", "quotes"),
    ("setup: !!python/name:os.system", 2, "starts with `!`", "remove"),
    ("env:\n  PYTHON: 3.10", 3, "`env.PYTHON` should be text", "quotes"),
    ("env:\n  PYTHON: 3.0", 3, "`env.PYTHON` should be text", "quotes"),
    ("env:\n  A: b\n  MY-NAME: b", 4, "`env.MY-NAME`", "underscores"),
    ("setup_secrets:\n  - INDEX\n  - GITHUB_TOKEN", 4, "`setup_secrets[1]`", "another name"),
    ("budget:\n\ttask_usd: 1", 3, "not valid YAML", "spaces"),
    ("budget:\n\u00a0\u00a0task_usd: 1", 3, "no-break space", "spaces again"),
    ("verify: make\u00a0test", 2, "no-break space", "spaces again"),
    ("\u200bverify: make", 2, "`\\u200bverify`", "`verify`"),
    ("```", 2, "Markdown fence", "Remove"),
    ('setup: "make\nattempts: 1\nparallel: 1', 2, "not valid YAML", "close each quote"),
    ("setup: [make\nattempts: 1", 2, "not valid YAML", "bracket"),
    ("attempts:1\nparallel: 1", 2, "not valid YAML", "Indent"),
    ("attempts: 1\n---\nattempts: 2", 3, "second document", "`---`"),
    ('setup: "a\\0b"', 2, "escape", "single quotes"),
    ('setup: "\\ud800"', 2, "escape", "single quotes"),
    ('setup: "\\UFFFFFFFF"', 2, "escape", "single quotes"),
    ("budget:\n  <<: 3", 3, "`<<`", "*anchor"),
    ("required_checks: [\u201ctest\u201d]", 2, "curly quote", "plain quotes"),
    ("verify:\n  - \u2018make test\u2019", 3, "curly quote", "plain quotes"),
    ("budget:\n\u3000task_usd: 1", 3, "a wide one", "spaces again"),
    ("verify: make\x1b[0m", 2, "control character", "again"),
    ("loops:\n  ci-sweeper: {branches: 'a, b'}", 3, "`loops.ci-sweeper.branches`", "a line of its own"),
    (
        "loops:\n  issue-queue: {labels: bug}",
        3,
        "`loops.issue-queue`",
        "only for bug-reproducer and issue-triage",
    ),
    ("loops:\n  issue-queue: on", 3, "`loops.issue-queue` should be keys and values", "keys and values"),
    ("agents:\n  maker: {network: no}", 3, "`agents.maker.network` should be true or false", "true or"),
    ("[a]: b", 2, "a key must be plain text", "quotes"),
]
GATE_MISTAKES = [
    ("maxFiles: 3", 1, "`denylist` is missing", "Add it"),
    ("denylist: []\nmax_files: 3", 3, "`max_files`", "`maxFiles`"),
    ("denylist: []\nmaxFiles: ten", 3, "`maxFiles`", "digits"),
    ("denylist: []\nmaxFiles: -1", 3, "`maxFiles`", "0 or more"),
    ("denylist: [a]\ndenylist: []", 3, "`denylist` is already set", "Join"),
    ("denylist:\n  - **/auth/**", 3, "not valid YAML", "quotes"),
    ('denylist:\n  - a\n  - "!b"', 4, "`denylist[1]`", "cannot start with `!`"),
    ("denylist:\n  - src\\auth", 3, "`denylist[0]`", "backslash"),
    ('denylist:\n  - "src\\tests"', 3, "`denylist[0]`", "invisible"),
    ("denylist:\n  - ../a", 3, "`denylist[0]`", "inside the repository"),
    ('denylist:\n  - "[[:alpha:]]"', 3, "`denylist[0]`", "[a-z]"),
    ("denylist:\n  - a{1..99999999}", 3, "`denylist[0]`", "over 500"),
    ("denylist:\n  - a" + "{" * 499, 3, "`denylist[0]`", "over 20 braces"),
    ("denylist:\n  - \u201c**/auth/**\u201d", 3, "curly quote", "plain quotes"),
    ('denylist:\n  -"**/auth/**"', 2, "`denylist`", "`- `"),
    ("denylist: auth/**, billing/**", 2, "`denylist`", "a line of its own"),
    ("denylist: auth/**,billing/**", 2, "`denylist`", "a line of its own"),
    ("denylist:\n  auth/**\n  billing/**", 2, "`denylist`", "a line of its own"),
    ("denylist:\n  - auth\n    - billing", 3, "`denylist[0]`", "a line of its own"),
    ("denylist: |\n  auth\n  billing", 2, "`denylist`", "a line of its own"),
]


def refusal(load, content):
    with pytest.raises(LoopError) as raised:
        load(content.encode() if isinstance(content, str) else content)
    return raised.value


@pytest.mark.parametrize(
    ("load", "name", "text", "line", "cause", "fix"),
    [(load_config, "loop.yaml", *case) for case in LOOP_MISTAKES]
    + [(load_gate, "gate.yaml", *case) for case in GATE_MISTAKES],
)
def test_a_mistake_names_the_file_line_key_and_fix(load, name, text, line, cause, fix):
    error = refusal(load, f"version: 1\n{text}\n")
    assert error.cause.startswith(f"{name}:{line}: ")
    assert cause in error.cause
    assert fix.lower() in error.fix.lower()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "Add `version: 1`"),
        ("verison: 1", "Did you mean `version`?"),
        ('version: "1"', "Remove the quotes"),
        ("version: 2", "Use `1`"),
        ("- version: 1", "the document should be keys and values"),
        ("version: 1\n# café".encode("cp1252"), "near line 2.\nFix: Save it as UTF-8"),
        ("version: 1".encode("utf-16"), "near line 1.\nFix: Save it as UTF-8"),
        ("version: 1".encode("utf-16-le"), "near line 1.\nFix: Save it as UTF-8"),
        ("version: 1\n" + "#" * 256_000, "larger than 256,000 bytes"),
        ("a: " + "[" * 100_000, "deeper than 20 levels"),
        ("a: &a [*a]", "fewer aliases"),
        ("k0: &k0 x\n" + "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n},' * 9}]\n" for n in range(9)), "aliases"),
        (f"a: &a {'x' * 10_000}\nsetup: [{'*a,' * 200}]", "fewer aliases"),
        ("-\n" * 20_001, "over 20,000 values"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_file_that_is_wrong_as_a_whole_is_refused(content, said):
    assert said in str(refusal(load_config, content))


CLEAN = "version: 1\nverify:\n  - echo café\nbudget:\n  task_usd: 1.5\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "  \n\n").encode(),
        CLEAN.replace("\n", " # a\u00a0note\n").encode(),
        CLEAN.replace("  ", "    ").rstrip().encode(),
        CLEAN.replace("\n  - ", " ").encode(),
        f"---\n{CLEAN}...\n".encode(),
        '{"version": 1, "verify": ["echo café"], "budget": {"task_usd": 1.5}}'.encode(),
    ],
)
def test_a_file_means_the_same_however_it_was_saved(saved):
    config = load_config(saved)
    assert (config.verify, config.budget.task_usd) == (["echo café"], 1.5)


def test_words_that_old_yaml_converts_stay_text():
    config = load_config(b"version: 1\nenv: {A: no, B: 010, C: 2024-01-02, D: '3.10', E: True}")
    assert config.env == {"A": "no", "B": "010", "C": "2024-01-02", "D": "3.10", "E": True}


def test_own_keys_win_over_merged_ones_and_earlier_merges_over_later():
    text = b"""version: 1
agents:
  designer: &a {max_turns: 1, effort: low}
  checker: &b {max_turns: 2, timeout: 5m}
  maker: {effort: high, <<: [*a, *b]}
"""
    maker = load_config(text).agents.maker
    assert (maker.max_turns, maker.effort, maker.timeout) == (1, "high", "5m")


@pytest.mark.parametrize("pattern", ["My Documents/**", "{a/*,b/*}", "**/*.{a,b}", "!(a)/b", "a\\[1\\].txt"])
def test_unusual_patterns_are_allowed(pattern):
    assert load_gate(f"version: 1\ndenylist: ['{pattern}']".encode()).rules.denylist == [pattern]


def test_another_tools_key_in_the_gate_is_only_a_warning():
    warnings = []
    gate = load_gate(b"version: 1\ndenylist: [a]\nreviewers: 2", warn=warnings.append)
    assert gate.rules.denylist == ["a"]
    assert [warning[:24] for warning in warnings] == ["gate.yaml:3: `reviewers`"]


def test_an_empty_file_limit_is_no_limit_and_says_so():
    warnings = []
    assert load_gate(b"version: 1\ndenylist: a\nmaxFiles:", warn=warnings.append).rules.max_files is None
    assert warnings == ["gate.yaml:3: `maxFiles` is empty, so there is no limit."]


def test_absent_files_only_report_and_merge_nothing():
    assert load_config(None).loop("issue-queue").level == "L1"
    assert load_gate(None).rules == load_gate(default_gate_text()).rules
    assert load_gate(None).rules.auto_merge_allowlist == []


@pytest.mark.parametrize("name", ["loop.yaml", "gate.yaml"])
def test_a_run_on_an_invalid_file_gives_one_message_and_writes_nothing(repo, name):
    repo.commit({name: "version: 1\nversion: 1\n"})
    ran = loopwright("run", cwd=repo.path)
    assert ran.code == 1
    assert ran.text == f"Error: {name}:2: `version` is already set on line 1.\nFix: Join the two.\n"
    assert repo.branches() == ["main"]
