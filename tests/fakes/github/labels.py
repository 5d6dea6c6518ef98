"""The routes of the repository's own list of labels."""

from weakref import WeakKeyDictionary

from tests.fakes.github.records import Refusal, invalid
from tests.fakes.github.rest import route

_LABELS = WeakKeyDictionary()


def labels_of(hub):
    """Each label's colour and description, by name."""
    return _LABELS.setdefault(hub, {})


@route("GET", "labels", issues="read")
def list_labels(call):
    return call.page([{"name": name, **looks} for name, looks in labels_of(call.hub).items()])


@route("POST", "labels", 201, issues="write")
def create_label(call):
    labels, looks = labels_of(call.hub), dict(call.body)
    name = looks.pop("name")
    if name.lower() in map(str.lower, labels):
        fault = {"resource": "Label", "field": "name", "code": "already_exists"}
        raise Refusal(422, "Validation Failed", fault)
    if len(looks.get("description", "")) > 100:
        raise invalid("Label", "description is too long (maximum is 100 characters)")
    labels[name] = looks
    return call.body
