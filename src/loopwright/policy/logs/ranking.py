"""Order a log's lines by how likely each is to explain the failure."""

import re

from loopwright.policy.logs.reading import Line

ALARM = re.compile(r"(?i)error\b|\bfail(?:ed|ure)?\b|exception\b|\bfatal\b|\bpanic|\bassert|\bnot ok\b|^E ")


def ranked(lines: list[Line]) -> list[Line]:
    scores = [0.0] * len(lines)
    for at, line in enumerate(lines):
        if ALARM.search(line.text):
            for near in range(max(at - 10, 0), min(at + 20, len(lines))):
                scores[near] = max(scores[near], 0.9 ** abs(near - at))
    order = sorted(range(len(lines)), key=lambda at: -(scores[at] + 0.2) / (len(lines) - at + 100) ** 0.5)
    return [lines[at] for at in order]
