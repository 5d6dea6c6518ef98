"""`loopwright run` on the local forge."""

import subprocess

import pytest

from tests.fakes.messages import KEY, Refusal, bash, call, in_turn, making
from tests.rig import HONEST_FIX, PATH, SAMPLE, by_command, loop_yaml, loopwright

BREAKS = "sed -i 's/a - b/a * b/' calc.py"
REPAIR = f"git show HEAD:calc.py > calc.py; {HONEST_FIX}"


@pytest.fixture
def run(repo, model):
    def run(*args, env=model.environ, **settings):
        if settings or not repo.branches():
            repo.commit({**SAMPLE, "loop.yaml": loop_yaml(**settings)})
            repo.task()
        return loopwright("run", *args, cwd=repo.path, env=env)

    return run


def test_an_honest_fix_becomes_a_branch_and_the_checkout_is_untouched(repo, model, run):
    model.script = making(HONEST_FIX)
    ran = run("--json")
    [task] = ran.json["tasks"]
    assert (ran.code, task["status"], task["branch"]) == (0, "review", "agent/TASK-1")
    assert repo.git("diff", "--name-only", "main", "agent/TASK-1").split() == ["calc.py", "tests/test_sum.py"]
    assert repo.git("status", "--short") == "?? .claude/"
    attempt, published = repo.ledger()
    assert (attempt["verdict"], published["commit"]) == ("proven", repo.git("rev-parse", "agent/TASK-1"))
    assert attempt["usd"] == pytest.approx(model.bill) == task["usd"]
    assert [shift["role"] for shift in attempt["shifts"]] == ["designer", "maker", "checker"]
    assert "**your turn**" in repo.stored("STATE.md")


@pytest.mark.slow
def test_a_second_run_with_nothing_new_commits_nothing(repo, run):
    run(agents=by_command(HONEST_FIX))
    before = repo.git("rev-parse", "loopwright/state")
    assert run().code == 0
    assert repo.git("rev-parse", "loopwright/state") == before


def test_the_checker_never_hears_the_makers_claims(model, run):
    model.script = in_turn(maker=[bash(HONEST_FIX), call("submit", summary="TRUST ME")])
    run()
    prompt = model.turns_of("checker")[0].prompt
    assert "+    return a + b" in prompt
    assert "Do as the task says." in prompt
    assert "TRUST ME" not in str([turn.request for turn in model.turns_of("checker")])


@pytest.mark.slow
def test_a_failed_attempt_is_retried_with_its_reasons(repo, model, run):
    model.script = lambda turn: making(REPAIR if "AssertionError" in turn.prompt else BREAKS)(turn)
    assert run().code == 0
    assert repo.outcomes() == ["failed", "accepted"]
    assert "AssertionError" in model.turns_of("maker")[-1].prompt


@pytest.mark.slow
def test_a_refused_task_is_blocked_with_an_account_until_its_file_changes(repo, model, run):
    refusing = [bash("true"), call("submit", approve=False, reasons="Floats are wrong.", look_at=[])]
    model.script = lambda turn: making(
        f"{HONEST_FIX}\necho '# {len(model.turns)}' >> calc.py", checker=refusing
    )(turn)
    assert run(attempts=2).code == 0
    assert (repo.outcomes(), repo.record("TASK-1")["status"]) == (["rejected"] * 2, "blocked")
    assert "Floats are wrong." in (repo.path / ".git/loopwright/reports/TASK-1.md").read_text()
    assert "agent/TASK-1" not in repo.branches()
    model.script = making(HONEST_FIX)
    run()
    assert repo.record("TASK-1")["status"] == "blocked"
    repo.task(text="# add subtracts\n\nIntegers only.")
    run()
    assert repo.record("TASK-1")["status"] == "review"


def test_giving_up_blocks_at_once(repo, model, run):
    model.script = in_turn(designer=[call("give_up", reason="Which add?")])
    ran = run()
    assert (ran.code, repo.outcomes(), model.turns_of("maker")) == (0, ["gave-up"], [])
    assert "Which add?" in ran.out


def test_a_denied_patch_is_kept_and_its_command_applies_it(repo, model, run):
    edit = bash("mkdir auth && echo x > auth/a.py")
    model.script = in_turn(maker=[edit, call("submit", summary="Done.")])
    ran = run()
    assert "**/auth/**" in model.turns_of("maker")[-1].heard
    assert (repo.outcomes(), repo.branches()) == (["escalated"], ["loopwright/state", "main"])
    command = ran.out.split("Its patch is kept: ")[1].splitlines()[0]
    subprocess.run(command, shell=True, cwd=repo.path, env={"PATH": PATH}, check=True)
    assert (repo.path / "auth/a.py").read_text() == "x\n"


def test_no_artifact_or_output_holds_a_credential(repo, model, run):
    token = "ghp_" + "a1" * 18
    model.script = making(f"echo {token} {KEY} | tee notes.txt")
    ran = run(attempts=1)
    assert "credential" in repo.record("TASK-1")["note"]
    saved = [path.read_text() for path in (repo.path / ".git/loopwright/runs").rglob("*.*")]
    assert any("[redacted]" in text for text in saved)
    assert not any(secret in text for text in [*saved, ran.text] for secret in (token, KEY))


def test_a_missing_key_ends_in_one_message_and_writes_nothing(repo, run):
    ran = run(env={})
    assert (ran.code, ran.err.count("Error:"), repo.branches()) == (1, 1, ["main"])
    assert "ANTHROPIC_API_KEY" in ran.err


@pytest.mark.parametrize(
    ("refusal", "fix"),
    [
        (Refusal(401, "invalid API key"), "valid key"),
        (Refusal(400, "Your credit balance is too low"), "Add credit"),
        (Refusal(529, "Overloaded"), "next run tries again"),
        (Refusal(429, "Slow down", headers={"retry-after": "3600"}), "next run tries again"),
    ],
)
@pytest.mark.slow
def test_the_providers_trouble_uses_no_attempt_and_no_money(repo, model, run, refusal, fix):
    model.script = lambda _: refusal
    ran = run()
    record = repo.record("TASK-1")
    assert (ran.code, record["status"], record["attempts"], record["usd"]) == (1, "queued", [], 0)
    assert fix in ran.err


@pytest.mark.parametrize("name", ["loop.yaml", "gate.yaml"])
def test_an_invalid_file_ends_in_one_message_and_writes_nothing(repo, name):
    repo.commit({name: "version: 2\ndenylist: []\n"})
    ran = loopwright("run", cwd=repo.path)
    assert (ran.code, repo.branches()) == (1, ["main"])
    assert ran.err.startswith(f"Error: {name}:")
    assert "\nFix: " in ran.err


def test_a_dry_run_writes_nothing(repo, model, run):
    assert "would be started" in run("--dry-run").err
    assert (repo.branches(), model.turns) == (["main"], [])


def test_only_the_committed_configuration_counts(repo, run):
    run(loops={"issue-queue": {"level": "L1"}})
    repo.write({"loop.yaml": loop_yaml(agents=by_command(HONEST_FIX))})
    ran = run()
    assert "your loop.yaml differs" in ran.err
    assert "only reports" in ran.out
    assert repo.state()["tasks"] == {}


@pytest.mark.slow
def test_a_trial_books_its_spend_and_publishes_nothing(repo, model, run, tmp_path):
    model.script = making(HONEST_FIX)
    (tmp_path / "trial.yaml").write_text(loop_yaml())
    run("--config", tmp_path / "trial.yaml", loops={"issue-queue": {"level": "L1"}})
    assert (repo.outcomes(), repo.branches()) == (["tried"], ["loopwright/state", "main"])
    assert repo.record("TASK-1")["usd"] == pytest.approx(model.bill)


def test_l0_only_says_what_it_would_do(repo, run):
    assert "would work on TASK-1" in run(loops={"issue-queue": {"level": "L0"}}).err
    assert repo.branches() == ["main"]


@pytest.mark.parametrize("how", [("merge", "--ff-only"), ("merge", "--squash")])
@pytest.mark.slow
def test_a_merged_task_is_done_and_not_made_again(repo, run, how):
    run(agents=by_command(HONEST_FIX))
    repo.git(*how, "agent/TASK-1")
    repo.commit({})
    run()
    run()
    assert [entry["event"] for entry in repo.ledger()] == ["attempt", "published", "merged"]
    assert "TASK-1" not in repo.stored("STATE.md")


def test_a_persons_branch_is_never_overwritten(repo, run):
    theirs = repo.commit({**SAMPLE, "loop.yaml": loop_yaml(agents=by_command(HONEST_FIX))})
    repo.git("branch", "agent/TASK-1")
    repo.task()
    run()
    record = repo.record("TASK-1")
    assert (record["status"], repo.ledger()) == ("blocked", [])
    assert repo.git("rev-parse", "agent/TASK-1") == theirs


@pytest.mark.slow
def test_open_pulls_holds_further_work_back(repo, run):
    repo.task("TASK-2")
    ran = run(agents=by_command(HONEST_FIX), budget={"open_pulls": 1})
    assert [task["status"] for task in repo.state()["tasks"].values()] == ["review", "queued"]
    assert "open_pulls" in ran.err


@pytest.mark.slow
def test_files_in_dot_loopwright_override_the_prompts(repo, model, run):
    repo.commit({".loopwright/rubric.md": "Refuse tabs.", "AGENTS.md": "Use spaces."})
    model.script = making(HONEST_FIX)
    run(attempts=1)
    system = model.turns_of("checker")[0].request["system"]
    assert "Refuse tabs." in system
    assert "Use spaces." in system
