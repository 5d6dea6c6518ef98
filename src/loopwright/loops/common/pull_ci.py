"""Whether a pull request's red CI is worth paying for, and what the maker is then told."""

from collections.abc import Sequence

from loopwright.loops.common.causes import Causes
from loopwright.loops.common.ci_memory import CiMemory
from loopwright.loops.common.failures import Failure, failures
from loopwright.loops.common.flakes import Flakes
from loopwright.loops.common.reruns import CiSettings, Reruns
from loopwright.loops.common.waiting import failures_of
from loopwright.loops.common.wording import as_data
from loopwright.loops.spec import LoopContext
from loopwright.models.facts import PullRequest
from loopwright.models.tasks import Remark

CI_REMARK = "ci-"
"""Starts the id of a remark about CI."""


class PullCi:
    def __init__(self, context: LoopContext[CiSettings, CiMemory]) -> None:
        self._context = context
        self.causes, self.flakes, self.reruns = Causes(context), Flakes(context), Reruns(context)

    def fix_for(self, pull: PullRequest) -> Remark | None:
        """The request to fix it. There is none while a rerun may yet pass, and that rerun is asked for."""
        found = failures_of(pull, self.causes, self.flakes, quoted=True)
        own = self._not_inherited(pull, [each for each in found if each.kind == "real"])
        for failure in found:
            if failure.kind != "real" or failure in own:
                self.reruns.consider(failure)
        if not own or any(map(self.reruns.may_yet_pass, own)):
            return None
        account = "\n\n".join(each.account for each in own)
        text = f"CI fails on it. Fix the cause, and weaken no test.\n\n{as_data(account, 7000)}"
        return Remark(id=CI_REMARK + pull.head, on="pull", author=self._context.name, text=text, by_loop=True)

    def _not_inherited(self, pull: PullRequest, real: Sequence[Failure]) -> list[Failure]:
        """The failures that the base does not have. Those of the base are fixed there, once."""
        tip = self._context.mirror.tip(pull.base_branch) if real else None
        on_base = failures(self._context.facts.history(tip), self.causes, ()) if tip else []
        inherited = {each.identity for each in on_base}
        unread = {each.workflow for each in on_base if not each.cause and self.causes.is_incomplete}
        return [each for each in real if each.identity not in inherited and each.workflow not in unread]
