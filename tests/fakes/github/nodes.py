"""The GraphQL objects, as one token sees them."""

import re
from dataclasses import dataclass
from functools import cache, partial
from operator import attrgetter

from tests.fakes.github.hub import Hub
from tests.fakes.github.records import Comment, Commit, Pull, Refusal, Token, is_bot, stamp

_ORDERS = {"CREATED_AT": attrgetter("created", "number"), "UPDATED_AT": attrgetter("updated", "number")}
_SIGNED = {"__typename": "GpgSignature", "isValid": True, "wasSignedByGitHub": True}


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


def _timeline(item, closer, **filters):
    kinds = [kind.title().replace("_", "") for kind in filters.pop("itemTypes")]
    assert not filters, filters
    if kinds == ["ClosedEvent"]:
        return [{"__typename": "ClosedEvent", "closer": closer}] * (item.state == "closed")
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
            "nodes": self.needing("checks", self.suites),
            "addPullRequestReviewThreadReply": self.reply,
            "addReaction": self.react,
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
        self.token.require("contents", "write")
        self.token.require("pull_requests", "write")
        self.hub.items[int(input["pullRequestId"].removeprefix("PR_"))].draft = True
        return {"clientMutationId": None}

    def thread(self, thread):
        return {
            "__typename": "PullRequestReviewThread",
            "id": f"PRRT_{thread.id}",
            "isResolved": thread.resolved,
            "isOutdated": thread.line is None,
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
            "url": self.url("").rstrip("/"),
            "labels": lambda: [{"name": name, "description": about} for name, about in hub.labels.items()],
            "refs": self.needing("contents", self.tags),
            "vulnerabilityAlerts": self.needing("vulnerability_alerts", self.alerts),
        }

    def tags(self, **by):
        assert by["refPrefix"] == "refs/tags/", by
        fields = "--format=%(refname:lstrip=2) %(objectname) %(*objectname)"
        listed = self.hub.repo.git("for-each-ref", "--sort=-creatordate", fields, "refs/tags").splitlines()
        for name, oid, *peeled in map(str.split, listed):
            annotated = peeled and {"__typename": "Tag", "oid": oid, "target": self.commit(peeled[0])}
            yield {"name": name, "target": annotated or self.commit(oid)}

    def alerts(self, states):
        for number, alert in enumerate(self.hub.alerts if "OPEN" in states else (), 1):
            flaw = {
                "severity": alert.severity,
                "package": {"name": alert.package},
                "advisory": {"summary": alert.summary},
                "firstPatchedVersion": alert.patched and {"identifier": alert.patched},
            }
            yield {
                "number": number,
                "vulnerableManifestPath": "requirements.txt",
                "securityVulnerability": flaw,
            }

    def default_branch(self):
        tip = self.hub.tip("main")
        return tip and {"name": "main", "refUpdateRule": None, "target": self.commit(tip)}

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
            "assignees": lambda: map(actor, item.assignees),
            "repository": {"id": "R_1"},
            "comments": lambda: map(self.comment, item.comments),
            "timelineItems": lambda **filters: _timeline(item, lambda: self.closer(item), **filters),
            "closedByPullRequestsReferences": self.needing(
                "pull_requests", lambda **by: self.closing(item, **by)
            ),
            "id": f"I_{item.number}",
            "bodyHTML": lambda: self.html(item.body),
        }

    def closer(self, item):
        return (
            self.pull(item.closer)
            if isinstance(item.closer, Pull)
            else item.closer and self.commit(item.closer)
        )

    def closing(self, item, **by):
        def says_so(pull):
            return item in pull.closes or re.search(rf"(?i)\b(?:closes|fixes) #{item.number}\b", pull.body)

        pulls = (pull for pull in self.hub.pulls if by.get("includeClosedPrs") or pull.state == "open")
        return map(self.pull, filter(says_so, pulls))

    def html(self, markdown):
        """Only the images. An upload's address becomes a signed one."""
        addresses = re.findall(r"""(?:!\[[^\]]*\]\(|src=")([^)"]+)""", markdown)
        return "".join(f'<img alt="" src="{self.hub.uploads.get(each, each)}">' for each in addresses)

    def react(self, input):
        self.token.require("issues", "write")
        for item in self.hub.items.values():
            threads = (each for thread in getattr(item, "threads", ()) for each in thread.comments)
            for comment in (*item.comments, *getattr(item, "review_bodies", ()), *threads):
                if input["subjectId"] == f"C_{comment.id}":
                    comment.reactions.add(input["content"])
                    return {"clientMutationId": None}
        raise Refusal(404, "Could not resolve to a node")

    def comment(self, comment):
        return {
            "lastEditedAt": stamp(comment.edited),
            "isMinimized": comment.minimized,
            "bodyHTML": lambda: self.html(comment.body),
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
            written = {(each.author, each.state): each for each in pull.review_bodies}
            return [
                self.comment(written.get((by, state)) or Comment(0, by, "", pull.updated, state=state))
                for by, state in pull.reviews.items()
                if anyone or self.hub.may_write(by)
            ]

        def reviewer(name):
            return self.needing("members", dict)() if "/" in name else actor(name)

        return self.item(pull) | {
            "url": self.url(f"pull/{pull.number}"),
            "isDraft": pull.draft,
            "mergeable": lambda: {True: "MERGEABLE", False: "CONFLICTING", None: "UNKNOWN"}[pull.mergeable()],
            "mergedAt": stamp(pull.merged),
            "__typename": "PullRequest",
            "headRefOid": pull.sha,
            "headRefName": pull.head,
            "isCrossRepository": pull.fork,
            "reviewRequests": lambda: [{"requestedReviewer": partial(reviewer, by)} for by in pull.reviewers],
            "closingIssuesReferences": self.needing("issues", lambda: map(self.item, pull.closes)),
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
            "commits": self.needing("contents", lambda: [{"commit": self.commit(pull.sha)}] * pull.commits),
        }

    def commit(self, sha, known=None):
        assert re.fullmatch("[0-9a-f]{40}", sha), sha
        hub = self.hub

        @cache
        def about():
            return known or hub.commits.get(sha) or hub.history(sha, "-1").get(sha) or Commit(hub.now())

        return {
            "__typename": "Commit",
            "oid": sha,
            "message": lambda: about().message,
            "messageHeadline": lambda: about().message.partition("\n")[0],
            "committedDate": lambda: stamp(about().at),
            "author": lambda: {"name": about().author, "user": {"login": about().author}},
            "signature": lambda: _SIGNED if about().signed else None,
            "parents": lambda: map(self.commit, about().parents),
            "history": lambda: [self.commit(*each) for each in hub.history(sha).items()],
            "checkSuites": self.needing("checks", lambda: map(self.suite, self.hub.suites[sha])),
            "statusCheckRollup": lambda: self.rollup(sha),
        }

    def suites(self, ids):
        known = {f"CS_{suite.id}": suite for listed in self.hub.suites.values() for suite in listed}
        return [self.suite(known[each]) for each in ids]

    def suite(self, suite):
        def check_runs(**arguments):
            wanted = arguments["filterBy"]
            runs = [*(suite.superseded if wanted["checkType"] == "ALL" else ()), *suite.runs]
            runs = [run for run in runs if run.conclusion in wanted.get("conclusions", [run.conclusion])]
            return [self.check_run(suite, run) for run in runs]

        workflow = {"name": suite.workflow, "state": suite.workflow_state}
        run = {"workflow": workflow, "event": suite.event, "runAttempt": suite.attempt}
        return {
            "__typename": "CheckSuite",
            "id": f"CS_{suite.id}",
            "conclusion": suite.conclusion,
            "workflowRun": self.needing("actions", lambda: run),
            "checkRuns": check_runs,
        }

    def check_run(self, suite, run):
        return {
            "__typename": "CheckRun",
            # Real ids overflow the schema's Int too, which graphql-core alone enforces.
            "databaseId": run.id % 2**31,
            "name": run.name,
            "status": "COMPLETED" if run.conclusion else "IN_PROGRESS",
            "conclusion": run.conclusion,
            "completedAt": stamp(run.finished),
            "detailsUrl": self.url(f"actions/runs/{suite.id}/job/{run.id}"),
            "checkSuite": self.suite(suite),
        }

    def rollup(self, sha):
        listed = (
            each for each in self.hub.suites[sha] if each.event not in ("schedule", "workflow_dispatch")
        )
        runs = [self.check_run(suite, run) for suite in listed for run in suite.runs]
        statuses = [
            {
                "__typename": "StatusContext",
                "context": context,
                "state": status.state.upper(),
                "targetUrl": status.target_url,
                "createdAt": stamp(status.created),
            }
            for context, status in self.hub.statuses[sha].items()
        ]
        for scope, contexts in {"checks": runs, "statuses": statuses}.items():
            if contexts:
                self.token.require(scope)
        return {"contexts": runs + statuses} if runs or statuses else None
