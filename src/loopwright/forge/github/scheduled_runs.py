"""Scheduled and manual runs, which GitHub leaves out of a commit's checks."""

from collections import defaultdict
from collections.abc import Collection

from loopwright.forge.github.api import Api, ApiError, Json, nodes_of
from loopwright.forge.github.checks import NEEDS, RUN

_EVENTS = ("schedule", "workflow_dispatch")
_FAILURES, _RUNS_OF_EACH = 30, 10
_JOBS = f"""
query($ids: [ID!]!) {{ nodes(ids: $ids) {{ ... on CheckSuite {{
  checkRuns(last: 100, filterBy: {{checkType: ALL}}) {{ nodes {{ ...run }} }}
}} }} }}{RUN}"""


def failed_runs(api: Api) -> list[Json]:
    """The latest failed runs. They are listed by outcome, since the loop's own would fill any other list."""
    try:
        return [
            run
            for event in _EVENTS
            for run in _runs(api, "actions/runs", event=event, status="failure", per_page=_FAILURES)
        ]
    except ApiError as refusal:
        if refusal.status in (403, 404):
            return []
        raise


def jobs(api: Api, failed: list[Json], commits: Collection[str]) -> dict[str, list[Json]]:
    """By commit, the latest jobs of each workflow that failed on one. Its passes show when it was fixed."""
    found: dict[str, list[Json]] = defaultdict(list)
    workflows = {(run["workflow_id"], run["head_branch"]) for run in failed if run["head_sha"] in commits}
    for workflow, branch in workflows:
        latest = _runs(api, f"actions/workflows/{workflow}/runs", branch=branch, per_page=_RUNS_OF_EACH)
        runs = [run for run in latest if run["head_sha"] in commits]
        suites = api.graphql(_JOBS, NEEDS, ids=[run["check_suite_node_id"] for run in runs])["nodes"]
        for run, suite in zip(runs, suites, strict=True):
            found[run["head_sha"]] += nodes_of(suite["checkRuns"])
    return found


def _runs(api: Api, path: str, **query: str | int) -> list[Json]:
    return list(api.rest("GET", path, "actions: read", None, **query)["workflow_runs"])
