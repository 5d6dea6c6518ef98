"""Make a warning about a node."""

from tree_sitter import Node

from loopwright.ecosystems.syntax import Source, line_of
from loopwright.models.evidence import PatchWarning, WarningKind


def warning(kind: WarningKind, source: Source, node: Node, sentence: str) -> PatchWarning:
    return PatchWarning(kind=kind, path=source.path, line=line_of(node), sentence=sentence)
