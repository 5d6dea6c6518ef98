"""What a repository's settings allow. Most can be read only with an administrator's token."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from urllib.parse import quote

from loopwright.errors import LoopError
from loopwright.forge.github.api import Api, ApiError, Json

_CLASSIC_PROTECTION = """
query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) {
    defaultBranchRef { refUpdateRule { requiredApprovingReviewCount requiresSignatures } }
  }
}"""


class Settings:
    def __init__(self, api: Api) -> None:
        self.repo = api.repo
        self._api = api

    def actions_may_call_out(self) -> bool:
        """Whether Actions are on, for more than the owner's own."""
        policy = self._policy("actions/permissions")
        return bool(policy["enabled"]) and policy.get("allowed_actions") != "local_only"

    def actions_may_open_pulls(self) -> bool:
        return bool(self._policy("actions/permissions/workflow")["can_approve_pull_request_reviews"])

    @cached_property
    def secret_names(self) -> set[str]:
        names = self._secrets("actions/secrets")
        if self._api.rest("GET", f"/repos/{self.repo}", "metadata: read")["owner"]["type"] == "Organization":
            names.update(self._secrets("actions/organization-secrets"))
        return names

    def workflow_state(self, path: str) -> str:
        name = quote(posixpath.basename(path), safe="")
        return str(self._api.rest("GET", f"actions/workflows/{name}", "actions: read")["state"])

    def rules_on(self, branch: str) -> dict[str, Json]:
        """The parameters of each kind of rule that rulesets would apply. The branch need not exist."""
        return {rule["type"]: rule.get("parameters") or {} for rule in self._rules(branch)}

    def merge_methods(self, branch: str) -> set[str]:
        """The ways to merge into the branch that every ruleset allows."""
        every = {"merge", "squash", "rebase"}
        limits = ((rule.get("parameters") or {}).get("allowed_merge_methods") for rule in self._rules(branch))
        return every.intersection(*filter(None, limits))

    def _rules(self, branch: str) -> list[Json]:
        path = f"rules/branches/{quote(branch, safe='')}"
        try:
            return list(self._api.rest("GET", path, "metadata: read", per_page=100))
        except ApiError as refusal:
            # A private repository on the Free plan can have no rules.
            if refusal.status == 403 and "Upgrade to GitHub" in refusal.cause:
                return []
            raise

    def demands_before_merging(self, default_branch: str) -> list[str]:
        """What rulesets and branch protection require that the loop cannot provide alone."""
        rules = self.rules_on(default_branch)
        branch = self._api.graphql(_CLASSIC_PROTECTION, "contents: read")["repository"]["defaultBranchRef"]
        classic = branch["refUpdateRule"] or {}
        reviews = rules.get("pull_request", {}).get("required_approving_review_count")
        demands = {
            "a review": reviews or classic.get("requiredApprovingReviewCount"),
            "a merge queue": "merge_queue" in rules,
            "signed commits": "required_signatures" in rules or classic.get("requiresSignatures"),
        }
        return [what for what, is_demanded in demands.items() if is_demanded]

    def _secrets(self, path: str) -> set[str]:
        with _privileged():
            return {secret["name"].upper() for secret in self._api.listed(path, "secrets: read", "secrets")}

    def _policy(self, path: str) -> Json:
        with _privileged():
            return dict(self._api.rest("GET", path, "administration: read"))


@contextmanager
def _privileged() -> Iterator[None]:
    try:
        yield
    except ApiError as refusal:
        if refusal.status not in (403, 404):
            raise
        raise LoopError(
            "This token may not read the repository's settings.",
            "Run the audit with an administrator's: GITHUB_TOKEN=$(gh auth token) loopwright audit",
        ) from None
