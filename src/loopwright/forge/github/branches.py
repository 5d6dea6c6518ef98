"""How CI has gone on a branch, and what a job's log says."""

from itertools import islice

from loopwright.analysis.logs import Excerpt, excerpt
from loopwright.forge.github import scheduled_runs
from loopwright.forge.github.api import Api, ApiError
from loopwright.forge.github.checks import COMMIT_CHECKS, NEEDS, checks_of
from loopwright.forge.github.comments import GONE
from loopwright.models.facts import Check, CheckedCommit

_PAGE, _MOST_PAGES = 25, 4
# The suites of a push are a commit's first. Every run of the loop adds another to the branch's head.
_HISTORY = f"""
query($owner: String!, $name: String!, $oid: GitObjectID!, $size: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{ object(oid: $oid) {{ ... on Commit {{
    history(first: $size, after: $after) {{
      pageInfo {{ hasNextPage endCursor }}
      nodes {{
        messageHeadline author {{ name }} parents(first: 1) {{ nodes {{ oid }} }}
        failures: checkSuites(first: 20) {{ nodes {{
          checkRuns(first: 20, filterBy: {{checkType: ALL, conclusions: [FAILURE, TIMED_OUT]}}) {{
            nodes {{ ...run }}
          }}
        }} }}
        ...checks
      }}
    }}
  }} }} }}
}}{COMMIT_CHECKS}"""
_HEAD = """
query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { defaultBranchRef { target { oid } } }
}"""


def head(api: Api) -> str:
    return str(api.graphql(_HEAD, "contents: read")["repository"]["defaultBranchRef"]["target"]["oid"])


def has_finished_any(commit: CheckedCommit) -> bool:
    return any(check.state in ("passed", "failed") for check in commit.checks)


def history(api: Api, tip: str) -> list[CheckedCommit]:
    """A branch's latest commits, by first parents, with their checks.

    It reads on past commits that skip CI, such as those of STATE.md, which pile up on a failing one.
    """
    nodes = api.pages(
        _HISTORY, NEEDS, lambda data: data["repository"]["object"]["history"], oid=tip, size=_PAGE
    )
    failed = scheduled_runs.failed_runs(api)
    commits: list[CheckedCommit] = []
    wanted = [tip]
    for _ in range(_MOST_PAGES):
        page = list(islice(nodes, _PAGE))
        jobs = scheduled_runs.jobs(api, failed, {node["oid"] for node in page})
        for node in page:
            if node["oid"] in wanted:
                wanted = [parent["oid"] for parent in node["parents"]["nodes"]]
                about = {
                    "subject": node["messageHeadline"],
                    "author": (node["author"] or {}).get("name") or "",
                }
                checks = tuple(filter(_tests_the_branch, checks_of(api, node, jobs.get(node["oid"], ()))))
                commits.append(CheckedCommit(sha=node["oid"], checks=checks, **about))
        if any(map(has_finished_any, commits)):
            break
    return commits


def _tests_the_branch(check: Check) -> bool:
    """GitHub's own runs, such as "Dependabot Updates", only borrow its commit."""
    return not check.job or check.job.event != "dynamic"


def log(api: Api, job_id: int) -> Excerpt | None:
    try:
        return excerpt(api.download(f"actions/jobs/{job_id}/logs", "actions: read"))
    except ApiError as refusal:
        if refusal.status in GONE:
            return None
        raise
