"""Work that is paid for is kept, whatever ends the attempt."""

import signal

import pytest

from loopwright.loops.config import load_config
from loopwright.stages.make import submission
from tests.fakes.messages import Refusal, Reply, bash, call, in_turn, making
from tests.rig import HONEST_FIX, SAMPLE, VERIFY, loop_yaml, loopwright

NO_ONE = {"engine": "none"}
BREAKS = "sed -i 's/a - b/a * b/' calc.py"
DONE = call("submit", summary="Done.")


@pytest.fixture
def run(repo, model):
    def run(**settings):
        if not repo.branches():
            repo.commit({**SAMPLE, "loop.yaml": loop_yaml(sandbox="none", **settings)})
            repo.task()
        return loopwright("run", cwd=repo.path, env=model.environ)

    return run


def by_attempt(model, *scripts):
    """Each script plays one attempt. A new one starts where the order of the roles starts again."""
    order, state = ["designer", "maker", "checks", "checker", "summary"], {"attempt": 0, "at": -1}

    def script(turn):
        if turn.number == 0:
            state["attempt"] += order.index(turn.role) <= state["at"]
            state["at"] = order.index(turn.role)
        return scripts[min(state["attempt"], len(scripts) - 1)](turn)

    model.script = script


def refusing(**more):
    return [bash("true"), call("submit", approve=False, reasons="It lacks a comment.", **more)]


def roles(model):
    return [turn.role for turn in model.turns if turn.number == 0]


def test_a_refused_patch_goes_back_to_a_stronger_maker_still_applied(repo, model, run):
    by_attempt(model, making(HONEST_FIX, checker=refusing()), making("echo '# Adds.' >> calc.py"))
    run()
    assert (repo.outcomes(), roles(model).count("designer")) == (["rejected", "accepted"], 1)
    assert repo.git("show", "agent/TASK-1:calc.py").endswith("a + b\n# Adds.")
    second = model.turns_of("maker")[-1]
    assert "It lacks a comment." in second.prompt and "is applied in your checkout" in second.prompt
    assert [turn.request["model"] for turn in model.turns_of("maker")[::2]] == [
        "claude-sonnet-5-6",
        "claude-opus-5-6",
    ]
    models = loopwright("report", "--json", cwd=repo.path).json["models"]
    assert [(each["model"], each["accepted"]) for each in models] == [
        ("claude-opus-5-6", 1),
        ("claude-sonnet-5-6", 0),
    ]
    assert models[0]["usd_per_accepted"] == pytest.approx(repo.ledger()[1]["usd"])


@pytest.mark.parametrize("is_wrong_approach", [True, False])
def test_the_designer_starts_again_after_a_wrong_approach_or_a_second_failure(
    repo, model, run, is_wrong_approach
):
    first = making(HONEST_FIX, checker=refusing(wrong_approach=is_wrong_approach))
    second = [] if is_wrong_approach else [making("echo >> calc.py", checker=refusing())]
    by_attempt(
        model,
        first,
        *second,
        making("grep 'a - b' calc.py && git apply $TMPDIR/earlier.patch; echo '#' >> calc.py"),
    )
    run()
    assert (repo.outcomes()[-1], roles(model).count("designer")) == ("accepted", 2)
    assert "a + b" in repo.git("show", "agent/TASK-1:calc.py")


def test_a_blocked_task_offers_its_best_patch(repo, model, run):
    by_attempt(model, making(HONEST_FIX, checker=refusing()), making("sed -i 's/a + b/a * b/' calc.py"))
    ran = run(attempts=2)
    assert (repo.outcomes(), "git apply" in ran.out) == (["rejected", "failed"], True)
    assert "+    return a + b" in repo.stored("patches/TASK-1.patch")


def test_a_proven_patch_is_published_although_its_maker_ran_out_of_turns(repo, model, run):
    model.script = in_turn(
        maker=[bash(HONEST_FIX)], summary=[call("submit", is_true=False, correction="It adds.")]
    )
    run(agents={"maker": {"max_turns": 2}})
    account = repo.record("TASK-1")["pull"]["account"]
    assert (repo.outcomes(), "unfinished" in account["caution_codes"]) == (["accepted"], True)


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [(bash("true"), "stopped"), (Refusal(401, "expired"), "trouble")],
    ids=["limit", "outage"],
)
def test_unfinished_work_is_carried_on(repo, model, run, ending, outcome):
    fix, test = HONEST_FIX.split("\n")
    by_attempt(model, in_turn(maker=[bash(fix), ending]), making(test))
    for _ in range(1 + (outcome == "trouble")):
        run(agents={"maker": {"max_turns": 2}, "checker": NO_ONE})
    assert (repo.outcomes(), roles(model).count("designer")) == ([outcome, "accepted"], 1)
    assert repo.ledger()[1]["verdict"] == "proven"


def test_when_only_the_checker_stopped_only_the_checker_runs_again(repo, model, run):
    by_attempt(model, making(HONEST_FIX, checker=["No tool."]), making("false"))
    run()
    assert (repo.outcomes(), roles(model).count("maker")) == (["stopped", "accepted"], 1)


def test_a_cancellation_during_the_summary_keeps_the_review(repo, model, run):
    def script(turn):
        if turn.role == "summary":
            signal.raise_signal(signal.SIGINT)
            return bash("sleep 60")
        return making(HONEST_FIX)(turn)

    model.script = script
    run()
    assert (repo.outcomes(), repo.record("TASK-1")["intent"]["account"]["approved"]) == (["accepted"], True)
    assert "agent/TASK-1" not in repo.branches()


def test_a_finished_patch_is_not_handed_back_because_the_job_ran_out_of_time(repo, model, run, monkeypatch):
    run_step = submission.run_step

    def without_time(checkout, *rest):
        checkout.shell._deadline = 0
        return run_step(checkout, *rest)

    monkeypatch.setattr(submission, "run_step", without_time)
    model.script = making(HONEST_FIX)
    run(agents={"designer": NO_ONE, "checker": NO_ONE})
    assert (repo.outcomes(), len(model.turns)) == (["accepted"], 2)


def test_submit_hands_back_a_count_that_grew(repo, model, run):
    model.script = making(f"{HONEST_FIX}\necho '# TODO' >> calc.py")
    run(
        agents={"designer": NO_ONE, "checker": NO_ONE},
        attempts=1,
        verify=[{"run": "cat calc.py", "ratchet": "TODO"}],
    )
    assert "The count of `TODO` may not grow." in model.turns[2].heard


def test_submit_hands_a_failure_back_and_leaves_nothing_of_its_own(repo, model, run):
    repair = bash(f"git show HEAD:calc.py > calc.py; {HONEST_FIX}")
    model.script = in_turn(maker=[bash(BREAKS), DONE, repair, DONE, bash("touch wanted"), DONE])
    verify = [f"grep -q 'a - b' calc.py || touch stray; {VERIFY}"]
    repo.commit({**SAMPLE, "loop.yaml": loop_yaml(sandbox="none", verify=verify)})
    repo.task(text="# add subtracts\n\n## Acceptance criteria\n- `$ test -e wanted`\n")
    run()
    heard = [turn.heard for turn in model.turns_of("maker")]
    assert "assert add(2, 0) == 2" in heard[2] and "test -e wanted" in heard[4]
    assert repo.git("diff", "--name-only", "main", "agent/TASK-1").split() == [
        "calc.py",
        "tests/test_sum.py",
        "wanted",
    ]


def test_submit_hands_back_only_so_often_and_the_check_job_decides(repo, model, run):
    model.script = lambda turn: [bash(f"{BREAKS}; echo '#' >> calc.py"), DONE]
    run(agents={"designer": NO_ONE, "checker": NO_ONE}, attempts=1)
    assert (len(model.turns), repo.outcomes()) == (4, ["failed"])


def test_after_a_reply_the_agents_see_their_question_and_their_work(repo, model, run):
    question = call("give_up", reason="I found two ways. Option A: floats. Option B: integers.")
    model.script = in_turn(maker=[bash("echo notes > notes.txt"), question])
    run()
    loopwright("review", "TASK-1", "--feedback", "Option B", cwd=repo.path, env=model.environ)
    model.script = making(HONEST_FIX)
    run()
    assert "Option B: integers" in model.turns_of("maker")[-1].prompt
    assert repo.git("show", "agent/TASK-1:notes.txt") == "notes"


def test_the_maker_is_handed_the_designers_passages_and_no_unrelated_failure(repo, model, run):
    passages = [{"path": "calc.py", "first": 2, "last": 9}, {"path": "../secret", "first": 1, "last": 1}]
    model.script = making(HONEST_FIX, designer=[call("submit", plan="Add.", passages=passages)])
    run(verify=[VERIFY, "echo OLD | tr O C; false"])
    prompt = model.turns_of("maker")[0].prompt
    assert "calc.py\n2\t    return a - b" in prompt
    assert ("only if the task is about them" in prompt, "CLD" in prompt) == (True, False)


def test_a_role_is_told_its_allowance_is_warned_and_can_use_nearly_all_of_it(repo, model, run):
    model.script = lambda turn: Reply([bash(f"seq {turn.number}000 {turn.number + 2}000")], output_tokens=300)
    run(agents={"designer": NO_ONE}, attempts=1, verify=[], budget={})
    turns, allowance = model.turns_of("maker"), 4 * 0.7
    assert "You have $2.80, 150 replies and 30 minutes" in turns[0].prompt
    assert sum("left. Finish" in turn.heard for turn in turns) == 2
    assert (repo.ledger()[0]["code"], 0.85 * allowance < model.bill <= allowance) == ("out-of-money", True)


def test_a_cache_that_misses_cannot_pass_the_cap(repo, model, run):
    def script(turn):
        if model.bill > 0.4:
            model.forget_cache()
        return Reply([bash(f"seq {turn.number}000 {turn.number + 2}000")], output_tokens=300)

    model.script = script
    run(agents={"designer": NO_ONE}, attempts=1, verify=[], budget={"task_usd": 1})
    assert model.usages[-1]["cache_read"] == 0 and 0.4 < model.bill <= 0.85


def test_a_loop_has_its_own_agents_and_a_list_of_models(repo, model, run):
    own = {"maker": {"model": ["claude-opus-5-6", "claude-sonnet-5-6"]}, "checker": NO_ONE}
    model.script = lambda turn: [bash(f"{BREAKS}; echo {len(model.turns)} > n"), DONE]
    run(agents={"designer": NO_ONE}, loops={"issue-queue": {"level": "L2", "agents": own}}, attempts=2)
    shifts = [(shift["role"], shift["model"]) for entry in repo.ledger() for shift in entry["shifts"]]
    assert shifts == [("maker", "claude-opus-5-6"), ("maker", "claude-sonnet-5-6")]


@pytest.mark.parametrize(
    ("budget", "usd"), [({}, 4), ({"day_usd": 3}, 2), ({"day_usd": 7.5}, 3), ({"task_usd": 1}, 1)]
)
def test_the_default_for_an_attempt_fits_a_low_cap(budget, usd):
    assert load_config(loop_yaml(budget=budget).encode()).budget.task_usd == usd
