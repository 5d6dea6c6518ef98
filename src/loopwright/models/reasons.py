"""Why something happened to a task: a code for programs, and the one sentence that people read for it.

Decide by the code, never by the sentence. A stored code is never renamed or removed. Its words may change.
"""

from enum import StrEnum
from typing import Generic, Self, TypeVar

C = TypeVar("C", bound="ReasonCode")


class Reason(str, Generic[C]):
    """A code's sentence with the details of this case filled in."""

    code: C


class ReasonCode(StrEnum):
    wording: str

    def __new__(cls, value: str, wording: str) -> Self:
        code = str.__new__(cls, value)
        code._value_, code.wording = value, wording
        return code

    def reason(self, **details: object) -> Reason[Self]:
        reason: Reason[Self] = Reason(self.wording.format(**details))
        reason.code = self
        return reason


class AttemptCode(ReasonCode):
    """How an attempt ended."""

    ACCEPTED = "accepted", "{evidence}"
    ANSWERED = "answered", ""
    MEASURED = "measured", "{measurement}"

    VERIFICATION_FAILED = "verification-failed", "{evidence}"
    CRITERION_FAILED = "criterion-failed", "{evidence}"
    NO_GAIN = "no-gain", "{evidence}"
    TESTS_CHANGED = "tests-changed", "{evidence}"
    CHECKER_REFUSED = "checker-refused", "The checker refused the patch."
    CHECK_FAILED = "check-failed", "A check that was written from the task alone fails: {behaviour}"
    GATE_REFUSED = "gate-refused", "The gate refused the patch. {refusal}"

    OUT_OF_MONEY = (
        "out-of-money",
        "The {role} could not pay for another call from its ${usd:.2f} of budget.task_usd.",
    )
    PROMPT_TOO_COSTLY = (
        "prompt-too-costly",
        "The {role}'s ${usd:.2f} of budget.task_usd cannot pay to read the task once. "
        "Raise budget.task_usd in loop.yaml, or shorten the task.",
    )
    OVER_BUDGET = "over-budget", "The {role} has spent all of budget.task_usd (${usd:g})."
    OUT_OF_TURNS = "out-of-turns", "The {role} used all of its {turns} turns without a result."
    OUT_OF_TIME = "out-of-time", "The {role} ran out of time."
    REPLY_TIMED_OUT = "reply-timed-out", "The {role} ran out of time in the middle of a reply."
    COMMAND_TIMED_OUT = "command-timed-out", "The {role}'s command `{command}` timed out.\n{output}"
    PROOF_TIMED_OUT = (
        "proof-timed-out",
        "The job ran out of time before the base's tests had run on the patch.",
    )
    CONTEXT_FULL = "context-full", "The {role} filled the model's context."
    CLAUDE_CODE_LIMIT = "claude-code-limit", "The {role} was stopped by Claude Code: {message}."

    NO_TOOL_CALL = "no-tool-call", "The {role} used no tool in {replies} replies in a row."
    REPLY_TOO_LONG = (
        "reply-too-long",
        "The {role} used no tool in {replies} replies in a row, and the last was cut at the output limit.",
    )
    REPEATED_CALL = (
        "repeated-call",
        "The {role} repeated the same `{tool}` call {times} times with the same result.",
    )
    REQUEST_REFUSED = "request-refused", "The {role} was refused by the model API ({status}): {message}."
    COMMAND_FAILED = "command-failed", "The {role}'s command `{command}` {ending}.\n{output}"
    NO_CHANGE = "no-change", "The maker changed nothing."
    SAME_PATCH = "same-patch", "The maker made the same patch again."
    DECLINED_PATCH = "declined-patch", "This very patch was in a pull request that a maintainer closed."
    PATCH_TOO_LARGE = "patch-too-large", "The patch has {size:,} bytes, and the limit is {limit:,}."
    FILES_TOO_LARGE = (
        "files-too-large",
        "The new and changed files have {size:,} bytes, and the limit is {limit:,}. The largest is {path}.",
    )
    CONFLICT_MARKERS = "conflict-markers", "{path} still holds conflict markers."
    ADDS_CREDENTIAL = "adds-credential", "The patch adds a credential to {path}, so it cannot be kept."
    NEEDS_FILTER = (
        "needs-filter",
        ".gitattributes has {path} stored through the filter {filter}, which the loop cannot run. A person "
        "must add or change that file.",
    )
    DOES_NOT_APPLY = "does-not-apply", "The patch does not apply to the default branch: {error}"
    UNUSABLE_PATCH = "unusable-patch", "{error}"
    NO_WORKTREE = "no-worktree", "The maker had no worktree of its own."

    GAVE_UP = "gave-up", "The {role} gave up: {why}"
    MODEL_DECLINED = "model-declined", "The {role}'s model declined the task{category}."

    UNNAMED_PACKAGE = (
        "unnamed-package",
        "The task does not name {names}, and only packages that a person names are added or updated. To "
        'allow that, write a sentence such as "Install {first}" in the task or in a comment on it.',
    )
    NEW_SOURCE = (
        "new-source",
        "{path} takes a dependency from {source}, which is no registry that the project uses. A person must "
        "add that to the base branch.",
    )
    INSTALL_NEEDS_SECRETS = (
        "install-needs-secrets",
        "Installing other dependencies needs `setup_secrets`, which no patch gets. A person must change them "
        "on the base branch.",
    )
    UNSUPPORTED_MANAGER = (
        "unsupported-manager",
        "{path} changes dependencies, and those of {manager} cannot be installed for a patch. A person must "
        "change them on the base branch.",
    )
    UNREADABLE_DEPENDENCIES = "unreadable-dependencies", "The dependencies in {path} cannot be read: {why}."
    SETUP_IN_DOUBT = "setup-in-doubt", "{evidence} A person must judge whether the patch is right."
    FORK_DEPENDENCIES = "fork-dependencies", "It comes from a fork, for which nothing is installed."
    LOCKED_BY_HAND = (
        "locked-by-hand",
        "A lock file has new packages that the `install` tool did not put there: {names}.",
    )

    UNSAFE_FORK = (
        "unsafe-fork",
        "This comes from a fork, whose code runs only in the sandbox with no network, and loop.yaml gives "
        "that up (`{key}`).",
    )
    UNMEASURABLE = "unmeasurable", "Before any change, {why}.\n{output}"
    NOTHING_TO_REVIEW = "nothing-to-review", "It changes nothing, or conflicts with its base."

    BRANCH_MOVED = (
        "branch-moved",
        "Someone pushed to `{branch}` meanwhile, so the work starts again from there.",
    )
    BASE_MOVED = "base-moved", "Its base branch moved, and the patch conflicts with it."

    NO_MAKE_RESULT = "no-make-result", "The make job ended without a result."
    NO_ANSWER = "no-answer", "The make job left no answer."
    NO_PATCH = "no-patch", "The patch is missing, altered, or does not apply to its base."
    NO_CHECK_RESULT = "no-check-result", "The check job ended without a result for this patch."
    NO_EVIDENCE = "no-evidence", "The check job left no evidence."
    NO_REVIEW = "no-review", "The check job left no review."

    ERROR = "error", "{cause}"
    CANCELLED = "cancelled", "The run was cancelled."
    PAUSED = "paused", "The loop was paused."


class NoteCode(ReasonCode):
    """Why a task has its status."""

    FEEDBACK = "feedback", "Working on what {author} wrote."
    RETRYING = "retrying", "{reason}"
    OUTDATED = "outdated", "Bringing it up to date."
    WORKFLOW_CHANGED = (
        "workflow-changed",
        "A workflow changed on its base meanwhile, so the patch is proven again there.",
    )
    CHECKED = "checked", "Checked, and to be published."
    PULL_ENDED = "pull-ended", "Its pull request was {state} meanwhile."

    UNCHANGED = "unchanged", "The last round changed nothing. {reason}"
    GATE_CLEARED = "gate-cleared", "{author} approved the kept patch, which is now checked."

    NEXT_STEP = "next-step", "The goal's next step."
    GOAL_REACHED = "goal-reached", "The goal is reached: {measurement}"
    GOAL_MEASURED = "goal-measured", "The goal is not reached: {measurement}"
    GOAL_STALLED = "goal-stalled", "The goal has stopped, because {count} steps gained nothing. {setbacks}"
    GOAL_STOPPED = "goal-stopped", "It was told to stop, so no further step is made."

    STOPPED = "stopped", "{author} stopped it."
    STOOD_DOWN = "stood-down", "Someone else is on it: {rivals}."
    NEEDS_CLEARANCE = "needs-clearance", "{reason}"
    NEEDS_A_PERSON = "needs-a-person", "{reason}"
    OUT_OF_ATTEMPTS = "out-of-attempts", "It has used {attempts}. {reason}"
    OUT_OF_ROUNDS = "out-of-rounds", "It has had {rounds} rounds, so comments start no more."
    SAME_PATCH = "same-patch", "The maker made the same patch again, after it was refused."
    SAME_ERROR = "same-error", "Two attempts ended in the same error. {reason}"
    RUNNER_LOST = (
        "runner-lost",
        "It lost its runner {times} times. The run's log may show a timeout or a full disk.",
    )
    KEEPS_CONFLICTING = "keeps-conflicting", "Its branch or its base changed under {times} patches."
    BRANCH_GONE = "branch-gone", "The branch `{branch}` does not exist, or is gone."
    BRANCH_EXISTS = (
        "branch-exists",
        "The branch `{branch}` already exists, and is left alone. Merge or delete it.",
    )
    BRANCH_IN_THE_WAY = (
        "branch-in-the-way",
        "Git cannot create `{branch}` while a branch named `{other}` exists. Rename that branch.",
    )
    BRANCH_CHANGED = (
        "branch-changed",
        "Someone else changed `{branch}` meanwhile, and their commits are left alone.",
    )
    GATE_TIGHTENED = "gate-tightened", "The gate now refuses the patch. {refusal}"
    WORKFLOW_REFUSED = (
        "workflow-refused",
        "GitHub refused the push, because it brings along a workflow that the token may not write.",
    )

    ANSWERED = "answered", "Answered."
    COMMIT_ADDED = "commit-added", "A commit was added."
    MERGED = "merged", "Merged."
    MERGED_BY_LOOP = "merged-by-loop", "Merged by the loop."
    CLOSED = "closed", "Its pull request was closed, so it is not made again."
    FIXED_ELSEWHERE = (
        "fixed-elsewhere",
        "The issue was fixed by {fix}, so the loop closed its own pull request.",
    )
    WITHDRAWN = "withdrawn", "Withdrawn."


class SetbackCode(ReasonCode):
    """Why a step towards a goal gained nothing."""

    NO_GAIN = "no-gain", "{reason}"
    CLOSED = "closed", "{pull} was closed."
    MERGED_NO_GAIN = "merged-no-gain", "{pull} was merged, and the measure went from {before} to {after}."
    MERGED_NO_CHANGE = "merged-no-change", "{pull} was merged, and `until` prints what it did before."


class MergeCode(ReasonCode):
    """Why a loop at L3 has not merged a pull request. Each follows the word "because"."""

    CHANGES_DEPENDENCIES = "changes-dependencies", "it changes dependencies ({paths})"
    LAST_ATTEMPT = "last-attempt", "it succeeded only on the last of its attempts"
    ALREADY_FAILING = "already-failing", "verification fails with and without it"
    UNFINISHED = "unfinished", "its maker met a limit before it had finished"
    HAS_WARNINGS = "has-warnings", "its proof has warnings ({kinds})"
    CHECK_WITHDRAWN = "check-withdrawn", "the checker withdrew a check of its own that fails on it"
    NO_OWN_CHECKS = "no-own-checks", "it changes code, and the checker wrote no checks of its own"
    UNMEASURED_STEP = "unmeasured-step", "its goal has no `measure`, so nothing shows that this step gains"
    GATE_CLEARED = "gate-cleared", "{author} let it past the gate"
    NO_SANDBOX = "no-sandbox", "it was checked without a sandbox"
    RECORD_LOST = "record-lost", "its evidence was lost with the state branch"
    DOUBTFUL_MARKUP = "doubtful-markup", "markup in its issue may hide text or a requirement"
    CAUTION = "caution", "{caution}"

    HEAD_CHANGED = "head-changed", "its head is not the commit that was checked"
    RETARGETED = "retargeted", "it no longer targets {branch}"
    BAD_VERDICT = "bad-verdict", "its verdict is {verdict}"
    NOT_APPROVED = "not-approved", "no checker approved it"
    HUMAN_CHECKS = "human-checks", "its human checks are not checked off ({count} left)"

    GATE_REFUSES = "gate-refuses", "the gate does not allow auto-merge: {refusal}"
    NO_REQUIRED_CHECKS = "no-required-checks", "`required_checks` in loop.yaml names no check"
    NO_PUBLISH_TOKEN = (
        "no-publish-token",
        "L3 needs an App or a `publish-token`, whose pull requests start CI",
    )

    CHECK_FAILED = "check-failed", "the check `{name}` failed"
    CHECK_CANCELLED = "check-cancelled", "the check `{name}` was cancelled"
    CHECK_AWAITS_APPROVAL = "check-awaits-approval", "the check `{name}` awaits a maintainer's approval"
    CHECK_RUNNING = "check-running", "the check `{name}` has not finished"
    CHECK_STUCK = "check-stuck", "the check `{name}` has not finished, for over a day"
    CHECK_EXPECTED = "check-expected", "the required check `{name}` has not run"
    CHECK_NEVER_RAN = "check-never-ran", "the required check `{name}` has not run, for over a day"
    CHECK_SKIPPED = "check-skipped", "the required check `{name}` was skipped"

    ISSUE_CLOSED = "issue-closed", "its issue is closed"
    UNREAD_COMMENTS = "unread-comments", "it has more comments than are read, so a person must merge it"
    HELD_BY_COMMENT = (
        "held-by-comment",
        ("a comment by {author} holds it, being neither plain approval nor a request that a round has met"),
    )
    HELD_BY_DESCRIPTION = "held-by-description", "a note that {author} put in its description holds it"
    HELD_BY_TITLE = "held-by-title", "it is on hold by its title"
    HELD_BY_LABEL = "held-by-label", "it is on hold by the label `{label}`"
    DRAFT = "draft", "it is a draft"
    CHANGES_REQUESTED = "changes-requested", "changes are requested"
    UNRESOLVED_THREAD = "unresolved-thread", "a review thread is unresolved"

    REVIEW_REQUIRED = "review-required", "the repository requires a review"
    MERGE_QUEUE = "merge-queue", "the branch has a merge queue, which a person must add it to"
    SIGNATURES_REQUIRED = (
        "signatures-required",
        "the branch requires signed commits, and the loop's are not signed",
    )

    BASE_KEEPS_MOVING = "base-keeps-moving", "its base has moved {times} times while it waited"
    WAITS_FOR_UPDATE = (
        "waits-for-update",
        "it is outdated, and another pull request is brought up to date first",
    )
    MERGE_UNFINISHED = (
        "merge-unfinished",
        "several tries to merge it got no answer, and the next is a day later",
    )
    MERGE_REFUSED = "merge-refused", "{cause}"


class WaitCode(ReasonCode):
    """Why a task cannot start or be published for now. Each follows the word "because"."""

    DISABLED = "disabled", "{variable} is set"
    PAUSED_BY_LABEL = "paused-by-label", "all loops are paused while {issue} has the label `{label}`"
    ALL_PAUSED = "all-paused", "all loops are paused until `{command}`"
    LOOP_PAUSED = "loop-paused", "{loop} is paused until `{command}`"
    LEVEL_TOO_LOW = "level-too-low", "{loop} is not at {level} in loop.yaml"
    BACKING_OFF = (
        "backing-off",
        "the same error has ended {runs} runs, and the next try is at {until} or after `{command}`",
    )
    PROBING = "probing", "{task} first tries whether an error is over"
    READING = "reading", "a new comment on it is read first"
    PARALLEL = "parallel", "as many tasks are at work as `parallel` allows ({limit})"
    OPEN_PULLS = "open-pulls", "budget.open_pulls ({limit}) is reached until a pull request is closed"
    SAME_PATHS = "same-paths", "{task} is at work on the same paths"
    NO_MONEY = "no-money", "what is left of {key} (${cap:g}) cannot fund an attempt of ${usd:g}"
    NO_RUNS = "no-runs", "{loop} has made its {limit} attempts of today (day_runs)"
    NO_MINUTES = "no-minutes", "under {minutes} minutes are left of budget.day_minutes ({limit})"


class PauseCode(ReasonCode):
    """Why the loop has paused itself."""

    TASKS_FAILING = "tasks-failing", "{count} of its tasks in a row failed until they were blocked."
    REVERTED = "reverted", "A change that it merged was reverted: {title}."
