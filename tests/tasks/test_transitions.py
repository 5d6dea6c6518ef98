"""Every transition in every phase, and the invariants that a write is held to."""

import re

import pytest

from loopwright.forge.state_branch import StateUpdate, Store
from loopwright.models.goals import GoalProgress
from loopwright.models.reasons import MergeCode, NoteCode
from loopwright.models.replies import Answer, Wording
from loopwright.models.reproductions import Reproduction
from loopwright.models.state import Attempt, GateClearance, KeptPatch, State
from loopwright.models.tasks import Remark
from loopwright.tasks import transitions
from loopwright.tasks.phase import InvalidRecord, Phase, phase_of, require_valid, violations
from loopwright.tasks.transitions import EDGES, IllegalTransition
from loopwright.workspace.mirror import Mirror
from tests.builders import COMMIT, NOON, RUN_AT, claim, in_phase, publication, pull, queued
from tests.rig import ROOT

NOTE = NoteCode.WITHDRAWN.reason()
ATTEMPT = Attempt(at=NOON, outcome="failed", reason="It broke.", usd=1)
ARGUMENTS = {
    "accept": (publication(), RUN_AT),
    "add_attempt": (ATTEMPT,),
    "add_commit": (RUN_AT,),
    "add_cost": (1,),
    "add_remarks": ([Remark(id="1", on="pull", author="maintainer", text="Rename it.")], "rework"),
    "answer": (Answer(answer="Yes."), RUN_AT),
    "end_reproduction": [Reproduction(result="question", text="Which?", commit="a" * 40), RUN_AT],
    "approve_again": (queued().task, RUN_AT),
    "begin_merge": (RUN_AT,),
    "block": (NOTE, RUN_AT),
    "cancel_merge": (RUN_AT,),
    "close_earlier_pull": (),
    "keep_design": (None,),
    "keep_patch": (KeptPatch(sha256="p", outcome="failed"), "It adds.", Wording()),
    "clear_gate": (GateClearance(by="maintainer", patch="p"), RUN_AT),
    "leave_unchanged": (ATTEMPT, RUN_AT),
    "mark_reminded": (),
    "respond": (RUN_AT,),
    "resume": (RUN_AT,),
    "set_failing_checks": (["test"],),
    "set_quotes": ([], []),
    "stand_down": (["owner, who is assigned"], RUN_AT),
    "drop_publication": ("closed", RUN_AT),
    "end_pull": ("merged", COMMIT, NOTE, RUN_AT),
    "end_trial": (),
    "fail_merge": (),
    "hand_over": ("ci-sweeper",),
    "mark_delivered": (None,),
    "mark_read": (["1"],),
    "owe_delivery": (RUN_AT,),
    "publish": (pull(), RUN_AT),
    "refresh": (RUN_AT,),
    "reprove": (NOTE, RUN_AT),
    "request_changes": ("maintainer", RUN_AT),
    "retry": (ATTEMPT, RUN_AT),
    "next_step": (RUN_AT,),
    "rest": (NOTE, RUN_AT),
    "set_body": ("More.", None, None),
    "set_progress": (GoalProgress(),),
    "set_merge_blockers": ([MergeCode.DRAFT.reason()],),
    "set_next_step": ("reprove",),
    "set_priority": (1,),
    "start": (claim(), RUN_AT),
    "start_trial": (claim(),),
    "withdraw": (RUN_AT,),
}


def test_the_phases_lead_where_the_design_says():
    leads_to = {
        phase: {target for source, target, _ in EDGES if source == phase != target} for phase in Phase
    }
    assert {phase: " ".join(sorted(map(str, targets))) for phase, targets in leads_to.items()} == {
        "Queued": "Blocked Done None Running Trial",
        "Running": "Blocked Done InReview Publishing Queued",
        "Publishing": "Blocked Done InReview Queued",
        "InReview": "Blocked Done Merging Queued",
        "Merging": "Done InReview",
        "Blocked": "Done None Queued",
        "Done": "None Queued",
        "Trial": "Queued",
        "AdHoc": "None",
    }


def test_the_manuals_diagram_is_the_transitions():
    [diagram] = re.findall(
        r"(?s)```mermaid\nstateDiagram(.*?)```", (ROOT / "docs/architecture.md").read_text()
    )
    arrows = re.findall(r"(\S+) --> (\S+): (.*)", diagram)
    drawn = {(source, target, name) for source, target, names in arrows for name in names.split(", ")}
    assert drawn == {
        (source or "[*]", target or "[*]", name) for source, target, name in EDGES if source != target
    }


@pytest.mark.parametrize("name", sorted({name for source, target, name in EDGES if source and target}))
def test_a_transition_leaves_a_valid_record_or_is_an_error(name):
    for phase in Phase:
        record = in_phase(phase)
        if name in ("drop_publication", "leave_unchanged"):
            record = record.replace(pull=record.pull or pull())
        assert (phase_of(record), list(violations(record))) == (phase, [])
        if targets := [target for source, target, other in EDGES if (source, other) == (phase, name)]:
            changed = getattr(transitions, name)(record, *ARGUMENTS[name])
            assert ([phase_of(changed)], list(violations(changed))) == (targets, [])
        else:
            with pytest.raises(IllegalTransition, match=f"`{name}` cannot take one from {phase}"):
                getattr(transitions, name)(record, *ARGUMENTS[name])


@pytest.mark.parametrize(
    "phase", [Phase.RUNNING, Phase.PUBLISHING, Phase.IN_REVIEW, Phase.MERGING, Phase.TRIAL]
)
def test_a_record_that_holds_money_a_patch_or_a_pull_request_cannot_be_removed(phase):
    with pytest.raises(IllegalTransition):
        transitions.remove(State().with_record(in_phase(phase)), "one")


BROKEN = [
    ({"status": "working"}, "its other fields say Queued"),
    ({"status": "review"}, "its other fields say Blocked"),
    ({"status": "blocked", "claim": claim()}, "its other fields say Running"),
    ({"status": "working", "claim": claim(), "intent": publication()}, "both a claim and"),
    ({"status": "working", "intent": publication()}, "has no patch"),
    ({"status": "working", "intent": publication(), "patch_kept": True}, "no run is to finish"),
    ({"status": "blocked", "pull": pull(merge_due=True)}, "outside review"),
    ({"status": "done", "patch_kept": True}, "still keeps a patch"),
]


@pytest.mark.parametrize(("fields", "violation"), BROKEN)
def test_a_write_may_keep_an_old_violation_and_add_none(fields, violation):
    valid, broken = State().with_record(queued()), State().with_record(queued().replace(**fields))
    with pytest.raises(InvalidRecord, match=violation):
        require_valid(valid, broken)
    require_valid(broken, broken.with_record(broken.tasks["one"].replace(usd=1.0)))


def test_the_state_branch_refuses_such_a_write(repo, tmp_path):
    repo.commit({})
    store = Store(Mirror(tmp_path / "mirror", str(repo.path / ".git")))
    broken = State().with_record(queued().replace(status="working"))
    with pytest.raises(InvalidRecord):
        store.update(lambda _: StateUpdate(broken, "Break", NOON))
    assert repo.branches() == ["main"]


def test_no_other_module_makes_or_copies_a_record_behind_the_state_machines_back():
    sources = {path: path.read_text() for path in (ROOT / "src").rglob("*.py")}
    assert {path.name for path, text in sources.items() if re.search(r"(?<!class )\bTaskRecord\(", text)} == {
        "transitions.py"
    }
    assert {path.name for path, text in sources.items() if "model_copy(" in text} == {"base.py"}
