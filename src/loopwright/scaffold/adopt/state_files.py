"""A loop's own page, such as dependency-sweeper-state.md, which can hold a level and a denylist."""

import re
from collections.abc import Iterator
from typing import Any

from loopwright.loops.loop_md import built_in
from loopwright.loops.loop_md.markdown import plain_lines

_ENDING = "-state.md"
_DENYLIST = re.compile(r"(?i)(deny|block|black) ?list")
_LABEL = re.compile(r"#+ (?P<heading>.*)|(?P<label>[A-Za-z][^:]*):(?: (?P<rest>.*))?")
_PACKAGE = re.compile(r"@?\w[\w.*/:-]*")
_REASON = re.compile(r" (?:\(|[-#\u2013\u2014] ).*")
_REPORT_ONLY = re.compile(r"(?i)(?:[-*+] )?(?:status|mode|level): .*(?:report.only|\bL1\b).*")
_STOPPED = re.compile(r"(?i)(?:[-*+] )?(?:status|mode|level): (?:paused|disabled|stopped|L0)\b.*")


def loop_of(file_name: str) -> str | None:
    return built_in(file_name.removesuffix(_ENDING)) if file_name.endswith(_ENDING) else None


def apply_state_file(file_name: str, text: str, loop: dict[str, Any], notes: list[str]) -> None:
    name, lines = loop_of(file_name), list(plain_lines(text))

    def hold(level: str, number: int, why: str) -> None:
        if loop["level"] > level:
            loop["level"] = level
            notes.append(f"{file_name}:{number}: {name} is at {level}, because {why}.")

    for number, line in enumerate(lines, 1):
        if _STOPPED.fullmatch(line) or _REPORT_ONLY.fullmatch(line):
            hold("L0" if _STOPPED.fullmatch(line) else "L1", number, f"this line says `{line[:80]}`")
    left = {}
    for number, entry in _denied(lines):
        if name == "dependency-sweeper" and _PACKAGE.fullmatch(entry):
            loop.setdefault("denylist", []).append(entry)
        else:
            left[entry[:80]] = number
    if left:
        number, entries = min(left.values()), ", ".join(f"`{entry}`" for entry in left)
        notes.append(
            f"{file_name}:{number}: nothing enforces the denylist's {entries}. "
            "Put paths in gate.yaml's `denylist`, as in `infra/**`, and other rules in loop-constraints.md."
        )
        hold("L1", number, "its denylist is not enforced")
    notes.append(f"{file_name}: its items and notes are not read. Move those that matter to STATE.md.")


def _denied(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The entries under each heading or label that speaks of a denylist, with their lines."""
    is_inside = False
    for number, line in enumerate(lines, 1):
        label = _LABEL.fullmatch(line)
        # Inside a list, `react: breaks the build` is an entry.
        if label and is_inside and label["rest"] and not _DENYLIST.search(label["label"]):
            label = None
        if label:
            is_inside = bool(_DENYLIST.search(label["heading"] or label["label"] or ""))
        text = (label["rest"] or "") if label else re.sub(r"^(?:[-*+]|\d+\.)(?: |$)|<!--.*", "", line)
        entries = (each.strip() for each in _REASON.sub("", text).split(",")) if is_inside else ()
        yield from ((number, each) for each in entries if re.match(r"(?i)(?!none$|\(none).*\w", each))
