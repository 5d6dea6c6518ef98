"""Suggest `setup`, `verify` and `env` from a repository's files.

Every suggestion is made for the sandbox: tools go into $HOME, and `verify` needs no network.
"""

from loopwright.scaffold.suggest import compiled, node, python
from loopwright.scaffold.suggest.project import Project, Suggestion

_ECOSYSTEMS = (python.suggest, node.suggest, compiled.rust, compiled.go, compiled.java)


def suggest(project: Project) -> list[Suggestion]:
    """A Makefile usually wraps one of the others, so it counts only when it stands alone."""
    found = [suggestion for ecosystem in _ECOSYSTEMS if (suggestion := ecosystem(project))]
    return found or [suggestion for suggestion in [compiled.make(project)] if suggestion]
