"""A pull request's events: their payloads, their listing, and the runs that they start."""

from collections import defaultdict
from weakref import WeakKeyDictionary

from tests.fakes.github.records import Event, stamp
from tests.fakes.github.rest import route

_NAMES = {
    "LabeledEvent": "labeled",
    "UnlabeledEvent": "unlabeled",
    "RenamedTitleEvent": "renamed",
    "HeadRefForcePushedEvent": "head_ref_force_pushed",
    "BaseRefChangedEvent": "base_ref_changed",
}
_RUNS = WeakKeyDictionary()


def pull_event(pull, action="synchronize"):
    """The payload. One about a label tells of the latest event."""
    about = {
        "number": pull.number,
        "base": {"ref": pull.base},
        "head": {"ref": pull.head, "sha": pull.sha},
        "labels": [{"name": name} for name in pull.labels],
    }
    payload = {"action": action, "pull_request": about, "sender": {"login": pull.author}}
    if action in ("labeled", "unlabeled"):
        payload |= {"label": {"name": pull.events[-1].text}, "sender": {"login": pull.events[-1].actor}}
    return payload


def record_event(hub, pull, kind):
    pull.events.append(Event(next(hub.ids), kind, pull.author, hub.now(), ""))


def record_run(hub, workflow, pull, passed):
    gate_runs(hub)[workflow].append(
        {
            "event": "pull_request",
            "head_sha": pull.sha,
            "conclusion": "success" if passed else "failure",
            "created_at": stamp(hub.now()),
            "pull_requests": [{"number": pull.number}],
        }
    )


def gate_runs(hub):
    return _RUNS.setdefault(hub, defaultdict(list))


@route("GET", "issues/{issue_number}/events")
def list_events(call, issue_number):
    return [
        {
            "event": _NAMES[event.kind],
            "actor": {"login": event.actor},
            "created_at": stamp(event.at),
            "label": {"name": event.text},
        }
        for event in call.page(call.item(issue_number, "read").events)
    ]
