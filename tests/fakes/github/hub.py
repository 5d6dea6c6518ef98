"""The private repository acme/app, and what people do to it."""

import itertools
import re
import secrets
import threading
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import cached_property

from tests.fakes.github.records import (
    ACTIONS,
    SCOPES,
    App,
    CheckRun,
    Comment,
    Commit,
    Event,
    Issue,
    Pull,
    Refusal,
    Suite,
    Thread,
    Token,
    invalid,
    is_bot,
)
from tests.rig import Branches, Repo, git

MAX_BODY = 65_536


class Hub:
    name = "acme/app"

    def __init__(self, folder):
        self.folder = folder
        self.url = None
        self.repo = Branches(folder / "acme" / "app.git")
        self.repo.path.mkdir(parents=True)
        self.repo.git("init", "--quiet", "--bare", "--template=", "--initial-branch=main")
        self.lock = threading.RLock()
        self.ids = itertools.count(2**32)
        self.ago = timedelta()
        """Set this to make things happen in the past."""
        self.roles = {"maintainer": "write", "owner": "admin", "triager": "read"}
        self.tokens = {}
        self.app = None
        self.actions_may_open_pulls = True
        self.protected = set()
        self.items = {}
        """Issues and pull requests, by number."""
        self.suites = defaultdict(list)
        self.statuses = defaultdict(dict)
        self.runs = {}
        self.own_runs = {}
        """By workflow file: the runs to list."""
        """The status of each (run id, attempt). Any other is unknown."""
        self.artifacts = {}
        """Each archive, by (run id, name)."""
        self.storage = {}
        self.uploads = {}
        """The signed address of each image, by the one in the Markdown."""
        self.reruns = []
        self.commits = {}
        self.labels = {}
        """The description of each."""
        self.alerts = []
        self.rules = set()
        """On main: any of REQUIRED_SIGNATURES, MERGE_QUEUE and PULL_REQUEST, which asks for a review."""
        self.dispatches = []
        self.requests = []
        self.violations = []
        self.before, self.after = [], []
        """Hooks, called with each request before and after it takes effect. They may raise a Refusal."""

    def now(self):
        return datetime.now(UTC).replace(microsecond=0) - self.ago

    @property
    def issues(self):
        return [item for item in self.items.values() if not isinstance(item, Pull)]

    @property
    def pulls(self):
        return [item for item in self.items.values() if isinstance(item, Pull)]

    @cached_property
    def environ(self):
        return {
            "GITHUB_API_URL": self.url,
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_GRAPHQL_URL": f"{self.url}/graphql",
            "GITHUB_TOKEN": self.token(),
        }

    def token(self, login=ACTIONS, **permissions):
        """As in a workflow, naming any permission takes away the rest. With none named, it has all."""
        secret = f"{'ghs' if is_bot(login) else 'ghp'}_{secrets.token_hex(18)}"
        granted = {scope.replace("-", "_"): level for scope, level in permissions.items() if level != "none"}
        self.tokens[secret] = Token(login, granted if permissions else dict.fromkeys(SCOPES, "write"))
        return secret

    def install_app(self, public_key, **permissions):
        self.app = App("4242", public_key, "publisher[bot]", permissions)
        return self.app

    def in_storage(self, content):
        """An address on another host, which refuses GitHub's tokens."""
        self.storage[key := secrets.token_hex(8)] = content
        return f"{self.url.replace('127.0.0.1', 'localhost')}/storage/{key}"

    def upload(self, content):
        """Returns the image's address, as GitHub puts it in the Markdown."""
        self.storage[key := secrets.token_hex(8)] = content
        self.uploads[address := f"{self.url}/user-attachments/assets/{key}"] = (
            f"{self.url}/storage/{key}?a&amp;b"
        )
        return address

    def may_write(self, login):
        return self.roles.get(login) in ("admin", "write")

    def fail(self, pattern, status=502, message="Server Error", *, after=False, times=1):
        """Refuse requests that match, such as "POST pulls" or "PUSH agent/". No status hangs up instead."""
        seen = itertools.count()

        def hook(request):
            if re.match(pattern, str(request), re.DOTALL) and next(seen) < times:
                raise Refusal(status, message)

        (self.after if after else self.before).append(hook)

    def tip(self, branch):
        ref = f"refs/heads/{branch}"
        listed = self.repo.git("for-each-ref", "--format=%(refname) %(objectname)", ref).splitlines()
        return dict(map(str.split, listed)).get(ref)

    @cached_property
    def _clone(self):
        return Repo.create(self.folder / "clone")

    def commit(self, files, branch="main", message="Change files"):
        """A new branch starts from main. None deletes a file."""
        if parent := self.tip(branch) or self.tip("main"):
            self._clone.git("fetch", "--quiet", self.repo.path, parent)
            self._clone.git("reset", "--quiet", "--hard", parent)
        sha = self._clone.commit(files, message)
        git(self._clone.path, "push", "--quiet", self.repo.path, f"HEAD:refs/heads/{branch}")
        self.pushed(branch)
        return sha

    def pushed(self, branch):
        for pull in self.pulls:
            pull.examined &= pull.base != branch
            if pull.head == branch and pull.state == "open":
                tip = self.tip(branch)
                pull.sha, pull.state, pull.updated = tip or pull.sha, "open" if tip else "closed", self.now()

    def _add(self, kind, **fields):
        check_size(kind.__name__, fields["body"])
        item = kind(number=len(self.items) + 1, created=self.now(), updated=self.now(), **fields)
        self.items[item.number] = item
        return item

    def open_issue(self, title, body="", labels=(), author="maintainer"):
        issue = self._add(Issue, title=title, body=body, author=author)
        for label in labels:
            self.label(issue, label)
        return issue

    def open_pull(self, title, head, body="", author="maintainer", base="main", sha=None, **fields):
        """With `sha`, the branch need not exist here, as when it is in a fork."""
        if sha:
            self.commits.setdefault(sha, Commit(self.now(), author=author))
        sha = sha or self.tip(head)
        return self._add(Pull, title=title, body=body, author=author, head=head, base=base, sha=sha, **fields)

    def merge(self, pull, by="maintainer", message=""):
        """A squash, if its branch exists here."""
        if self.tip(pull.head) == pull.sha:
            tree = self.repo.git("merge-tree", "--write-tree", pull.base, pull.sha)
            words = f"{pull.title} (#{pull.number})\n\n{message}"
            pull.merge_commit = self.repo.git("commit-tree", tree, "-p", pull.base, "-m", words)
            self.repo.git("update-ref", f"refs/heads/{pull.base}", pull.merge_commit)
        pull.state, pull.merged, pull.updated, pull.merged_by = "closed", self.now(), self.now(), by

    def review(self, pull, state, body="", by="maintainer", inline=None):
        """`inline` maps paths to comments, each of which starts a thread."""
        pull.review_bodies.append(Comment(next(self.ids), by, body, self.now(), state=state))
        if state in ("APPROVED", "CHANGES_REQUESTED"):
            pull.reviews[by] = state
        for path, text in (inline or {}).items():
            opening = Comment(next(self.ids), by, text, self.now(), state=state)
            pull.threads.append(Thread(next(self.ids), path, 1, [opening]))

    def _event(self, item, kind, by, text):
        item.updated = self.now()
        return Event(next(self.ids), kind, by, self.now(), text)

    def label(self, item, name, by="maintainer"):
        if name.lower() not in map(str.lower, item.labels):
            item.labels.append(name)
            item.events.append(self._event(item, "LabeledEvent", by, name))

    def unlabel(self, item, name, by="maintainer"):
        if name.lower() not in map(str.lower, item.labels):
            raise Refusal(404, "Label does not exist")
        item.labels = [label for label in item.labels if label.lower() != name.lower()]
        item.events.append(self._event(item, "UnlabeledEvent", by, name))

    def edit(self, item, by="maintainer", title=None, body=None):
        check_size(type(item).__name__, body)
        if title not in (None, item.title):
            item.title = title
            item.events.append(self._event(item, "RenamedTitleEvent", by, title))
        if body not in (None, item.body):
            item.body = body
            item.edits.append(self._event(item, "UserContentEdit", by, body))

    def comment(self, item, body, by="maintainer"):
        check_size("IssueComment", body)
        if item.locked and not self.may_write(by):
            raise Refusal(403, "Unable to create comment because issue is locked.")
        item.comments.append(Comment(next(self.ids), by, body, self.now()))
        item.updated = self.now()
        return item.comments[-1]

    def run_checks(self, sha, conclusions, workflow="CI", log=None, **fields):
        """One run of a workflow: a conclusion such as SUCCESS for each job, or None while it runs."""
        runs = self._jobs(conclusions, log)
        self.suites[sha].append(Suite(next(self.ids), workflow, runs, **fields))
        return self.suites[sha][-1]

    def run_again(self, suite, conclusions, log=None):
        suite.attempt += 1
        suite.superseded += [run for run in suite.runs if run.name in conclusions]
        suite.runs = [run for run in suite.runs if run.name not in conclusions] + self._jobs(conclusions, log)

    def _jobs(self, conclusions, log):
        return [
            CheckRun(next(self.ids), name, conclusion, conclusion and self.now(), log)
            for name, conclusion in conclusions.items()
        ]

    def history(self, sha, *options):
        """By id, newest first."""
        listed = self.repo.git(
            "log", "-z", "--ignore-missing", "--format=%H%n%P%n%cI%n%an%n%B", *options, sha
        )
        entries = (entry.split("\n", 4) for entry in listed.split("\0") if entry)
        return {
            oid: Commit(datetime.fromisoformat(at).astimezone(UTC), message, author, parents=parents.split())
            for oid, parents, at, author, message in entries
        }


def check_size(resource, body):
    if len(body or "") > MAX_BODY:
        raise invalid(resource, f"Body is too long (maximum is {MAX_BODY} characters)")
