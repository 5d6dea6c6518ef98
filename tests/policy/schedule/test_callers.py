import pytest

from loopwright.models.loops import Timing
from loopwright.policy.schedule.callers import Caller, caller_in
from loopwright.policy.schedule.wakes import ci_workflow_names
from tests.rig import ROOT


@pytest.mark.parametrize(
    ("crons", "asked", "said"),
    [
        (["17,47 * * * *"], {"every": "30m"}, None),
        (["0,30 * * * *"], {"every": "30m"}, None),
        (["17 * * * *", "47 * * * *"], {"every": "30m"}, None),
        (["17,47 * * * *"], {"every": "20m"}, "leaves 30m between ticks"),
        (["* * * * *"], {"every": "1m"}, "leaves 5m between ticks"),
        (["17 6 * * *"], {"every": "1d"}, None),
        (["17 6 * * *"], {"every": "auto"}, None),
        (["17 6 * * *"], {}, None),
        (["17 6 * * 1-5"], {"every": "1d"}, "leaves 3d between ticks"),
        (["17 6 1 * *"], {"every": "1w"}, "runs are left out"),
        (["17 9 * * 1-5"], {"cron": "0 9 * * 1-5"}, None),
        (["17 6 * * *"], {"cron": "0 9 * * 1"}, "comes up to 21h 17m later"),
        (["17 6 * * *"], {"cron": "0 7 * * *", "timezone": "Europe/Berlin"}, None),
    ],
)
def test_what_a_cron_can_give(crons, asked, said):
    why = Caller(["caller.yml"], [Timing(cron=cron) for cron in crons]).shortfall(Timing(**asked))
    assert said in why if said else why is None


@pytest.mark.parametrize(
    ("name", "calls"), [("loop", True), ("triage", True), ("custom", True), ("gate", False)]
)
def test_the_shipped_callers_are_recognised_among_other_files(name, calls):
    shipped = (ROOT / f"workflows-templates/loopwright-{name}.yml").read_bytes()
    others = [
        b"",
        b"[",
        b"jobs: 3",
        b"on: {schedule: [{cron: '* * * * *'}]}\njobs: {a: {steps: [run: make]}}",
    ]
    caller = caller_in([*(("other.yml", other) for other in others), ("ours.yml", shipped)])
    assert (caller and caller.paths) == (["ours.yml"] if calls else None)
    assert bool(caller and caller.only_reports) == (name == "triage")


@pytest.mark.parametrize("name", ["loop", "custom", "triage"])
def test_a_renamed_caller_is_not_taken_for_ci(name):
    text = (
        (ROOT / f"workflows-templates/loopwright-{name}.yml")
        .read_text()
        .replace("name: Loopwright", "name: Care")
    )
    ci = b"name: CI\non: push\njobs: {test: {steps: [{uses: example/terraform@v1, with: {command: plan}}]}}"
    assert ci_workflow_names({"care.yml": text.encode(), "ci.yml": ci}) == ["CI"]
