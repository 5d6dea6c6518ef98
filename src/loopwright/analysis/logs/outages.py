"""Recognise an infrastructure failure. In doubt it is not one, since a wrong yes would hide a real bug."""

import re

from loopwright.analysis.logs.cause import Clue

_LAST_LINES = 30

_RUNNER_LOST = re.compile(
    r"##\[error\].*(?:runner has received a shutdown signal|lost communication with the server"
    r"|not acquired by Runner|No space left on device|Failed to (?:download|resolve) action)"
)
_OUTAGE = re.compile(
    r"no space left on device|enospc|disk quota exceeded|not enough space on the disk"
    r"|could(?: not|n't) resolve host|temporary failure (?:in name resolution|resolving)|eai_again"
    r"|network is unreachable|no route to host|econnreset|etimedout|socket hang up|connection reset"
    r"|(?:connection|connect|read|handshake|i/o) time(?:d )?out|(?:failed|unable) to connect to \S+\.\w"
    r"|could not (?:connect|create connection) to \S+\.\w|remote end hung up|hash sum mismatch"
    r"|rate limit (?:exceeded|reached)|(?:pull|secondary) rate limit|too ?many ?requests"
    r"|bad gateway|service (?:temporarily )?unavailable|gateway time-?out"
    r"|(?:http|status|status code|returned error|response)\W{1,3}(?:429|50[234])\b|\be(?:429|50[234])\b"
)
_OWN_MACHINE = re.compile(r"localhost|127\.0\.0\.1|0\.0\.0\.0|::1\b")
_WILL_RETRY = re.compile(r"(?:retrying|will retry|trying again|\bwarn)(?!.*total=0)")


def is_infrastructure(step: list[Clue], tests: list[Clue]) -> bool:
    """Whether the runner was lost, or no test failed and the log ends in an outage."""
    if any(_RUNNER_LOST.match(clue.text) for clue in step):
        return True
    if tests:
        return False
    lines = [clue for clue in step if "frame" not in clue.marks and "script" not in clue.marks]
    for clue in reversed(lines[-_LAST_LINES:]):
        if clue.marks & {"step", "passing", "tally"} or "assert" in clue.text.lower():
            return False
        if _tells_of_outage(clue):
            return True
        if clue.marks & {"place", "progress"}:
            return False
    return False


def _tells_of_outage(clue: Clue) -> bool:
    text = clue.text.lower()
    is_quoted = clue.marks & {"detail", "place"} and not text.startswith(("> ", "e: "))
    return bool(_OUTAGE.search(text)) and not (
        is_quoted or _OWN_MACHINE.search(text) or _WILL_RETRY.search(text)
    )
