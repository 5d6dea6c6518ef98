"""What has happened on the issues and pull requests of tasks, in one query for many."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Literal, NamedTuple

from loopwright.forge.github import checks, people, rivals
from loopwright.forge.github.api import Api, Json, nodes_of
from loopwright.forge.github.comments import is_as_we_wrote_it, is_ours
from loopwright.forge.github.people import is_bot, login, writers
from loopwright.forge.github.threads import LINKED, MOST_LINKED, SAID, linked_numbers, thread_of
from loopwright.forge.github.tickets import read_issue
from loopwright.models.facts import Labelling, PullView, Statement, TaskUpdates, Thread
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Remark
from loopwright.policy.gate_override import LABEL as GATE_LABEL
from loopwright.tasks.commands import verb_of
from loopwright.tasks.phase import is_unstarted
from loopwright.tasks.thread import shortened
from loopwright.text.visible import read_visible

_AT_ONCE = 10
"""The tasks in one query. GitHub gives a query ten seconds."""
_MAX_REMARK_CHARACTERS = 8000
_NEEDS = f"issues: read, pull-requests: read, {checks.NEEDS}"
_ISSUE = f"""
fragment issue on Issue {{
  state body lastEditedAt editor {{ __typename login }}
  userContentEdits(first: 100) {{ nodes {{ editedAt editor {{ __typename login }} }} }}
  timelineItems(last: 100, itemTypes: [LABELED_EVENT]) {{
    nodes {{ ... on LabeledEvent {{ id createdAt label {{ name }} actor {{ __typename login }} }} }}
  }}
  labels(first: 100) {{ nodes {{ name }} }}
  {rivals.FIELDS}
  comments(last: 100) {{ pageInfo {{ hasPreviousPage }} nodes {{ {SAID} }} }}
}}"""
_PULL = f"""
fragment pull on PullRequest {{
  state title body isDraft headRefOid baseRefName mergeable reviewDecision isMergeQueueEnabled
  mergeCommit {{ oid }}
  userContentEdits(first: 100) {{ nodes {{ editor {{ __typename login }} }} }}
  labels(first: 100) {{ nodes {{ name }} }}
  baseRef {{
    optionalRule: refUpdateRule {{ requiresSignatures }}
    optionalRules: rules(first: 100) {{ nodes {{ type }} }}
  }}
  latestOpinionatedReviews(first: 100, writersOnly: true) {{ nodes {{ state }} }}
  comments(last: 100) {{ pageInfo {{ hasPreviousPage }} nodes {{ {SAID} }} }}
  reviews(last: 100) {{ pageInfo {{ hasPreviousPage }} nodes {{ {SAID} state }} }}
  reviewThreads(last: 100) {{
    pageInfo {{ hasPreviousPage }}
    nodes {{
      id isResolved path line
      comments(last: 30) {{
        pageInfo {{ hasPreviousPage }}
        nodes {{ {SAID} pullRequestReview {{ state }} }}
      }}
    }}
  }}
  commits(last: 1) {{ nodes {{ commit {{ ...checks }} }} }}
}}{checks.COMMIT_CHECKS}"""


class _Said(NamedTuple):
    """A comment or a review."""

    node: Json
    on: Literal["issue", "pull"]
    thread: Json | None = None
    may_ask: bool = True
    """False in a dismissed review or a resolved thread. There it starts no work, but can hold a merge."""


def read_updates(api: Api, records: Sequence[TaskRecord]) -> dict[str, TaskUpdates]:
    updates, may_write = {}, writers(api)
    for first in range(0, len(records), _AT_ONCE):
        batch = records[first : first + _AT_ONCE]
        found = _ask(api, batch)
        for index, record in enumerate(batch):
            issue, pull = found.get(f"maybeIssue{index}"), found.get(f"maybePull{index}")
            linked = [
                each for name, each in found.items() if name.startswith(f"maybeLinked{index}_") and each
            ]
            updates[record.task.id] = _updates(api, record, issue, pull, linked, may_write)
    return updates


def _ask(api: Api, records: Sequence[TaskRecord]) -> Json:
    issues = [
        f"maybeIssue{index}: issue(number: {record.task.number:d}) {{ ...issue }}"
        for index, record in enumerate(records)
        if record.task.number
    ]
    pulls = [
        f"maybePull{index}: pullRequest(number: {record.open_pull.number:d}) {{ ...pull }}"
        for index, record in enumerate(records)
        if record.open_pull and record.open_pull.number
    ]
    linked = [
        f"maybeLinked{index}_{number}: issue(number: {number:d}) {{ ...linked }}"
        for index, record in enumerate(records)
        for number in linked_numbers(record, api.repo)[:MOST_LINKED]
    ]
    if not issues + pulls:
        return {}
    query = f"""query($owner: String!, $name: String!) {{
      repository(owner: $owner, name: $name) {{ {" ".join(issues + pulls + linked)} }}
    }}{_ISSUE * bool(issues)}{_PULL * bool(pulls)}{LINKED * bool(linked)}"""
    return dict(api.graphql(query, _NEEDS)["repository"])


def _updates(
    api: Api,
    record: TaskRecord,
    issue: Json | None,
    pull: Json | None,
    linked: Sequence[Json],
    may_write: Callable[[Json | None], bool],
) -> TaskUpdates:
    is_writer, heard = partial(people.is_human_writer, may_write), set(record.heard)
    by_people = [
        said
        for said in sorted(_all_said(issue, pull, may_write), key=lambda said: said.node["createdAt"])
        if not is_bot(said.node["author"]) and not is_as_we_wrote_it(said.node["body"])
    ]
    unread = [said for said in by_people if said.may_ask and said.node["id"] not in heard]
    by_writers = (_remark(record, said) for said in unread if is_writer(said.node["author"]))
    labelled = _labelled_at(issue, record.task.approval)
    remarks = tuple(each for each in by_writers if each.text and not _is_a_lifted_stop(each, labelled))
    editors = _editors_since(issue, record.task.approval) if issue and remarks else []
    is_edited = bool(editors) and all(map(is_writer, editors))
    body, reading = read_issue(issue["body"], record.task.headings) if issue and is_edited else (None, None)
    lists = [issue["comments"]] if issue else []
    if pull:
        lists += [pull["comments"], pull["reviews"], *(t["comments"] for t in pull["reviewThreads"]["nodes"])]
    return TaskUpdates(
        pull=_view(api, pull, is_writer) if pull else _gone(record),
        read=tuple(said.node["id"] for said in unread),
        remarks=remarks,
        body=body,
        reading=reading,
        statements=_statements(record, by_people, is_writer),
        thread=_thread(api, record, issue, by_people, linked, is_writer),
        rivals=tuple(rivals.rivals_of(issue, record.task)) if issue else (),
        fixed_by=rivals.fixed_by(issue, record.task) if issue else None,
        gate_label=_gate_label(issue, is_writer) if issue else None,
        is_withdrawn=bool(record.task.number) and (not issue or issue["state"] != "OPEN"),
        is_partial=any(each["pageInfo"]["hasPreviousPage"] for each in lists),
    )


def _labelled_at(issue: Json | None, approval: str) -> str:
    """When the label was added that approved the task. Empty if no label did."""
    labellings = nodes_of(issue["timelineItems"]) if issue else []
    return next((each["createdAt"] for each in labellings if each["id"] == approval), "")


def _is_a_lifted_stop(remark: Remark, labelled: str) -> bool:
    """A task that is labelled anew may have a new record, to which the whole thread is unread."""
    is_earlier = bool(labelled and remark.at and remark.at < datetime.fromisoformat(labelled))
    return is_earlier and verb_of(remark) == "stop"


def _thread(
    api: Api,
    record: TaskRecord,
    issue: Json | None,
    by_people: Sequence[_Said],
    linked: Sequence[Json],
    is_writer: Callable[[Json | None], bool],
) -> Thread:
    labelled = _labelled_at(issue, record.task.approval)
    # A run that is started for the issue approves it as a label does, and has only now queued it.
    is_just_asked = record.task.approval.startswith("run-") and record.delivery and is_unstarted(record)
    approved_at = f"{record.since:%Y-%m-%dT%H:%M:%SZ}" if is_just_asked else labelled
    thread = thread_of([said.node for said in by_people if said.may_ask], linked, approved_at, is_writer)
    notes = list(thread.notes)
    if linked_numbers(record, api.repo)[MOST_LINKED:]:
        notes.append(f"Left out: the linked issues after the first {MOST_LINKED}.")
    if issue and issue["comments"]["pageInfo"]["hasPreviousPage"]:
        notes.append("Left out: any comment on the issue before the latest 100.")
    return replace(thread, notes=tuple(notes))


def _gate_label(issue: Json, is_writer: Callable[[Json | None], bool]) -> Labelling | None:
    if GATE_LABEL not in (label["name"].lower() for label in nodes_of(issue["labels"])):
        return None
    events = [
        each for each in nodes_of(issue["timelineItems"]) if each["label"]["name"].lower() == GATE_LABEL
    ]
    if not events or not is_writer(events[-1]["actor"]):
        return None
    return Labelling(
        events[-1]["id"], login(events[-1]["actor"]), datetime.fromisoformat(events[-1]["createdAt"])
    )


def _statements(
    record: TaskRecord, by_people: Sequence[_Said], is_writer: Callable[[Json | None], bool]
) -> tuple[Statement, ...]:
    """They bear only on a pull request, and each new author costs a request."""
    if not (record.open_pull or record.intent):
        return ()
    return tuple(_statement(said.node) for said in by_people if is_writer(said.node["author"]))


def _statement(node: Json) -> Statement:
    return Statement(node["id"], login(node["author"]), node["body"])


def _editors_since(issue: Json, approval: str) -> list[Json | None]:
    """Everyone who has edited the issue since its approval.

    A writer's edit does not vouch for an earlier one.
    """
    since = _labelled_at(issue, approval)
    edits = [(edit["editedAt"], edit["editor"]) for edit in nodes_of(issue["userContentEdits"])]
    edits.append((issue["lastEditedAt"], issue["editor"]))
    return [editor for when, editor in edits if when and when >= since]


def _review_state(node: Json) -> str | None:
    return (node.get("pullRequestReview") or node).get("state")


def _all_said(
    issue: Json | None, pull: Json | None, may_write: Callable[[Json | None], bool]
) -> Iterator[_Said]:
    """Every comment and review that has been sent."""
    if issue:
        yield from (_Said(node, "issue") for node in issue["comments"]["nodes"])
    if not pull:
        return
    yield from (_Said(node, "pull") for node in pull["comments"]["nodes"])
    in_reviews = [_Said(node, "pull") for node in pull["reviews"]["nodes"]]
    for thread in pull["reviewThreads"]["nodes"]:
        is_open = not thread["isResolved"]
        for node in thread["comments"]["nodes"]:
            # A reply does not reopen a thread, so what follows our own reply is still meant for us.
            is_open = is_open or is_ours(node, may_write)
            in_reviews.append(_Said(node, "pull", thread, is_open))
    for said in in_reviews:
        if (state := _review_state(said.node)) != "PENDING":
            yield said._replace(may_ask=said.may_ask and state != "DISMISSED")


def _remark(record: TaskRecord, said: _Said) -> Remark:
    node, thread = said.node, said.thread
    shown, author = read_visible(node["body"]), login(node["author"])
    remark = Remark(
        id=node["id"],
        on=said.on,
        number=record.pull.number if said.on == "pull" and record.pull else record.task.number,
        at=datetime.fromisoformat(node["createdAt"]),
        author=author,
        text=shown.text,
        digest=_statement(node).digest,
        notes=shown.notes(f"a comment by {author}"),
        place=":".join(str(part) for part in (thread["path"], thread["line"]) if part) if thread else None,
        thread=thread["id"] if thread else None,
        approves=_review_state(node) == "APPROVED",
    )
    return shortened(remark, _MAX_REMARK_CHARACTERS)


def _gone(record: TaskRecord) -> PullView | None:
    """A deleted pull request, shown as closed.

    GitHub removes one on request, or with its author's account.
    """
    pull = record.open_pull
    return PullView(state="closed", head=pull.commit, base_branch="") if pull and pull.number else None


def _view(api: Api, pull: Json, is_writer: Callable[[Json | None], bool]) -> PullView:
    base, threads = pull["baseRef"] or {}, pull["reviewThreads"]
    rules = {rule["type"] for rule in nodes_of(base.get("optionalRules"))}
    reviews = {review["state"] for review in nodes_of(pull["latestOpinionatedReviews"])}
    last = (
        node["commit"] for node in pull["commits"]["nodes"] if node["commit"]["oid"] == pull["headRefOid"]
    )
    editors = (edit["editor"] for edit in nodes_of(pull["userContentEdits"]))
    return PullView(
        state=pull["state"].lower(),
        head=pull["headRefOid"],
        base_branch=pull["baseRefName"],
        merge_commit=(pull["mergeCommit"] or {}).get("oid"),
        title=pull["title"],
        body=pull["body"],
        editor=next(map(login, filter(is_writer, editors)), None),
        draft=pull["isDraft"],
        conflicted=pull["mergeable"] == "CONFLICTING",
        labels=tuple(label["name"] for label in pull["labels"]["nodes"]),
        checks=tuple(check for commit in last for check in checks.checks_of(api, commit)),
        changes_requested="CHANGES_REQUESTED" in {*reviews, pull["reviewDecision"]},
        unresolved_threads=threads["pageInfo"]["hasPreviousPage"]
        or not all(t["isResolved"] for t in threads["nodes"]),
        review_required=pull["reviewDecision"] == "REVIEW_REQUIRED",
        merge_queue=pull["isMergeQueueEnabled"],
        signatures_required="REQUIRED_SIGNATURES" in rules
        or bool((base.get("optionalRule") or {}).get("requiresSignatures")),
    )
