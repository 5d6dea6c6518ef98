"""Where a reported test lives, and what its runner calls it."""

import posixpath
from collections.abc import Iterable

from loopwright.proof.reports import ReportedTest


class FileIndex:
    """The files of a tree, as a runner in `cwd` would name them."""

    def __init__(self, paths: Iterable[str], cwd: str) -> None:
        self._cwd = posixpath.normpath(cwd)
        self._paths: dict[str, str] = {}
        for path in paths:
            for name in (path, path.removeprefix(f"{self._cwd}/")):
                self._paths[name] = self._paths[name.removesuffix(".py").replace("/", ".")] = path

    def _find(self, case: ReportedTest) -> tuple[str, list[str]]:
        """The file, and the classes between it and the test."""
        parts = (case.name if case.is_file else case.group).split(".")
        # Cargo's targets and Node's one class are no files, whatever files have such names.
        for length in range(len(parts), 0, -1):
            if "." in (path := self._paths.get(".".join(parts[:length]), "")):
                return path, parts[length:]
        return self._paths.get(posixpath.normpath(case.file), ""), []

    def file(self, case: ReportedTest) -> str:
        """Empty if the report does not tell."""
        return self._find(case)[0]

    def selector(self, case: ReportedTest) -> str:
        path, classes = self._find(case)
        if not path.endswith(".py"):
            return case.name
        return self.node_id(path, *([] if case.is_file else [*classes, case.name.partition("[")[0]]))

    def node_id(self, path: str, *names: str) -> str:
        return "::".join([path.removeprefix(f"{self._cwd}/"), *names])
