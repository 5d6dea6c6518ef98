"""The routes of the repository's settings. Only an administrator may read most of them."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from tests.fakes.github.records import Refusal
from tests.fakes.github.rest import route

_SETTINGS = WeakKeyDictionary()


@dataclass
class Settings:
    actions: dict = field(default_factory=lambda: {"enabled": True, "allowed_actions": "all"})
    secrets: list = field(default_factory=list)
    organization_secrets: list = field(default_factory=list)
    workflow_state: str = "active"
    rules: dict = field(default_factory=dict)
    """By the start of a branch's name."""


def settings_of(hub):
    return _SETTINGS.setdefault(hub, Settings())


def _as_administrator(call):
    if call.hub.roles.get(call.token.login) != "admin":
        raise Refusal(403, "Must have admin rights to Repository.")
    return settings_of(call.hub)


def _secrets(call, names):
    return {"total_count": len(names), "secrets": call.page([{"name": name} for name in names])}


@route("GET", "/repos/{owner}/{repo}")
def get_repository(call):
    return {"full_name": call.hub.name, "owner": {"login": "acme", "type": "Organization"}}


@route("GET", "actions/permissions")
def get_actions_policy(call):
    return _as_administrator(call).actions


@route("GET", "actions/permissions/workflow")
def get_workflow_permissions(call):
    _as_administrator(call)
    return {"can_approve_pull_request_reviews": call.hub.actions_may_open_pulls}


@route("GET", "actions/secrets")
def list_secrets(call):
    return _secrets(call, _as_administrator(call).secrets)


@route("GET", "actions/organization-secrets")
def list_organization_secrets(call):
    return _secrets(call, _as_administrator(call).organization_secrets)


@route("GET", "actions/workflows/{workflow_id}", actions="read")
def get_workflow(call, workflow_id):
    if not call.hub.repo.git("ls-tree", "main", f".github/workflows/{workflow_id}"):
        raise Refusal(404, "Not Found")
    return {"state": settings_of(call.hub).workflow_state}


@route("GET", "rules/branches/{branch}")
def list_rules(call, branch):
    rules = settings_of(call.hub).rules.items()
    return call.page([rule for start, some in rules if branch.startswith(start) for rule in some])
