"""The GraphQL objects, as one token sees them."""

import re
from dataclasses import dataclass
from operator import attrgetter

from tests.fakes.github.hub import Hub
from tests.fakes.github.records import Comment, Pull, Refusal, Token, is_bot, stamp

_ORDERS = {"CREATED_AT": attrgetter("created", "number"), "UPDATED_AT": attrgetter("updated", "number")}


def actor(login):
    """A deleted account is null, and a bot's login has no suffix here."""
    if login == "ghost":
        return None
    return {"__typename": "Bot" if is_bot(login) else "User", "login": login.removesuffix("[bot]")}


def _state(item):
    return "MERGED" if isinstance(item, Pull) and item.merged else item.state.upper()


def _event(event):
    return {
        "__typename": event.kind,
        "id": f"E_{event.id}",
        "createdAt": stamp(event.at),
        "actor": actor(event.actor),
        "label": {"name": event.text},
        "currentTitle": event.text,
    }


def _timeline(item, **filters):
    kinds = [kind.title().replace("_", "") for kind in filters.pop("itemTypes")]
    assert not filters, filters
    return [_event(event) for event in item.events if event.kind in kinds]


def _chosen(items, states=None, labels=None, **order):
    by = order.pop("orderBy", {"field": "CREATED_AT", "direction": "ASC"})
    assert not order, order
    wanted = {label.lower() for label in labels or ()}
    items = [item for item in items if states is None or _state(item) in states]
    items = [item for item in items if not wanted or wanted & set(map(str.lower, item.labels))]
    return sorted(items, key=_ORDERS[by["field"]], reverse=by["direction"] == "DESC")


@dataclass
class Nodes:
    hub: Hub
    token: Token

    def needing(self, scope, resolve):
        def guarded(**arguments):
            self.token.require(scope)
            return resolve(**arguments)

        return guarded

    def url(self, path):
        return f"{self.hub.url}/{self.hub.name}/{path}"

    def root(self):
        return {
            "viewer": {"login": self.token.login},
            "repository": self.repository,
            "node": lambda id: self.thread(self.thread_of(id)),
            "addPullRequestReviewThreadReply": self.reply,
            "resolveReviewThread": self.resolve,
            "convertPullRequestToDraft": self.to_draft,
        }

    def thread_of(self, node_id):
        for thread in (thread for pull in self.hub.pulls for thread in pull.threads):
            if node_id == f"PRRT_{thread.id}":
                return thread
        raise Refusal(404, f"Could not resolve to a node with the global id of '{node_id}'")

    def reply(self, input):
        self.token.require("pull_requests", "write")
        said = Comment(next(self.hub.ids), self.token.login, input["body"], self.hub.now())
        self.thread_of(input["pullRequestReviewThreadId"]).comments.append(said)
        return {"clientMutationId": None}

    def resolve(self, input):
        self.token.require("contents", "write")
        self.thread_of(input["threadId"]).resolved = True
        return {"clientMutationId": None}

    def to_draft(self, input):
        self.token.require("pull_requests", "write")
        self.hub.items[int(input["pullRequestId"].removeprefix("PR_"))].draft = True
        return {"clientMutationId": None}

    def thread(self, thread):
        return {
            "__typename": "PullRequestReviewThread",
            "id": f"PRRT_{thread.id}",
            "isResolved": thread.resolved,
            "path": thread.path,
            "line": thread.line,
            "comments": lambda: map(self.comment, thread.comments),
        }

    def numbered(self, number, kind=None):
        item = self.hub.items.get(number)
        if not item or kind not in (None, type(item).__name__):
            raise Refusal(404, f"Could not resolve to an issue or pull request with the number of {number}.")
        self.token.require(item.scope)
        return self.pull(item) if isinstance(item, Pull) else self.item(item)

    def repository(self, owner, name):
        hub = self.hub
        if f"{owner}/{name}".lower() != hub.name:
            raise Refusal(404, f"Could not resolve to a Repository with the name '{owner}/{name}'.")
        return {
            "issue": lambda number: self.numbered(number, "Issue"),
            "pullRequest": lambda number: self.numbered(number, "Pull"),
            "issueOrPullRequest": self.numbered,
            "squashMergeAllowed": True,
            "mergeCommitAllowed": False,
            "issues": self.needing("issues", lambda **by: map(self.item, _chosen(hub.issues, **by))),
            "pullRequests": self.needing(
                "pull_requests", lambda **by: map(self.pull, _chosen(hub.pulls, **by))
            ),
            "defaultBranchRef": self.needing("contents", self.default_branch),
            "object": self.needing("contents", lambda oid: self.commit(oid)),
        }

    def default_branch(self):
        tip = self.hub.tip("main")
        return tip and {"name": "main", "target": self.commit(tip)}

    def item(self, item):
        edit = item.edits[-1] if item.edits else None
        return {
            "__typename": "Issue",
            "number": item.number,
            "title": item.title,
            "body": item.body,
            "url": self.url(f"issues/{item.number}"),
            "state": _state(item),
            "createdAt": stamp(item.created),
            "updatedAt": stamp(item.updated),
            "author": actor(item.author),
            "authorAssociation": "COLLABORATOR" if item.author in self.hub.roles else "NONE",
            "lastEditedAt": edit and stamp(edit.at),
            "editor": edit and actor(edit.actor),
            "userContentEdits": lambda: [
                {"editedAt": stamp(each.at), "editor": actor(each.actor)} for each in reversed(item.edits)
            ],
            "labels": lambda: [{"name": name} for name in item.labels],
            "comments": lambda: map(self.comment, item.comments),
            "timelineItems": lambda **filters: _timeline(item, **filters),
        }

    def comment(self, comment):
        return {
            "id": f"C_{comment.id}",
            "createdAt": stamp(comment.created),
            "state": comment.state,
            "pullRequestReview": {"state": comment.state},
            "fullDatabaseId": str(comment.id),
            "body": comment.body,
            "author": actor(comment.author),
            "viewerDidAuthor": comment.author == self.token.login,
        }

    def pull(self, pull):
        def reviews(**filters):
            anyone = not filters.get("writersOnly")
            return [
                {"state": state} for by, state in pull.reviews.items() if anyone or self.hub.may_write(by)
            ]

        return self.item(pull) | {
            "url": self.url(f"pull/{pull.number}"),
            "isDraft": pull.draft,
            "mergeable": lambda: {True: "MERGEABLE", False: "CONFLICTING", None: "UNKNOWN"}[pull.mergeable()],
            "mergedAt": stamp(pull.merged),
            "__typename": "PullRequest",
            "headRefOid": pull.sha,
            "baseRefName": pull.base,
            "baseRef": {"refUpdateRule": None, "rules": [{"type": rule} for rule in self.hub.rules]},
            "mergeCommit": pull.merge_commit and {"oid": pull.merge_commit},
            "isMergeQueueEnabled": "MERGE_QUEUE" in self.hub.rules,
            "reviewDecision": "REVIEW_REQUIRED"
            if "PULL_REQUEST" in self.hub.rules and not pull.reviews
            else None,
            "reviews": lambda: map(self.comment, pull.review_bodies),
            "reviewThreads": lambda: map(self.thread, pull.threads),
            "latestOpinionatedReviews": reviews,
            "commits": self.needing("contents", lambda: [{"commit": self.commit(pull.sha)}]),
        }

    def commit(self, sha):
        assert re.fullmatch("[0-9a-f]{40}", sha), sha
        return {
            "__typename": "Commit",
            "oid": sha,
            "history": lambda: map(self.commit, self.hub.repo.git("rev-list", sha).split()),
            "checkSuites": self.needing("checks", lambda: map(self.suite, self.hub.suites[sha])),
            "statusCheckRollup": lambda: self.rollup(sha),
        }

    def suite(self, suite):
        return {
            "id": f"CS_{suite.id}",
            "conclusion": suite.conclusion,
            "workflowRun": self.needing("actions", lambda: {"workflow": {"name": suite.workflow}}),
        }

    def rollup(self, sha):
        runs = [
            {
                "__typename": "CheckRun",
                # Real ids overflow the schema's Int too, which graphql-core alone enforces.
                "databaseId": run.id % 2**31,
                "name": run.name,
                "status": "COMPLETED" if run.conclusion else "IN_PROGRESS",
                "conclusion": run.conclusion,
                "detailsUrl": self.url(f"actions/runs/{suite.id}/job/{run.id}"),
                "checkSuite": self.suite(suite),
            }
            for suite in self.hub.suites[sha]
            for run in suite.runs
        ]
        statuses = [
            {
                "__typename": "StatusContext",
                "context": context,
                "state": status.state.upper(),
                "targetUrl": status.target_url,
            }
            for context, status in self.hub.statuses[sha].items()
        ]
        for scope, contexts in {"checks": runs, "statuses": statuses}.items():
            if contexts:
                self.token.require(scope)
        return {"contexts": runs + statuses} if runs or statuses else None
