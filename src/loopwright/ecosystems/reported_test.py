"""One test's result, as any runner reports it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

ReportedResult = Literal["passed", "failed", "skipped"]
_VARIES = re.compile(
    r"(?i)(?<=@)[\da-f]{4,}\b|\b(?:0x[\da-f]{6,}|[\da-f]{8}-[\da-f-]{27}|\d{10,}|\d\d:\d\d:[\d.]+)\b"
)


@dataclass(frozen=True)
class ReportedTest:
    group: str
    """The module, class or suites that hold it."""
    name: str
    result: ReportedResult
    file: str = ""
    is_file: bool = False
    """It stands for a whole file, in which the runner found no test."""
    message: str = ""
    """What its failure said."""
    selector: str = ""
    """What selects it by name, where that is not its whole name."""
    is_flaky: bool = False
    """The runner tried it again after a failure, and it passed."""

    @property
    def family(self) -> str:
        """The name without what can change by itself: a row's position, an address, a hash or a time."""
        name = _VARIES.sub("#", re.sub(r"(?s)(?<=\w)\[.*\]$|#\d+$", "", self.name))
        return "::".join(filter(None, (self.group, name)))


def any_of_texts(texts: Iterable[str]) -> str:
    """A regular expression for these texts, which every runner reads alike."""
    return "|".join(re.sub(r"[\\^$.*+?()\[\]{}|]", r"\\\g<0>", text) for text in texts)


def any_named(tests: Iterable[ReportedTest]) -> str:
    return any_of_texts(dict.fromkeys(test.selector or test.name.strip() for test in tests))
