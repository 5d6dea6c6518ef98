"""What GitHub itself has recorded about a pull request's label and head."""

from datetime import datetime

from loopwright.forge.github.api import Api, Json
from loopwright.forge.github.people import has_write_permission, login
from loopwright.forge.github.runs import workflow_path
from loopwright.policy.gate_override import LABEL, LabelEvent, Timeline

_REWRITES = ("head_ref_force_pushed", "base_ref_changed", "automatic_base_change_succeeded")


def timeline_of(api: Api, number: int, workflow_ref: str) -> Timeline:
    pull = api.rest("GET", f"pulls/{number}", "pull-requests: read")
    head, events = pull["head"], list(api.listed(f"issues/{number}/events", "pull-requests: read"))
    runs = api.rest(
        "GET", f"{workflow_path(workflow_ref)}/runs", "actions: read", head_sha=head["sha"], per_page=100
    )["workflow_runs"]
    return Timeline(
        head=head["sha"],
        labelling=_labelling(api, events) if any(map(_is_ours, pull["labels"])) else None,
        passes=[_time(run) for run in runs if run["conclusion"] == "success" and _is_for(run, pull)],
        rewrites=[_time(event) for event in events if event["event"] in _REWRITES],
    )


def _labelling(api: Api, events: list[Json]) -> LabelEvent | None:
    added = [event for event in events if event["event"] == "labeled" and _is_ours(event["label"])]
    if not added:
        return None
    latest = max(reversed(added), key=_time)
    labeller = login(latest["actor"])
    return LabelEvent(labeller, has_write_permission(api, labeller), _time(latest))


def _is_for(run: Json, pull: Json) -> bool:
    """Whether the run was for this pull request. Its commit can also head one into a laxer base."""
    numbers = [each["number"] for each in run["pull_requests"] or ()]
    return run["event"] == "pull_request" and numbers == [pull["number"]]


def _is_ours(label: Json) -> bool:
    return bool(label["name"].lower() == LABEL)


def _time(record: Json) -> datetime:
    return datetime.fromisoformat(record["created_at"])
