"""Put the screenshots of a task's approved text where its agents can look at them."""

import re
from dataclasses import dataclass, field

from loopwright.errors import LoopError
from loopwright.forge.protocol import Forge
from loopwright.models.state import TaskRecord
from loopwright.workspace.checkout import Checkout

MOST_SCREENSHOTS = 5
_IMAGE = re.compile(r"!\[[^\]\n]{0,200}\]\((https?://[^\s()]{1,500})")


@dataclass(frozen=True)
class Screenshots:
    paths: dict[str, str] = field(default_factory=dict)
    """By address."""
    notes: list[str] = field(default_factory=list)
    """For the person: what is left out."""


def save_screenshots(forge: Forge, record: TaskRecord, checkout: Checkout) -> Screenshots:
    texts = [
        record.task.body,
        *(each.text for each in record.remarks),
        *(each.text for each in record.quotes),
    ]
    addresses = list(dict.fromkeys(address for text in texts for address in _IMAGE.findall(text)))
    if not addresses or not record.task.number:
        return Screenshots()
    why = f"Agents see the first {MOST_SCREENSHOTS}, if GitHub hosts them and each has at most 2 MB."
    try:
        images = forge.screenshots(record, addresses[:MOST_SCREENSHOTS])
    except LoopError as error:
        images, why = {}, f"{error.cause} {error.fix}"
    paths = {address: f"$TMPDIR/screenshot-{number}" for number, address in enumerate(images, 1)}
    for address, path in paths.items():
        checkout.write(path, images[address])
    missing = len(addresses) - len(images)
    return Screenshots(paths, [f"Left out: {missing} of {len(addresses)} images. {why}"] if missing else [])
