"""The loop's own pull requests, before and after they are published."""

from typing import Literal

from pydantic import AwareDatetime

from loopwright.models.base import Sha, StrictModel
from loopwright.models.checks import OwnCheck
from loopwright.models.evidence import Verdict
from loopwright.models.reasons import MergeCode

PullState = Literal["open", "merged", "closed"]


class ReviewSummary(StrictModel):
    """What is known about one commit, for its reviewer and for the merge."""

    verdict: Verdict
    approved: bool = False
    """Whether a checker approved it."""
    confirmed: list[str] = []
    """The criteria that were shown to hold."""
    unjudged: list[str] = []
    """The criteria that nothing could decide."""
    look_at: list[str] = []
    withdrawn: list[OwnCheck] = []
    """The checker's own checks that fail on it, and that it withdrew."""
    draft_reason: str = ""
    """Why it is published as a draft, if it is."""
    human_checks: list[str] = []
    cautions: list[str] = []
    """Why only a person may merge it."""
    caution_codes: list[MergeCode] = []
    """`cautions` as codes."""
    files: list[str] = []
    left_out: list[str] = []
    """What the agents did not read of the issue and its comments."""
    settled: list[str] = []
    """The digests of the comments that hold no merge: requests that were met, and what preceded it all."""


class ThreadReply(StrictModel):
    thread: str
    markdown: str
    resolves: bool


class Publication(StrictModel):
    """An accepted commit that is waiting to be pushed. Its patch is in `patches/`."""

    base: Sha
    onto: Sha | None = None
    """The work branch's tip when the attempt started."""
    parents: list[Sha]
    commit: Sha
    at: AwareDatetime
    message: str
    title: str
    body: str
    account: ReviewSummary
    is_refresh: bool = False
    """It only brings the branch up to date."""
    replies: list[ThreadReply] = []

    @property
    def draft(self) -> bool:
        return bool(self.account.draft_reason)

    def as_pull(self, url: str, number: int | None = None) -> "Pull":
        return Pull(
            commit=self.commit, base=self.base, number=number, url=url, title=self.title, account=self.account
        )


class Pull(StrictModel):
    commit: Sha
    """The last commit that the loop pushed."""
    base: Sha
    """What that commit was proven against."""
    number: int | None = None
    url: str
    title: str = ""
    """As the loop last set it."""
    account: ReviewSummary
    failing: list[str] = []
    """The names of the CI checks that fail on it."""
    is_reminded: bool = False
    """Its reviewers have had their one reminder."""
    approval: str = ""
    """The task's approval when this was pushed."""
    round: int = 1
    """The task's round when this was pushed."""
    state: PullState = "open"
    refreshes: int = 0
    """How often it was brought up to date in this round."""
    missing: list[str] = []
    """Why a loop at L3 has not merged it."""
    missing_codes: list[MergeCode] = []
    """`missing` as codes."""
    merge_tried: AwareDatetime | None = None
    """When GitHub last refused to merge it."""
    merge_due: bool = False
    merge_runs: list[str] = []
    """The runs that may have merged this commit. If there is one, a merge counts as the loop's."""


class RecentMerge(StrictModel):
    """A recent merge, remembered so that a revert of it is noticed."""

    task: str
    loop: str
    title: str
    commit: Sha
    number: int | None = None
    url: str
    at: AwareDatetime
    auto: bool
