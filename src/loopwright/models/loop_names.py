"""The loops that ship with Loopwright. Each is the module of its name in `loopwright.loops`."""

from typing import Literal

LoopName = Literal[
    "changelog-drafter",
    "ci-sweeper",
    "daily-triage",
    "dependency-sweeper",
    "issue-queue",
    "issue-triage",
    "optimize",
    "post-merge-cleanup",
    "pr-babysitter",
]
