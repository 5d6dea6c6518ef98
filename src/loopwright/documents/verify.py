"""How loop.yaml says that a change is verified."""

from loopwright.documents.base import Document, Several, Text
from loopwright.documents.patterns import Pattern
from loopwright.documents.values import Duration, Inside


class Verify(Document):
    run: Text
    """The command. `{junit}` stands for a file to write JUnit XML to."""
    paths: Several[Pattern] = []
    """Run only for patches that touch these paths."""
    cwd: Inside = "."
    """The folder to run in."""
    timeout: Duration = "30m"
    """How long it may take."""
    reports: Inside | None = None
    """A glob, relative to `cwd`, of the JUnit XML files that the command writes."""


class Proof(Document):
    tests: Several[Pattern] = []
    """More files that count as tests or their configuration."""
