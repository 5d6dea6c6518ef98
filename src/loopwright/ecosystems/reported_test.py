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
    """It stands for a whole file, in which the runner found no test."""
    message: str = ""
    """What its failure said."""

    @property
    def family(self) -> str:
        """The name that a parametrised test's cases share. Their own names can shift when one is added."""
        return "::".join(filter(None, (self.group, re.sub(r"(?s)(?<=\w)\[.*\]$", "", self.name))))
