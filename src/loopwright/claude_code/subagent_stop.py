"""When a subagent stops: book its spend, and take a maker's patch or a checker's verdict."""

import os
import re
import shutil
import tempfile
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from loopwright.claude_code import other_sessions, queue, spending
from loopwright.claude_code.full_check import FullCheck, full_check
from loopwright.claude_code.session import HookBlocked, HookEvent, HookOutput, SessionRepo
from loopwright.claude_code.subagents import commands_run, handed_back, prompt_of, role_of, task_of
from loopwright.errors import PatchError
from loopwright.forge.clone import Clone
from loopwright.models.gate import GateDecision
from loopwright.models.reasons import AttemptCode, Reason
from loopwright.models.replies import MAX_PROSE, Review
from loopwright.models.results import MAX_PATCH_BYTES, Stop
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
from loopwright.workspace.checkout import CACHES, require_small
from loopwright.workspace.git import run_git

_GIVE_UP = "GIVE UP:"
_FIX_IT = f"Fix that, or end with `{_GIVE_UP}` and the reason."


def subagent_stop(repo: SessionRepo, event: HookEvent) -> HookOutput:
    transcript, found = Path(event.agent_transcript_path or ""), full_check(repo, event, books=True)
    if not (task_id := task_of(transcript)):
        return {}
    usd, handback = sum(bill.usd for bill in found.bills if bill.path == transcript), handed_back(transcript)
    report = (event.last_assistant_message or "" if handback is None else handback).strip()
    # No turn follows a handback, so any objection to it has been made already.
    may_object = not (found.spent_cap or usd >= found.cache.task_usd or event.stop_hook_active or handback)
    if record := queue.worked_on(repo, event, found.state, task_id):
        if role_of(transcript) == "maker":
            _take_patch(repo, record, usd, _makers_work(repo, event, record, report, may_object))
        elif (work := queue.held(repo, record)) and work.heading in prompt_of(transcript):
            queue.hand_in(repo, record, work.usd + usd, work, _review(transcript, record, report, may_object))
    other_sessions.release(repo, event, task_id)
    # Handing in moves the state, and the next tool call need not wait for a new full check.
    full_check(repo, event)
    return {}


def before_handback(repo: SessionRepo, event: HookEvent, found: FullCheck, transcript: Path) -> None:
    """Object, once, to a report that is about to be handed back, while its subagent can still fix it."""
    objected, task_id = f"objected-{event.agent_id}", task_of(transcript)
    if (
        event.recall(objected)
        or not task_id
        or not (record := queue.worked_on(repo, event, found.state, task_id))
    ):
        return
    report = str(event.tool_input.get("message", "")).strip()
    try:
        if role_of(transcript) == "maker":
            _makers_work(repo, event, record, report, may_object=True)
        else:
            _review(transcript, record, report, may_object=True)
    except HookBlocked:
        event.remember(objected, True)
        raise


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
    other_sessions.release(repo, event, task_id)


def _take_patch(
    repo: SessionRepo, record: TaskRecord, usd: float, work: Stop | tuple[queue.Held, bool]
) -> None:
    if isinstance(work, Stop):
        return queue.hand_in(repo, record, usd, work)
    held, is_allowed = work[0].replace(usd=usd), work[1]
    return queue.hold(repo, record, held) if is_allowed else queue.hand_in(repo, record, usd, held)


def _makers_work(
    repo: SessionRepo, event: HookEvent, record: TaskRecord, report: str, may_object: bool
) -> Stop | tuple[queue.Held, bool]:
    """The patch in the maker's worktree and whether the gate allows it, or why there is none."""
    said = cut(report, MAX_PROSE)
    if said.startswith(_GIVE_UP):
        why = said.removeprefix(_GIVE_UP).strip()
        return Stop.because(AttemptCode.GAVE_UP.reason(role="maker", why=why), "gave-up")
    git, worktree = repo.clone.git, Clone.around(Path(event.cwd))
    if worktree.root == repo.clone.root or worktree.git.directory != git.directory:
        return Stop.because(AttemptCode.NO_WORKTREE.reason())
    try:
        patch, decision = _usable_patch(repo, worktree)
    except PatchError as error:
        if may_object:
            raise HookBlocked(f"{error} {_FIX_IT}") from None
        return Stop.from_error(error)
    if may_object and not decision.allowed:
        raise HookBlocked(f"{decision.reason} {_FIX_IT}")
    attempt = queue.attempt_of(record)
    held = queue.Held(
        attempt=attempt, worktree=str(worktree.root), summary=said, patch_hex=patch.hex(), usd=0
    )
    return held, decision.allowed


def _usable_patch(repo: SessionRepo, worktree: Clone) -> tuple[bytes, GateDecision]:
    """Raises PatchError for one that cannot even be kept for a person."""
    git = repo.clone.git
    # By its `worktree.baseRef`, Claude Code starts from the person's commit or from origin's.
    origin = git.word(
        "for-each-ref", "--format=%(objectname)", f"refs/remotes/origin/{repo.clone.default_branch()}"
    )
    start = git.word("merge-base", worktree.commit_of("HEAD"), repo.clone.commit_of("HEAD"), *origin.split())
    tree = _snapshot(worktree.root)
    if not (patch := git.diff(start, tree)):
        raise PatchError(AttemptCode.NO_CHANGE.reason())
    if len(patch) > MAX_PATCH_BYTES:
        raise PatchError(AttemptCode.PATCH_TOO_LARGE.reason(size=len(patch), limit=MAX_PATCH_BYTES))
    decision = decide(repo.rules.gate, "commit", changes_between(git, start, tree, Secrets()))
    if decision.trigger == "credential":
        raise PatchError(AttemptCode.ADDS_CREDENTIAL.reason(path=decision.matched_paths[0]))
    return patch, decision


def _snapshot(worktree: Path) -> str:
    """The worktree's files as the person's git would commit them. Its own index is left alone."""
    git = partial(run_git, cwd=worktree, as_configured=True)
    with tempfile.TemporaryDirectory(prefix="loopwright-index-") as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        own = git("rev-parse", "--path-format=absolute", "--git-path", "index")
        shutil.copy2(os.fsdecode(own).strip(), index["GIT_INDEX_FILE"])
        unwanted = (f"--exclude={pattern}" for pattern in (*CACHES, "/.claude/settings.local.json"))
        new = git("ls-files", "-z", "--others", "--exclude-standard", *unwanted)
        changed = git("diff", "-z", "--name-only", "--diff-filter=d", env=index)
        require_small(worktree, os.fsdecode(new + changed).split("\0")[:-1])
        git("add", "--update", env=index)
        git("update-index", "-z", "--add", "--stdin", stdin=new, env=index)
        return git("write-tree", env=index).decode().strip()


def _review(transcript: Path, record: TaskRecord, report: str, may_object: bool) -> Review:
    criteria = criteria_of(record, None).by_checker
    # Claude Code gives a command no id, so its whole text stands for one.
    ran = {command.strip(): command for command in commands_run(transcript)}
    found = re.search(r"(?ms)^\s*\{.*\}", report)
    try:
        review = Review.model_validate_json(found[0] if found else "")
        objection = validate_review(review, ran, criteria, [])
    except ValidationError as error:
        objection = f"End with the verdict as one JSON object, as your instructions show: {error}"
        review = Review(approve=False, reasons="The checker gave no verdict that could be read.")
    if objection and may_object:
        raise HookBlocked(objection)
    return keep_supported(review, ran, criteria)
