"""The fake's own checks can fail."""

import pytest
import requests

from tests.fakes.github import fake_github, rest

REPO = "repos/acme/app"
DEEP = """pullRequests(first: 100) { nodes {
  reviews(first: 100) { nodes { comments(last: 100) { totalCount } } }
} }"""


def send(hub, verb, path, body=None):
    headers = {"Authorization": f"Bearer {hub.environ['GITHUB_TOKEN']}"}
    return requests.request(verb, f"{hub.url}/{path}", json=body, headers=headers)


def query(fields):
    return "POST", "graphql", {"query": f'{{ repository(owner: "acme", name: "app") {{ {fields} }} }}'}


@pytest.mark.parametrize(
    ("request_", "violation"),
    [
        (("GET", f"{REPO}/pulls?state=merged"), "'merged' is not one of"),
        (("GET", f"{REPO}/pulls?branch=main"), "branch is no parameter"),
        (("POST", f"{REPO}/pulls", {"head": "a"}), "'base' is a required property"),
        (("POST", f"{REPO}/pulls", {"head": "a", "base": "b", "drat": True}), "'drat' was unexpected"),
        (("GET", f"{REPO}/nothing"), "no such route"),
        (query("issues(first: 101) { totalCount }"), "at most 100"),
        (query("issues { nodes { number } }"), "`first` or `last`"),
        (query(DEEP), "up to 1,010,100 nodes"),
        (query("tickets"), "Cannot query field 'tickets'"),
        (query("description"), "the fake has no Repository.description"),
    ],
)
def test_a_request_that_departs_from_the_descriptions_fails_the_test(tmp_path, request_, violation):
    with pytest.raises(AssertionError, match=violation), fake_github(tmp_path) as hub:
        send(hub, *request_)


def test_so_does_an_answer(tmp_path, monkeypatch):
    monkeypatch.setattr(rest, "_user", lambda login: {"login": 7})
    with pytest.raises(AssertionError, match=r"\$\.user"), fake_github(tmp_path) as hub:
        send(hub, "GET", f"{REPO}/collaborators/visitor/permission")


def test_pull_requests_are_refused_and_paged_as_on_github(hub):
    hub.commit({})
    hub.commit({"a": ""}, "topic")
    pull = {"title": "Title", "head": "topic", "base": "main"}
    assert "too long" in send(hub, "POST", f"{REPO}/pulls", {**pull, "body": "x" * 65_537}).text
    assert [send(hub, "POST", f"{REPO}/pulls", pull).status_code for _ in range(2)] == [201, 422]
    hub.open_pull("Newer", "main")
    first = send(hub, "GET", f"{REPO}/pulls?per_page=1")
    second = send(hub, "GET", first.links["next"]["url"].removeprefix(f"{hub.url}/"))
    assert [[each["number"] for each in page.json()] for page in (first, second)] == [[2], [1]]
    assert not second.links
