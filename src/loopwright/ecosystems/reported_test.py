"""One test's result, as any runner reports it."""

import re
from dataclasses import dataclass
from typing import Literal

ReportedResult = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class ReportedTest:
    group: str
    """The module, class or suites that hold it."""
    name: str
    result: ReportedResult
    file: str = ""
    is_file: bool = False
    """It stands for a whole file, from which the runner heard of no test."""
    message: str = ""
    """What its failure said."""

    @property
    def family(self) -> str:
        """What rows of one table share. Their own names can hold a position, which an insertion changes."""
        return "::".join(filter(None, (self.group, re.sub(r"(?s)(?<=\w)\[.*\]$", "", self.name))))
