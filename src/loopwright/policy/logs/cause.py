"""Name a failure from the lines that explain it."""

import hashlib
import re

from loopwright.policy.logs.ranking import ALARM
from loopwright.policy.logs.reading import Line

_VARIES = re.compile(r"\S*/(?:tmp|temp)\S*|\b[0-9a-f]{7,}\b|\d+")
_OUTAGE = re.compile(
    r"(?i)no space left on device|could not resolve host|rate limit exceeded|received a shutdown signal"
)


def best_lines(likeliest: list[Line]) -> list[str]:
    alarming = [line for line in likeliest[:100] if ALARM.search(line.text) or _OUTAGE.search(line.text)]
    return [line.text for line in sorted((alarming or likeliest)[:5])]


def digest(best: list[str]) -> str:
    steady = sorted({" ".join(_VARIES.sub("", line).split()) for line in best})
    return hashlib.sha256("\n".join(steady).encode()).hexdigest()[:12]


def is_infrastructure(best: list[str]) -> bool:
    return any(map(_OUTAGE.search, best)) and not any("assert" in line.lower() for line in best)
