"""Rate limits, timeouts and outages, with the headers that GitHub sends. Waits are noted and not slept."""

import json
from types import SimpleNamespace

import pytest

from loopwright.errors import LoopError
from loopwright.forge.github import api as module
from loopwright.forge.github import runs
from loopwright.models.state import Run
from loopwright.workspace.mirror import Token
from tests.fakes.loopback import QuietHandler, serving

NOW = 1_800_000_000
SECONDARY = {"message": "You have exceeded a secondary rate limit."}
PRIMARY = {"message": "API rate limit exceeded for installation."}
IN_GRAPHQL = {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded."}]}
REQUESTS = {
    "read": lambda api: api.rest("GET", "pulls", "pull-requests: read"),
    "write": lambda api: api.rest("POST", "pulls", "pull-requests: write", {}),
    "mutation": lambda api: api.graphql("mutation { x }", "pull-requests: write"),
    "download": lambda api: list(api.download("actions/artifacts/1/zip", "actions: read")),
}


def used_up_for(seconds):
    return {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": NOW + seconds}


@pytest.fixture
def github(monkeypatch):
    github = SimpleNamespace(answers=[], waits=[], asked=0, bodies=[])

    class Handler(QuietHandler):
        def do_GET(self):
            github.bodies.append(self.body())
            github.asked += 1
            status, body, headers = github.answers.pop(0) if github.answers else (200, {"data": {}}, {})
            self.answer(status, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})

        def do_POST(self):
            self.do_GET()

    monkeypatch.setattr(module, "time", SimpleNamespace(sleep=github.waits.append, time=lambda: NOW))
    with serving(Handler) as url:
        github.api = module.Api(url, "acme/app", Token("dummy"))
        yield github


@pytest.mark.parametrize("kind", REQUESTS)
def test_a_rate_limit_is_waited_out_as_github_asks(github, kind):
    github.answers = [
        (403, SECONDARY, {"Retry-After": 7, **used_up_for(999)}),
        (403, PRIMARY, used_up_for(20)),
        (429, {}, {}),
    ]
    REQUESTS[kind](github.api)
    assert (github.waits, github.asked) == ([7, 21, 60], 4)


def test_graphql_reports_its_rate_limit_with_a_200(github):
    github.answers = [(200, IN_GRAPHQL, used_up_for(5))]
    assert github.api.graphql("query { x }", "issues: read") == {}
    assert github.waits == [6]


@pytest.mark.parametrize("headers", [{"Retry-After": 3600}, used_up_for(3600)])
def test_a_long_limit_is_not_waited_for_nor_taken_for_a_missing_permission(github, tmp_path, headers):
    github.answers = [(403, PRIMARY, headers)]
    with pytest.raises(LoopError, match="Nothing is lost"):
        runs.save_artifacts(github.api, Run(id="1"), "issue-1", tmp_path)
    assert github.waits == []


def test_the_waits_of_one_job_are_capped_together(github):
    github.answers = [(429, {}, {"Retry-After": 100}), (200, {}, {}), (429, {}, {"Retry-After": 100})]
    REQUESTS["write"](github.api)
    with pytest.raises(LoopError):
        REQUESTS["write"](github.api)
    assert github.waits == [100]


@pytest.mark.parametrize(("kind", "asked"), [("read", 4), ("download", 4), ("write", 1), ("mutation", 1)])
def test_in_an_outage_only_reads_are_repeated(github, kind, asked):
    github.answers = [(502, {}, {"Retry-After": 1})] * 9
    with pytest.raises(LoopError, match="The next run tries again"):
        REQUESTS[kind](github.api)
    assert github.asked == asked


def test_a_missing_permission_is_not_repeated(github):
    github.answers = [(403, {"message": "Resource not accessible by integration"}, {})]
    with pytest.raises(LoopError, match="Grant `pull-requests: read`"):
        REQUESTS["read"](github.api)
    assert github.asked == 1


@pytest.mark.parametrize(
    "too_much",
    [
        (504, {"message": "We couldn't respond to your request in time."}, {}),
        (200, {"data": {"list": None}, "errors": [{"type": "RESOURCE_LIMITS_EXCEEDED"}]}, {}),
        (200, {"errors": [{"message": "Something went wrong. This may be the result of a timeout."}]}, {}),
    ],
)
def test_pages_shrink_until_github_can_answer_and_stay_small(github, too_much):
    def page(number):
        listed = {"nodes": [{"n": number}], "pageInfo": {"hasNextPage": number == 1, "endCursor": "c"}}
        return 200, {"data": {"list": listed}}, {}

    github.answers = [too_much, too_much, page(1), page(2)]
    nodes = github.api.pages("query { list }", "issues: read", lambda data: data["list"], size=40)
    assert list(nodes) == [{"n": 1}, {"n": 2}]
    assert [json.loads(body)["variables"]["size"] for body in github.bodies] == [40, 13, 4, 4]


def forbidden(*path):
    error = {"type": "FORBIDDEN", "path": path, "message": "Resource not accessible by integration"}
    return 200, {"data": {"title": "Handle the rate limit"}, "errors": [error]}, {}


def test_what_people_wrote_in_a_partial_answer_is_no_rate_limit(github):
    github.answers = [forbidden("repository", "issues")]
    with pytest.raises(LoopError, match="Grant `issues: read`"):
        github.api.graphql("query { x }", "issues: read")
    assert github.waits == []


def test_one_entry_of_an_optional_list_may_be_forbidden(github):
    github.answers = [forbidden("repository", "optionalIssues", "nodes", 0)]
    assert github.api.graphql("query { x }", "issues: read") == {"title": "Handle the rate limit"}


def test_a_write_to_a_renamed_repository_is_not_taken_for_done(github):
    location = {"Location": "/repositories/1/pulls"}
    github.answers = [(201, {"number": 1}, location), (307, {"message": "Moved Permanently"}, location)]
    assert REQUESTS["write"](github.api) == {"number": 1}
    with pytest.raises(LoopError, match="Give its new name"):
        REQUESTS["write"](github.api)
