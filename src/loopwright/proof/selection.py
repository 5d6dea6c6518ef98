"""Where a reported test lives, and what its runner calls it."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from loopwright.ecosystems import ecosystem_of
from loopwright.ecosystems.reported_test import ReportedTest
from loopwright.models.verify import Verify


class FileIndex:
    """The files of a tree, as a step's runner would name them."""

    def __init__(self, paths: Iterable[str], step: Verify) -> None:
        self._cwd, self._only = posixpath.normpath(step.cwd), step.only or ""
        self._paths: dict[str, str] = {}
        for path in paths:
            for name in (path, path.removeprefix(f"{self._cwd}/")):
                self._paths[name] = self._paths[ecosystem_of(name).module_name(name)] = path

    def _find(self, case: ReportedTest) -> tuple[str, list[str]]:
        """The file, and the classes between it and the test."""
        parts = re.split(r"[.$]", case.name if case.is_file else case.group)
        # A group such as `test` is no file, even if a file without a suffix has that name.
        for length in range(len(parts), 0, -1):
            if "." in (path := self._paths.get(".".join(parts[:length]), "")):
                return path, parts[length:]
        return self._paths.get(posixpath.normpath(case.file), ""), []

    def file(self, case: ReportedTest) -> str:
        """The file that holds a test. Empty if the report does not tell."""
        return self._find(case)[0]

    def selector(self, case: ReportedTest) -> str:
        path, classes = self._find(case)
        names = [] if case.is_file else [*classes, case.name]
        return self.selector_in(path, names) or case.selector or case.name

    def selector_in(self, path: str, names: Sequence[str]) -> str | None:
        """What selects a test in the file. None if its runner selects tests by name alone."""
        return ecosystem_of(path).selector(path.removeprefix(f"{self._cwd}/"), names, self._only)
