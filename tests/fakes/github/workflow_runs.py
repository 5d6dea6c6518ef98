"""The routes that list workflow runs, and the one to a job's log."""

import zlib

from tests.fakes.github.pull_events import gate_runs
from tests.fakes.github.records import Refusal
from tests.fakes.github.rest import route


def _worst(suite):
    return "FAILURE" if any(job.conclusion == "FAILURE" for job in suite.runs) else "SUCCESS"


def _suites_as_runs(hub):
    return [
        {
            "id": suite.id,
            "workflow_id": zlib.crc32(suite.workflow.encode()),
            "event": suite.event,
            "head_sha": sha,
            "head_branch": "main",
            "check_suite_node_id": f"CS_{suite.id}",
            "conclusion": (suite.conclusion or _worst(suite)).lower(),
        }
        for sha, suites in hub.suites.items()
        for suite in suites
    ]


def _newest_first(call, runs):
    fields = {"event": "event", "status": "conclusion", "head_sha": "head_sha", "branch": "head_branch"}
    wanted = {field: call.query[name] for name, field in fields.items() if name in call.query}
    runs = [run for run in runs if run.get("created_at", "").startswith(call.query.get("created", ""))]
    runs = [run for run in sorted(runs, key=lambda run: run.get("id", 0)) if wanted.items() <= run.items()]
    return {"total_count": len(runs), "workflow_runs": call.page(runs[::-1])}


@route("GET", "actions/runs", actions="read")
def list_runs(call):
    return _newest_first(call, _suites_as_runs(call.hub))


@route("GET", "actions/workflows/{workflow_id}/runs", actions="read")
def list_runs_of(call, workflow_id):
    runs = [run for run in _suites_as_runs(call.hub) if str(run["workflow_id"]) == workflow_id]
    return _newest_first(
        call, runs + gate_runs(call.hub)[workflow_id] + call.hub.own_runs.get(workflow_id, [])
    )


@route("GET", "actions/jobs/{job_id}/logs", 302, actions="read")
def download_log(call, job_id):
    suites = (suite for listed in call.hub.suites.values() for suite in listed)
    jobs = (job for suite in suites for job in (*suite.runs, *suite.superseded))
    if not (job := next((job for job in jobs if job.id == int(job_id) and job.log), None)):
        raise Refusal(404, "Not Found")
    stamped = "".join(f"2026-01-02T03:04:05.0000000Z {line}\n" for line in job.log.splitlines())
    call.headers["Location"] = call.hub.in_storage(stamped.encode())
