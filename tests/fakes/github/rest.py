"""The REST routes. Each gives only the fields that matter, and the description supplies the rest."""

from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlencode

import yaml

from tests.fakes.github.hub import Hub, check_size
from tests.fakes.github.openapi import Operation
from tests.fakes.github.records import ACTIONS, Pull, Refusal, Status, Token, invalid, is_bot, stamp

_ROUTES = []


@dataclass
class Call:
    hub: Hub
    token: Token
    path: str
    query: dict
    body: dict
    headers: dict = field(default_factory=dict)

    def item(self, number, level):
        """Issues and pull requests share routes, and each needs its own permission."""
        if not (item := self.hub.items.get(int(number))):
            raise Refusal(404, "Not Found")
        self.token.require(item.scope, level)
        return item

    def pull(self, number):
        if not isinstance(pull := self.hub.items.get(int(number)), Pull):
            raise Refusal(404, "Not Found")
        return pull

    def page(self, items):
        size, number = min(int(self.query.get("per_page", 30)), 100), int(self.query.get("page", 1))
        if items[size * number :]:
            following = urlencode({**self.query, "page": number + 1})
            self.headers["Link"] = f'<{self.hub.url}{self.path}?{following}>; rel="next"'
        return items[size * (number - 1) : size * number]


def route(verb, path, status=200, **needs):
    template = path if path.startswith("/") else f"/repos/{{owner}}/{{repo}}/{path}"

    def register(serve):
        _ROUTES.append((Operation(verb, template), status, needs, serve))
        return serve

    return register


def respond(hub, request, url):
    """The status, body and headers of the answer."""
    for operation, status, needs, serve in _ROUTES:
        if (found := operation.match(request.verb, url.path)) is None:
            continue
        named = {name: unquote(text) for name, text in found.items()}
        call = Call(hub, request.token, url.path, dict(parse_qsl(url.query)), request.body or {})
        faults = operation.request_faults(named | call.query, request.body)
        try:
            if faults:
                raise Refusal(422, "Invalid request.")
            if "owner" in named and f"{named.pop('owner')}/{named.pop('repo')}".lower() != hub.name:
                raise Refusal(404, "Not Found")
            for scope, level in needs.items():
                request.token.require(scope, level)
            given = serve(call, **named)
        except Refusal as refusal:
            status, given = refusal.status, refusal.body
        body, wrong = operation.answer(status, given)
        hub.violations += [f"{request}: {fault}" for fault in faults + wrong]
        return status, body, call.headers
    hub.violations.append(f"{request}: the fake has no such route")
    raise Refusal(404, "Not Found")


def _user(login):
    return {"login": login, "type": "Bot" if is_bot(login) else "User"}


def _item(hub, item):
    return {
        "number": item.number,
        "title": item.title,
        "body": item.body or None,
        "state": item.state,
        "user": _user(item.author),
        "labels": _labels(item),
        "html_url": f"{hub.url}/{hub.name}/{'pull' if isinstance(item, Pull) else 'issues'}/{item.number}",
        "created_at": stamp(item.created),
        "updated_at": stamp(item.updated),
    }


def _labels(item):
    return [{"name": name} for name in item.labels]


def _listed_pull(hub, pull):
    ends = {"head": {"ref": pull.head, "sha": pull.sha}, "base": {"ref": pull.base}}
    return (
        _item(hub, pull)
        | ends
        | {"node_id": f"PR_{pull.number}", "draft": pull.draft, "merged_at": stamp(pull.merged)}
    )


def _pull(hub, pull):
    return _listed_pull(hub, pull) | {"merged": bool(pull.merged), "mergeable": pull.mergeable()}


def _comment(comment):
    return {"id": comment.id, "body": comment.body, "user": _user(comment.author)}


def _update(call, item):
    call.hub.edit(item, call.token.login, call.body.get("title"), call.body.get("body"))
    item.state = call.body.get("state", item.state)
    return item


@route("GET", "issues", issues="read")
def list_issues(call):
    assert (call.query["state"], call.query["sort"]) == ("all", "created")
    return [_item(call.hub, item) for item in call.page(list(call.hub.items.values())[::-1])]


@route("POST", "issues", 201, issues="write")
def create_issue(call):
    return _item(
        call.hub, call.hub.open_issue(call.body["title"], call.body["body"], author=call.token.login)
    )


@route("PATCH", "issues/{issue_number}")
def update_issue(call, issue_number):
    return _item(call.hub, _update(call, call.item(issue_number, "write")))


@route("POST", "issues/{issue_number}/comments", 201)
def add_comment(call, issue_number):
    return _comment(call.hub.comment(call.item(issue_number, "write"), call.body["body"], call.token.login))


@route("GET", "issues/comments", issues="read")
def list_comments(call):
    assert (call.query["sort"], call.query["direction"]) == ("created", "desc")
    every = [(comment, item) for item in call.hub.items.values() for comment in item.comments]
    recent = [each for each in every if stamp(each[0].edited or each[0].created) >= call.query["since"]]
    return [
        _comment(comment)
        | {
            "node_id": f"C_{comment.id}",
            "created_at": stamp(comment.created),
            "html_url": f"{_item(call.hub, item)['html_url']}#issuecomment-{comment.id}",
            "issue_url": f"{call.hub.url}/repos/{call.hub.name}/issues/{item.number}",
        }
        for comment, item in call.page(sorted(recent, key=lambda each: -each[0].id))
    ]


@route("PATCH", "issues/comments/{comment_id}")
def update_comment(call, comment_id):
    for item in call.hub.items.values():
        for comment in item.comments:
            if comment.id == int(comment_id):
                call.token.require(item.scope, "write")
                check_size("IssueComment", call.body["body"])
                comment.body, comment.edits = call.body["body"], comment.edits + 1
                return _comment(comment)
    raise Refusal(404, "Not Found")


@route("DELETE", "issues/comments/{comment_id}", 204)
def delete_comment(call, comment_id):
    for item in call.hub.items.values():
        for comment in item.comments:
            if comment.id == int(comment_id):
                call.token.require(item.scope, "write")
                return item.comments.remove(comment)
    raise Refusal(404, "Not Found")


@route("POST", "issues/{issue_number}/labels")
def add_labels(call, issue_number):
    item = call.item(issue_number, "write")
    for name in call.body["labels"]:
        call.hub.label(item, name, call.token.login)
    return _labels(item)


@route("DELETE", "issues/{issue_number}/labels/{name}")
def remove_label(call, issue_number, name):
    item = call.item(issue_number, "write")
    call.hub.unlabel(item, name, call.token.login)
    return _labels(item)


@route("GET", "pulls", pull_requests="read")
def list_pulls(call):
    state, head = call.query.get("state", "open"), call.query.get("head", "")
    pulls = [pull for pull in reversed(call.hub.pulls) if state in ("all", pull.state)]
    # GitHub ignores a head that names no owner.
    pulls = [pull for pull in pulls if ":" not in head or head == f"acme:{pull.head}"]
    return [_listed_pull(call.hub, pull) for pull in call.page(pulls)]


@route("POST", "pulls", 201, pull_requests="write", contents="read")
def create_pull(call):
    hub, head, base = call.hub, call.body["head"].removeprefix("acme:"), call.body["base"]
    if call.token.login == ACTIONS and not hub.actions_may_open_pulls:
        raise Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.")
    for end, branch in {"head": head, "base": base}.items():
        if not hub.tip(branch):
            raise Refusal(
                422, "Validation Failed", {"resource": "PullRequest", "field": end, "code": "invalid"}
            )
    if any((pull.head, pull.base, pull.state) == (head, base, "open") for pull in hub.pulls):
        raise invalid("PullRequest", f"A pull request already exists for acme:{head}.")
    if not hub.repo.git("rev-list", "-1", f"refs/heads/{base}..refs/heads/{head}"):
        raise invalid("PullRequest", f"No commits between {base} and {head}")
    body, draft = call.body.get("body", ""), call.body.get("draft", False)
    return _pull(hub, hub.open_pull(call.body["title"], head, body, call.token.login, base, draft=draft))


@route("GET", "pulls/{pull_number}", pull_requests="read")
def get_pull(call, pull_number):
    return _pull(call.hub, call.pull(pull_number))


@route("PATCH", "pulls/{pull_number}", pull_requests="write")
def update_pull(call, pull_number):
    return _pull(call.hub, _update(call, call.pull(pull_number)))


@route("POST", "pulls/{pull_number}/requested_reviewers", 201, pull_requests="write")
def request_review(call, pull_number):
    pull, people = call.pull(pull_number), call.body.get("reviewers", [])
    if pull.author in people:
        raise Refusal(422, "Review cannot be requested from pull request author.")
    if not all(name in call.hub.roles for name in people):
        raise Refusal(422, "Reviews may only be requested from collaborators.")
    teams = [f"acme/{name}" for name in call.body.get("team_reviewers", [])]
    pull.reviewers = list(dict.fromkeys([*pull.reviewers, *people, *teams]))
    return _listed_pull(call.hub, pull)


@route("PUT", "pulls/{pull_number}/merge", contents="write")
def merge_pull(call, pull_number):
    pull = call.pull(pull_number)
    if call.body.get("sha", pull.sha) != pull.sha:
        raise Refusal(409, "Head branch was modified. Review and try the merge again.")
    if pull.state != "open" or pull.draft or pull.conflicted or call.body.get("merge_method") != "squash":
        raise Refusal(405, "Pull Request is not mergeable")
    call.hub.merge(pull, call.token.login, call.body.get("commit_message", pull.body))
    return {"sha": pull.merge_commit, "merged": True, "message": "Pull Request successfully merged"}


@route("POST", "actions/runs/{run_id}/rerun-failed-jobs", 201, actions="write")
def rerun(call, run_id):
    call.hub.reruns.append(int(run_id))
    call.hub.runs[int(run_id), 2] = "queued"
    return {}


@route("GET", "actions/runs/{run_id}/artifacts", actions="read")
def list_artifacts(call, run_id):
    found = [
        {"id": index, "name": name, "size_in_bytes": len(content)}
        for index, ((run, name), content) in enumerate(call.hub.artifacts.items())
        if run == int(run_id) and call.query.get("name", name) == name
    ]
    return {"total_count": len(found), "artifacts": found}


@route("GET", "actions/artifacts/{artifact_id}/{archive_format}", 302, actions="read")
def download_artifact(call, artifact_id, archive_format):
    call.headers["Location"] = call.hub.in_storage(list(call.hub.artifacts.values())[int(artifact_id)])


@route("POST", "statuses/{sha}", 201, statuses="write")
def create_status(call, sha):
    if not call.hub.repo.git("rev-list", "-1", "--ignore-missing", sha):
        raise Refusal(422, f"No commit found for SHA: {sha}")
    if len(call.body.get("description") or "") > 140:
        raise invalid("Status", "description is too long (maximum is 140 characters)")
    fields = {"context": "default", **call.body}
    context = fields.pop("context")
    call.hub.statuses[sha][context] = Status(creator=call.token.login, **fields)
    return {"context": context, **fields}


@route("GET", "collaborators/{username}/permission")
def get_permission(call, username):
    if username == "ghost":
        raise Refusal(404, f"{username} is not a user")
    role = call.hub.roles.get(username, "none")
    return {"permission": role, "role_name": role, "user": _user(username)}


@route("GET", "actions/runs/{run_id}/attempts/{attempt_number}", actions="read")
def get_attempt(call, run_id, attempt_number):
    if not (status := call.hub.runs.get((int(run_id), int(attempt_number)))):
        raise Refusal(404, "Not Found")
    return {"id": int(run_id), "run_attempt": int(attempt_number), "status": status}


@route("POST", "actions/workflows/{workflow_id}/dispatches", 204, actions="write")
def dispatch(call, workflow_id):
    repo, ref, inputs = call.hub.repo, call.body["ref"], call.body.get("inputs", {})
    path = f".github/workflows/{workflow_id}"
    if not call.hub.tip(ref):
        raise Refusal(422, f"No ref found for: {ref}")
    if not repo.git("ls-tree", ref, path):
        raise Refusal(404, "Not Found")
    triggers = yaml.load(repo.git("show", f"{ref}:{path}"), yaml.BaseLoader)["on"]
    if "workflow_dispatch" not in triggers:
        raise Refusal(422, "Workflow does not have 'workflow_dispatch' trigger")
    declared = ((isinstance(triggers, dict) and triggers["workflow_dispatch"]) or {}).get("inputs", {})
    if unexpected := [f'"{name}"' for name in inputs if name not in declared]:
        raise Refusal(422, f"Unexpected inputs provided: [{', '.join(unexpected)}]")
    for name, about in declared.items():
        if about and about.get("required") == "true" and "default" not in about and name not in inputs:
            raise Refusal(422, f"Required input '{name}' not provided")
    call.hub.dispatches.append({"workflow": workflow_id, "ref": ref, "inputs": inputs})


@route("GET", "installation", app="write")
def get_installation(call):
    if not call.hub.app.permissions:
        raise Refusal(404, "Not Found")
    return {"id": 7, "app_id": int(call.hub.app.id), "permissions": call.hub.app.permissions}


@route("POST", "/app/installations/{installation_id}/access_tokens", 201, app="write")
def create_token(call, installation_id):
    app = call.hub.app
    wanted = call.body.get("permissions", app.permissions)
    if installation_id != "7":
        raise Refusal(404, "Not Found")
    if call.body.get("repositories", ["app"]) != ["app"]:
        raise Refusal(422, "There is at least one repository that does not exist or is not accessible.")
    if not all(Token(app.login, app.permissions).may(*each) for each in wanted.items()):
        raise Refusal(422, "The permissions requested are not granted to this installation.")
    return {"token": call.hub.token(app.login, **wanted), "permissions": wanted}
