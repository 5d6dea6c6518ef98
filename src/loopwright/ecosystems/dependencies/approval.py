"""Which changes to dependencies may be installed with the network, and which go to a person."""

import re
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property

from loopwright.ecosystems.dependencies import DependencyChange
from loopwright.ecosystems.dependencies.naming import named_in, spelling
from loopwright.models.reasons import AttemptCode, Reason
from loopwright.text.names import listed


@dataclass(frozen=True)
class PackageApproval:
    """The packages that a patch may add or update. Their install scripts run with the network."""

    text: str = ""
    """What people have asked for."""
    given: frozenset[str] = frozenset()
    """Those that the branch under work changes already."""
    is_unlimited: bool = False
    """A person who is trusted wrote the patch, or asks for its proof."""
    is_from_fork: bool = False
    """Nothing at all is installed."""

    def covers(self, name: str, is_existing: bool = False) -> bool:
        """A new package needs its whole name, since anyone can publish under the last part of one."""
        if self.is_unlimited or name in self.given:
            return True
        to_add, to_update = self._named
        plain = re.sub(r"^@types/|/v\d+$", "", name)
        whole, last = {spelling(name), spelling(plain)}, spelling(re.split("[:/]", plain)[-1])
        return bool(whole & to_add or (is_existing and {*whole, last} & (to_add | to_update)))

    @cached_property
    def _named(self) -> tuple[set[str], set[str]]:
        return named_in(self.text)

    def lacking(self, change: DependencyChange) -> list[str]:
        """The packages of a change that nobody has asked for. One that is asked for brings its own along."""
        names = change.packages or change.locked
        lacking = sorted(name for name in names if not self.covers(name, name in change.existing))
        return lacking if change.packages or len(lacking) == len(names) else []


ANY_PACKAGE = PackageApproval(is_unlimited=True)


def refusal_of(
    change: DependencyChange, approval: PackageApproval, known_sources: Container[str], needs_secrets: bool
) -> Reason[AttemptCode] | None:
    """Why the change is not installed, if it is not."""
    if change.is_empty:
        return None
    if approval.is_from_fork:
        return AttemptCode.FORK_DEPENDENCIES.reason()
    for path, why in change.unreadable.items():
        return AttemptCode.UNREADABLE_DEPENDENCIES.reason(path=listed([path]), why=listed([why]))
    for source, path in change.sources.items():
        if source not in known_sources:
            return AttemptCode.NEW_SOURCE.reason(path=listed([path]), source=listed([source]))
    if change.declared and needs_secrets:
        return AttemptCode.INSTALL_NEEDS_SECRETS.reason()
    if lacking := approval.lacking(change):
        return AttemptCode.UNNAMED_PACKAGE.reason(names=listed(lacking, 8), first=listed(lacking[:1]))
    return None
