"""When a subagent stops: book its spend, and take a maker's patch or a checker's verdict."""

import os
import re
import shutil
import tempfile
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from loopwright.claude_code import queue, spending
from loopwright.claude_code.full_check import full_check
from loopwright.claude_code.session import HookBlocked, HookEvent, HookOutput, SessionRepo
from loopwright.claude_code.subagents import commands_run, prompt_of, role_of, task_of
from loopwright.forge.clone import Clone
from loopwright.models.gate import GateDecision
from loopwright.models.reasons import AttemptCode, Reason
from loopwright.models.replies import MAX_PROSE, Review
from loopwright.models.results import MAX_PATCH_BYTES, Stop, StopOutcome
from loopwright.models.state import TaskRecord
from loopwright.policy.gate import decide
from loopwright.tasks.review import (
    criteria_of,
    keep_supported,
    validate_review,
)
from loopwright.text.console import cut
from loopwright.text.secrets import Secrets
from loopwright.workspace.changes import changes_between
from loopwright.workspace.checkout import CACHES
from loopwright.workspace.git import run_git

_GIVE_UP = "GIVE UP:"


def subagent_stop(repo: SessionRepo, event: HookEvent) -> HookOutput:
    transcript, found = Path(event.agent_transcript_path or ""), full_check(repo, event, books=True)
    if not (task_id := task_of(transcript)):
        return {}
    usd = sum(bill.usd for bill in found.bills if bill.path == transcript)
    may_object = not (found.spent_cap or usd >= found.cache.task_usd or event.stop_hook_active)
    if record := queue.worked_on(repo, event, found.state, task_id):
        if role_of(transcript) == "maker":
            _take_patch(repo, event, record, usd, may_object)
        elif (work := queue.held(repo, record)) and work.heading in prompt_of(transcript):
            queue.hand_in(repo, record, work.usd + usd, work, _review(event, record, may_object))
    # Handing in moves the state, and the next tool call need not wait for a new full check.
    full_check(repo, event)
    return {}


def end_attempt(
    repo: SessionRepo, event: HookEvent, bill: spending.Bill, reason: Reason[AttemptCode]
) -> None:
    """Book the attempt of a halted subagent, for which SubagentStop never comes."""
    ended = f"ended-{bill.agent_id}"
    if event.recall(ended) or not (task_id := task_of(bill.path)):
        return
    event.remember(ended, True)
    found = full_check(repo, event, books=True)
    if record := queue.worked_on(repo, event, found.state, task_id):
        work = queue.held(repo, record)
        queue.hand_in(repo, record, bill.usd + (work.usd if work else 0), Stop.because(reason))


def _take_patch(
    repo: SessionRepo, event: HookEvent, record: TaskRecord, usd: float, may_object: bool
) -> None:
    def end(reason: Reason[AttemptCode], outcome: StopOutcome = "stopped") -> None:
        queue.hand_in(repo, record, usd, Stop.because(reason, outcome))

    said = cut((event.last_assistant_message or "").strip(), MAX_PROSE)
    if said.startswith(_GIVE_UP):
        return end(
            AttemptCode.GAVE_UP.reason(role="maker", why=said.removeprefix(_GIVE_UP).strip()), "gave-up"
        )
    git, worktree = repo.clone.git, Clone.around(Path(event.cwd))
    if worktree.root == repo.clone.root or worktree.git.directory != git.directory:
        return end(AttemptCode.NO_WORKTREE.reason())
    # By its `worktree.baseRef`, Claude Code starts from the person's commit or from origin's.
    origin = git.word(
        "for-each-ref", "--format=%(objectname)", f"refs/remotes/origin/{repo.clone.default_branch()}"
    )
    start = git.word("merge-base", worktree.commit_of("HEAD"), repo.clone.commit_of("HEAD"), *origin.split())
    tree = _snapshot(worktree.root)
    patch = git.diff(start, tree)
    decision = decide(repo.rules.gate, "commit", changes_between(git, start, tree, Secrets()))
    unusable = _why_unusable(patch, decision)
    if may_object and (unusable or not decision.allowed):
        raise HookBlocked(f"{unusable or decision.reason} Fix that, or end with `{_GIVE_UP}` and the reason.")
    if unusable:
        return end(unusable)
    work = queue.Held(
        attempt=queue.attempt_of(record),
        worktree=str(worktree.root),
        summary=said,
        patch_hex=patch.hex(),
        usd=usd,
    )
    return queue.hold(repo, record, work) if decision.allowed else queue.hand_in(repo, record, usd, work)


def _why_unusable(patch: bytes, decision: GateDecision) -> Reason[AttemptCode] | None:
    """Why the patch cannot even be kept for a person."""
    if not patch:
        return AttemptCode.NO_CHANGE.reason()
    if len(patch) > MAX_PATCH_BYTES:
        return AttemptCode.PATCH_TOO_LARGE.reason(size=len(patch), limit=MAX_PATCH_BYTES)
    if decision.trigger == "credential":
        return AttemptCode.ADDS_CREDENTIAL.reason(path=decision.matched_paths[0])
    return None


def _snapshot(worktree: Path) -> str:
    """The worktree's files as the person's git would commit them. Its own index is left alone."""
    git = partial(run_git, cwd=worktree, as_configured=True)
    with tempfile.TemporaryDirectory(prefix="loopwright-index-") as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        own = git("rev-parse", "--path-format=absolute", "--git-path", "index")
        shutil.copy2(os.fsdecode(own).strip(), index["GIT_INDEX_FILE"])
        unwanted = (f"--exclude={pattern}" for pattern in (*CACHES, "/.claude/settings.local.json"))
        new = git("ls-files", "-z", "--others", "--exclude-standard", *unwanted)
        git("add", "--update", env=index)
        git("update-index", "-z", "--add", "--stdin", stdin=new, env=index)
        return git("write-tree", env=index).decode().strip()


def _review(event: HookEvent, record: TaskRecord, may_object: bool) -> Review:
    criteria = criteria_of(record, None).by_checker
    ran = commands_run(Path(event.agent_transcript_path or ""))
    found = re.search(r"(?ms)^\s*\{.*\}", event.last_assistant_message or "")
    try:
        review = Review.model_validate_json(found[0] if found else "")
        objection = validate_review(review, ran, criteria, [])
    except ValidationError as error:
        objection = f"End with the verdict as one JSON object, as your instructions show: {error}"
        review = Review(approve=False, reasons="The checker gave no verdict that could be read.")
    if objection and may_object:
        raise HookBlocked(objection)
    return keep_supported(review, ran, criteria)
