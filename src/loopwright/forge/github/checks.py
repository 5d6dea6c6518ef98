"""The checks of a commit: check runs and commit statuses, as one list."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from loopwright.forge.github.api import Api, Json, nodes_of
from loopwright.models.facts import Check, CiJob

OWN_STATUS = "loopwright/proof"
_OWN_JOB = "Loopwright "
NEEDS = "checks: read, statuses: read"

RUN = """
fragment run on CheckRun {
  name status conclusion detailsUrl databaseId completedAt
  checkSuite { id conclusion optionalRun: workflowRun { event runAttempt workflow { name state } } }
}"""
_CONTEXTS = f"""
fragment contexts on StatusCheckRollupContextConnection {{
  pageInfo {{ hasNextPage endCursor }}
  nodes {{
    ...run
    ... on StatusContext {{ context state targetUrl createdAt }}
  }}
}}{RUN}"""
COMMIT_CHECKS = f"""
fragment checks on Commit {{
  oid
  statusCheckRollup {{ contexts(first: 100) {{ ...contexts }} }}
  checkSuites(last: 20) {{ nodes {{ conclusion }} }}
}}{_CONTEXTS}"""
_MORE = f"""
query($owner: String!, $name: String!, $oid: GitObjectID!, $after: String) {{
  repository(owner: $owner, name: $name) {{ object(oid: $oid) {{ ... on Commit {{
    statusCheckRollup {{ contexts(first: 100, after: $after) {{ ...contexts }} }}
  }} }} }}
}}{_CONTEXTS}"""


def checks_of(api: Api, commit: Json, scheduled: Iterable[Json] = ()) -> tuple[Check, ...]:
    """The latest result under each name, without Loopwright's own."""
    results: dict[tuple[str, str], list[Json]] = defaultdict(list)
    current = [*_contexts(api, commit), *scheduled]
    every = (*_earlier_failures(commit, current), *current)
    nodes = {node.get("databaseId") or node.get("context"): node for node in every}
    for node in _without_replaced(sorted(nodes.values(), key=lambda node: -(node.get("databaseId") or 0))):
        name = node.get("name") or node["context"]
        if name != OWN_STATUS and not name.rpartition(" / ")[2].startswith(_OWN_JOB):
            results[_origin(node), name].append(node)
    latest = [_latest(newest_first) for newest_first in reversed(results.values())]
    unapproved = any(suite["conclusion"] == "ACTION_REQUIRED" for suite in nodes_of(commit["checkSuites"]))
    return (*latest, *([Check("workflows", "awaiting-approval")] if unapproved else []))


def _without_replaced(newest_first: list[Json]) -> Iterator[Json]:
    """Drop the cancelled jobs of a run that a later one replaced. They may have names that it lacks."""
    latest_suite: dict[str, str | None] = {}
    for node in newest_first:
        suite = node.get("checkSuite", {}).get("id")
        if latest_suite.setdefault(_origin(node), suite) == suite or node.get("conclusion") != "CANCELLED":
            yield node


def _latest(newest_first: list[Json]) -> Check:
    last, *before = (_run(node) if "name" in node else _status(node) for node in newest_first)
    if last.state == "failed" and newest_first[0].get("checkSuite", {}).get("conclusion") == "SUCCESS":
        return replace(last, state="passed", is_allowed_to_fail=True)
    return replace(last, before=tuple(before))


def _origin(node: Json) -> str:
    """The workflow of a check run.

    Without `actions: read` it is the suite, so no run hides another's failure.
    """
    suite = node.get("checkSuite", {})
    return str(run["workflow"]["name"] if (run := suite.get("optionalRun")) else suite.get("id", ""))


def _earlier_failures(commit: Json, current: list[Json]) -> Iterator[Json]:
    """The failures that a rerun has taken out of the rollup.

    They count only for a workflow whose passes are visible too. Otherwise they would stay failed for ever.
    """
    origins = set(map(_origin, current))
    for suite in nodes_of(commit.get("failures")):
        yield from (node for node in nodes_of(suite["checkRuns"]) if _origin(node) in origins)


def _contexts(api: Api, commit: Json) -> Iterator[Json]:
    if not commit["statusCheckRollup"]:
        return
    first = commit["statusCheckRollup"]["contexts"]
    yield from nodes_of(first)
    if first["pageInfo"]["hasNextPage"]:
        yield from api.pages(
            _MORE,
            NEEDS,
            lambda data: data["repository"]["object"]["statusCheckRollup"]["contexts"],
            oid=commit["oid"],
            after=first["pageInfo"]["endCursor"],
        )


def _run(node: Json) -> Check:
    check = Check(node["name"], "failed", node["detailsUrl"], finished=parse_time(node["completedAt"]))
    if run := node["checkSuite"]["optionalRun"]:
        ids = re.search(r"/actions/runs/(\d+)/job/(\d+)$", check.url or "")
        job = CiJob(int(ids[2]), int(ids[1]), run["runAttempt"], run["event"]) if ids else None
        workflow = run["workflow"]
        check = replace(check, workflow=workflow["name"], job=job, is_retired=workflow["state"] != "ACTIVE")
    match node["conclusion"] if node["status"] == "COMPLETED" else None:
        case None:
            return replace(check, state="pending")
        case "SUCCESS" | "NEUTRAL":
            return replace(check, state="passed")
        case "SKIPPED":
            return replace(check, state="skipped")
        case "CANCELLED" | "STALE":
            return replace(check, state="cancelled")
        case "ACTION_REQUIRED":
            return replace(check, state="awaiting-approval")
    return check


def _status(node: Json) -> Check:
    name, url = node["context"], node["targetUrl"]
    if node["state"] in ("PENDING", "EXPECTED"):
        return Check(name, "pending", url)
    passed = node["state"] == "SUCCESS"
    return Check(name, "passed" if passed else "failed", url, finished=parse_time(node["createdAt"]))


def parse_time(stamp: str | None) -> datetime | None:
    return datetime.fromisoformat(stamp) if stamp else None
