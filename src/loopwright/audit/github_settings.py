"""GitHub's settings let the loop open pull requests, get CI on them, and merge."""

import re
from collections.abc import Iterator
from contextlib import suppress

from loopwright.audit.findings import Found, Problem, Unchecked, some
from loopwright.audit.subject import Subject
from loopwright.audit.workflows import jobs_of, table
from loopwright.errors import LoopError
from loopwright.forge.state_branch import STATE_BRANCH
from loopwright.models.config import CONFIG_FILE
from loopwright.models.gate import GATE_FILE
from loopwright.models.yaml_text import parse_yaml
from loopwright.policy.schedule.callers import WORKFLOWS

_AGAINST_PUSHING = {"creation", "update", "pull_request", "required_status_checks", "required_signatures"}
_SIGN_INS = ("anthropic-api-key", "claude-code-oauth-token", "agent-secrets")
_WORK_BRANCH = "agent/issue-1"


def _is_given(subject: Subject, name: str) -> bool:
    """Whether the workflow passes this input, from a secret that exists if it names any."""
    for job, value in ((job, job.given[name]) for job in jobs_of(subject) if name in job.given):
        secrets = {secret.upper() for secret in re.findall(r"\bsecrets\.(\w+)", value)}
        if not (secrets or "github.token" in value) or secrets & subject.settings.secret_names:
            return True
        if job.has_environment:
            raise Unchecked(f"The job `{job.name}` has an environment, whose secrets the audit does not see.")
    return False


def _has_publisher(subject: Subject) -> bool:
    has_app = _is_given(subject, "app-id") and _is_given(subject, "app-private-key")
    return has_app or _is_given(subject, "publish-token")


def _stopped(subject: Subject) -> Iterator[Problem]:
    """What stops the loop from running. What any reader may see comes first, for a token without more."""
    settings = subject.settings
    for path in subject.caller.paths if subject.caller else ():
        if path not in subject.uncommitted and (state := settings.workflow_state(path)) != "active":
            yield Problem(f"GitHub has {path} as `{state}`.", "Enable it in the Actions tab.", "L1")
    if rules := sorted(settings.rules_on(STATE_BRANCH).keys() & _AGAINST_PUSHING):
        cause = f"A ruleset keeps the loop from pushing to {STATE_BRANCH}: {some(rules)}."
        yield Problem(cause, "Exclude that branch from it.", "L1")
    if not settings.actions_may_call_out():
        cause = "Actions are off, or limited to this owner's own."
        yield Problem(cause, "Allow Loopwright's and GitHub's under Settings > Actions > General.", "L1")


def allow_pulls(subject: Subject) -> Found:
    yield from _stopped(subject)
    settings, casts = subject.settings, [each.agents for each in subject.config.for_every_loop]
    uses_a_model = any(
        agent.uses_a_model for cast in casts for agent in (cast.designer, cast.maker, cast.checker)
    )
    if uses_a_model and not any(_is_given(subject, name) for name in _SIGN_INS):
        yield Problem(
            "The workflow gets no key for the model.",
            "Run `gh secret set ANTHROPIC_API_KEY`. The workflow passes it as `anthropic-api-key`.",
        )
    has_publisher = _has_publisher(subject)
    if not has_publisher and not settings.actions_may_open_pulls():
        yield Problem(
            "Actions may not open pull requests.",
            'Check "Allow GitHub Actions to create and approve pull requests" in Settings > Actions.',
        )
    if rules := sorted(settings.rules_on(_WORK_BRANCH).keys() & _AGAINST_PUSHING):
        cause, fix = (
            f"A ruleset restricts pushes to agent/ branches: {some(rules)}.",
            "Exclude `agent/**` from it.",
        )
        if has_publisher:
            raise Unchecked(f"{cause} Whether the publisher may bypass it cannot be seen.", fix)
        yield Problem(cause, fix)


def _has_ci(subject: Subject) -> bool:
    ours = {job.path for job in jobs_of(subject)}
    for path, content in subject.files.items():
        if path.startswith(WORKFLOWS) and path not in ours:
            with suppress(LoopError):
                workflow = table(parse_yaml(content, path).data)
                if workflow.get("jobs") and _starts_on_pulls(workflow.get("on")):
                    return True
    # CI from another service shows only in its results.
    checks = (check for pull in subject.forge.facts.open_pulls() for check in pull.checks)
    return any("loopwright" not in f"{check.workflow} {check.name}".lower() for check in checks)


def _starts_on_pulls(events: object) -> bool:
    named = events if isinstance(events, dict | list) else [events]
    return "pull_request" in named or ("push" in named and not table(events).get("push"))


def allow_ci(subject: Subject) -> Found:
    settings = subject.settings
    if not _has_ci(subject):
        yield Problem(
            f"No CI runs on the pull requests of {settings.repo}.", "Add a workflow `on: pull_request`."
        )
    if not _has_publisher(subject):
        yield Problem(
            "CI on the loop's pull requests waits for a person's approval.",
            "Set the secrets LOOPWRIGHT_APP_ID and LOOPWRIGHT_APP_KEY, or LOOPWRIGHT_PUBLISH_TOKEN.",
        )


def allow_merging(subject: Subject) -> Found:
    config = subject.config
    lacks = {
        f"`required_checks` in {CONFIG_FILE}": not config.required_checks,
        f"a checker in {CONFIG_FILE}": all(
            each.agents.checker.engine == "none" for each in config.for_every_loop
        ),
        f"`autoMergeAllowlist` in {GATE_FILE}": not subject.gate.rules.auto_merge_allowlist,
    }
    if lacking := [what for what, is_lacking in lacks.items() if is_lacking]:
        yield Problem(
            "The loop could merge nothing by itself.", f"If it should, set {' and '.join(lacking)}."
        )
    if asked := subject.settings.demands_before_merging(subject.branch):
        yield Problem(f"{subject.branch} requires {some(asked)}.", "Stay at L2, or change its protection.")
    facts = subject.forge.facts
    checked = filter(None, (facts.branch_checks(), *facts.open_pulls())) if config.required_checks else ()
    seen = {check.name for each in checked for check in each.checks}
    if unseen := [f"`{name}`" for name in config.required_checks if name not in seen]:
        raise Unchecked(
            f"No check named {some(unseen)} has run on {subject.branch} or an open pull request.",
            "Correct `required_checks`, or audit again while a pull request is open.",
        )
