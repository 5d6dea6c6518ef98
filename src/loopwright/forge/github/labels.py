"""The labels that the loop and its people use."""

from loopwright.forge.github.api import Api
from loopwright.forge.github.tickets import LABELS
from loopwright.policy.levels import PAUSE_LABEL

_NEEDS = "issues: write"
_STYLES = {
    LABELS["queued"]: ("c5def5", "The loop's turn: waiting to start. A writer adds this to ask for work."),
    LABELS["working"]: ("1d76db", "The loop's turn: an agent is at work."),
    LABELS["review"]: ("0e8a16", "Your turn: a pull request is ready for review."),
    LABELS["blocked"]: ("d93f0b", "Your turn: the loop needs something. Reply, and it tries again."),
    PAUSE_LABEL: ("b60205", "While an open issue has this label, no loop starts, publishes or merges."),
    "gate:approved": (
        "5319e7",
        "A maintainer accepts this pull request or kept patch although the gate refuses it.",
    ),
}


def create_missing(api: Api) -> list[str]:
    """Create the labels that do not exist in any letter case, and return their names."""
    present = {label["name"].lower() for label in api.listed("labels", _NEEDS)}
    missing = [name for name in _STYLES if name not in present]
    for name in missing:
        colour, description = _STYLES[name]
        api.rest("POST", "labels", _NEEDS, {"name": name, "color": colour, "description": description})
    return missing
