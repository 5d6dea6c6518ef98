"""The settings of one loop."""

from typing import Annotated, Literal

from pydantic import Field

from loopwright.documents.base import Document, Several, Text, Usd
from loopwright.documents.values import Duration

Level = Literal["L0", "L1", "L2", "L3"]


class LoopBudget(Document):
    """Caps for one loop. The repository's own still hold."""

    task_usd: Annotated[float, Field(gt=0)] | None = None
    """The most that one of its attempts may cost."""
    day_usd: Usd | None = None
    """The most that it may spend in a UTC day."""
    month_usd: Usd | None = None
    """The most that it may spend in a UTC month."""
    day_runs: Annotated[int, Field(ge=0)] | None = None
    """The most attempts that it may start in a UTC day."""


class Loop(Document):
    every: Duration | None = None
    """The cadence. Each loop has its own default."""
    level: Level = "L1"
    """L0 shows what it would do, L1 reports, L2 opens pull requests, L3 also merges."""
    budget: LoopBudget = LoopBudget()
    """Lower caps for this loop alone."""
    model: bool = False
    """Also ask the reporter: for `daily-triage`'s digest, and to confirm `issue-triage`'s proposals."""
    branches: Several[Text] = []
    """For `ci-sweeper`: branches to watch and mend besides the default one. `*` matches within a name."""
    labels: Several[Text] = []
    """For `issue-triage` at L2: the labels that it may apply."""
