"""The checks of a commit: check runs and commit statuses, as one list."""

from collections.abc import Iterator
from itertools import islice

from loopwright.documents.facts import BranchChecks, Check
from loopwright.forge.github.api import Api, Json

OWN_STATUS = "loopwright/proof"
_OWN_JOB = "Loopwright "
NEEDS = "checks: read, statuses: read"
_COMMITS_SEARCHED = 100
"""Commits that skip CI, such as those of STATE.md, pile up on a red one."""

_CONTEXTS = """
fragment contexts on StatusCheckRollupContextConnection {
  pageInfo { hasNextPage endCursor }
  nodes {
    ... on CheckRun {
      name status conclusion detailsUrl databaseId
      checkSuite { id optionalRun: workflowRun { workflow { name } } }
    }
    ... on StatusContext { context state targetUrl }
  }
}"""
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
_HISTORY = f"""
query($owner: String!, $name: String!, $after: String) {{
  repository(owner: $owner, name: $name) {{ defaultBranchRef {{ target {{ ... on Commit {{
    history(first: 20, after: $after) {{ pageInfo {{ hasNextPage endCursor }} nodes {{ ...checks }} }}
  }} }} }} }}
}}{COMMIT_CHECKS}"""


def branch_checks(api: Api, default_branch: str) -> BranchChecks | None:
    history = api.pages(
        _HISTORY, NEEDS, lambda data: data["repository"]["defaultBranchRef"]["target"]["history"]
    )
    for commit in islice(history, _COMMITS_SEARCHED):
        checks = checks_of(api, commit)
        if any(check.state in ("passed", "failed") for check in checks):
            return BranchChecks(default_branch, commit["oid"], checks)
    return None


def checks_of(api: Api, commit: Json) -> tuple[Check, ...]:
    """The latest result under each name, without Loopwright's own."""
    latest: dict[tuple[str, str], Check] = {}
    for node in sorted(_contexts(api, commit), key=lambda node: node.get("databaseId") or 0):
        check = _run(node) if "name" in node else _status(node)
        if check.name != OWN_STATUS and not check.name.rpartition(" / ")[2].startswith(_OWN_JOB):
            latest[_origin(node), check.name] = check
    suites = (commit["checkSuites"] or {}).get("nodes", [])
    unapproved = any(suite and suite["conclusion"] == "ACTION_REQUIRED" for suite in suites)
    return (*latest.values(), *([Check("workflows", "awaiting-approval")] if unapproved else []))


def _origin(node: Json) -> str:
    """Without `actions: read` the workflow is unknown, and then no run hides another's failure."""
    suite = node.get("checkSuite", {})
    return str(run["workflow"]["name"] if (run := suite.get("optionalRun")) else suite.get("id", ""))


def _contexts(api: Api, commit: Json) -> Iterator[Json]:
    if not commit["statusCheckRollup"]:
        return
    first = commit["statusCheckRollup"]["contexts"]
    yield from filter(None, first["nodes"])
    if first["pageInfo"]["hasNextPage"]:
        yield from api.pages(
            _MORE,
            NEEDS,
            lambda data: data["repository"]["object"]["statusCheckRollup"]["contexts"],
            oid=commit["oid"],
            after=first["pageInfo"]["endCursor"],
        )


def _run(node: Json) -> Check:
    name, url = node["name"], node["detailsUrl"]
    match node["conclusion"] if node["status"] == "COMPLETED" else None:
        case None:
            return Check(name, "pending", url)
        case "SUCCESS" | "NEUTRAL":
            return Check(name, "passed", url)
        case "SKIPPED":
            return Check(name, "skipped", url)
        case "CANCELLED" | "STALE":
            return Check(name, "cancelled", url)
        case "ACTION_REQUIRED":
            return Check(name, "awaiting-approval", url)
    return Check(name, "failed", url)


def _status(node: Json) -> Check:
    name, url = node["context"], node["targetUrl"]
    if node["state"] in ("PENDING", "EXPECTED"):
        return Check(name, "pending", url)
    return Check(name, "passed" if node["state"] == "SUCCESS" else "failed", url)
