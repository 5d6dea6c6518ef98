"""The route to a job's log."""

from tests.fakes.github.records import Refusal
from tests.fakes.github.rest import route


@route("GET", "actions/jobs/{job_id}/logs", 302, actions="read")
def download_log(call, job_id):
    suites = (suite for listed in call.hub.suites.values() for suite in listed)
    jobs = (job for suite in suites for job in (*suite.runs, *suite.superseded))
    if not (job := next((job for job in jobs if job.id == int(job_id) and job.log), None)):
        raise Refusal(404, "Not Found")
    stamped = "".join(f"2026-01-02T03:04:05.0000000Z {line}\n" for line in job.log.splitlines())
    call.headers["Location"] = call.hub.in_storage(stamped.encode())
