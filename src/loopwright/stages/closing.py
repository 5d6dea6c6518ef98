"""Close one claim from whatever its stages left behind."""

import re
from dataclasses import dataclass
from pathlib import Path

from loopwright.documents.ledger import LedgerEntry
from loopwright.documents.results import Checked, Made
from loopwright.documents.state import Claim, Intent, State, TaskRecord
from loopwright.errors import LoopError, PatchError
from loopwright.policy import breaker
from loopwright.policy.booking import close_claim
from loopwright.policy.gate import decide
from loopwright.policy.judgement import Findings, Judgement, charge, judge
from loopwright.render.markdown import defused
from loopwright.render.pages import page
from loopwright.stages.artifacts import Artifacts
from loopwright.stages.context import Context, Rules
from loopwright.workspace.changes import changes_between

_SKIPS_CI = re.compile(r"(?i)\[(?=(skip (ci|actions)|(ci|actions) skip|no ci)\])")


@dataclass(frozen=True)
class Closed:
    state: State
    entry: LedgerEntry
    patch: bytes | None
    trouble: LoopError | None


def close(
    context: Context,
    today: Rules,
    state: State,
    record: TaskRecord,
    claim: Claim,
    artifacts: Path,
    cancelled: bool,
) -> Closed:
    files = Artifacts(artifacts, record.task.id)
    made, checked = files.result(Made, claim), files.result(Checked, claim)
    if checked and (not made or checked.patch_sha256 != made.patch_sha256):
        checked = None
    patch = files.patch(made) if made and not made.stop else None
    then = context.rules(claim.base)
    tree = _applied(context, claim.base, patch)
    findings = Findings(made, checked)
    if tree:
        changes = changes_between(context.forge.mirror, claim.base, tree, context.secrets(today.config))
        decisions = [decide(rules.gate, "commit", changes) for rules in (then, today)]
        gate = min(decisions, key=lambda decision: decision.allowed)
        findings = Findings(made, checked, gate, conflicts=not _applied(context, today.commit, patch))
    judgement = judge(findings, has_checker=then.config.agents.checker.engine != "none")
    if judgement.outcome == "lost" and cancelled:
        judgement = Judgement("cancelled", "The run was cancelled.")
    intent = None
    if judgement.outcome == "accepted" and claim.trial:
        judgement = Judgement("tried", f"It would be published. {judgement.reason}")
    elif judgement.outcome == "accepted" and tree:
        intent = _intent(context, then, record, claim, findings, tree)
    state, entry = close_claim(
        state, record, claim, findings, judgement, intent, today.config, context.moment()
    )
    stops = (result.stop for result in (made, checked) if result and result.stop)
    trouble = next((LoopError(stop.reason, stop.fix) for stop in stops if stop.outcome == "trouble"), None)
    return Closed(state, entry, patch, trouble)


def _applied(context: Context, commit: str, patch: bytes | None) -> str | None:
    try:
        return context.forge.mirror.apply(commit, patch) if patch else None
    except PatchError:
        return None


def _intent(
    context: Context, rules: Rules, record: TaskRecord, claim: Claim, findings: Findings, tree: str
) -> Intent:
    assert findings.checked and findings.checked.evidence
    task, evidence, now = record.task, findings.checked.evidence, context.clock()
    title = _SKIPS_CI.sub("[ ", defused(" ".join(task.title.split())))[:200]
    message = f"{title}\n\nLoopwright-Task: {task.id}\n"
    body = page(
        "pull",
        task=task,
        made=findings.made,
        evidence=evidence,
        review=findings.checked.review,
        sandboxed=rules.config.sandbox != "none",
        attempt=breaker.attempts_used(record.attempts) + 1,
        attempts=rules.config.attempts,
        usd=record.usd + charge(claim, findings),
        run_url=claim.lease.run.url,
    )
    commit = context.forge.mirror.commit(tree, claim.base, message, now)
    return Intent(
        base=claim.base,
        commit=commit,
        at=now,
        message=message,
        title=title,
        body=body,
        draft=False,
        verdict=evidence.verdict,
    )
