"""The loops that ship with Loopwright. Each is the module of its name in `loopwright.loops`."""

from typing import Literal

LoopName = Literal["daily-triage", "issue-queue"]
