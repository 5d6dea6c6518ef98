"""A pull request's description: the loop's part between two marks, and what people write around it."""

import re

from loopwright.text.console import cut

_START = "<!-- loopwright:start. Each round rewrites this part. Write above or below it. -->"
_END = "<!-- loopwright:end -->"
_MOST_CHARACTERS = 65_000
"""The longest description. GitHub refuses a body of 65,536 characters."""


def description(ours: str, earlier: str = "", keep_checked: bool = False) -> str:
    """`earlier`, with our part replaced. If a mark is missing, all of `earlier` is kept as a person's."""
    earlier = earlier.replace("\r\n", "\n")
    for check in re.findall(r"(?m)^[-*] \[[xX]\] (.*)", earlier):
        unchecked, checked = f"\n- [ ] {check.strip()}\n", f"\n- [x] {check.strip()}\n"
        if keep_checked:
            ours = ours.replace(unchecked, checked)
        elif unchecked in ours:
            # The merge reads the whole description, and a checked box was for the earlier commit.
            earlier = earlier.replace(f"[x] {check}", f"[ ] {check}").replace(f"[X] {check}", f"[ ] {check}")
    above, below = additions(earlier)
    room = _MOST_CHARACTERS - len(above) - len(below)
    parts = (above.strip("\n"), _START, cut(ours.strip(), room), _END, below.strip("\n"))
    return "\n\n".join(filter(None, parts))


def additions(body: str) -> tuple[str, str]:
    """What people have written above and below our part."""
    head, end, below = body.partition(_END)
    above, start, _ = head.rpartition(_START)
    return (above, below) if start and end else (without_marks(body), "")


def without_marks(body: str) -> str:
    return body.replace(_START, "").replace(_END, "")
