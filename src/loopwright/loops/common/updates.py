"""What a Dependabot or Renovate pull request updates, and how far."""

import re
from collections.abc import Container
from dataclasses import dataclass
from typing import Literal

from loopwright.loops.common.wording import as_data
from loopwright.models.facts import PullRequest
from loopwright.text.visible import visible, without_invisibles

BABYSIT_LABEL = "agent:babysit"

Risk = Literal["patch", "minor", "major", "unknown"]
RISKS: tuple[Risk, ...] = ("patch", "minor", "major", "unknown")
_VERSION = re.compile(r"[v^~=<> ]*(\d{1,9}(?:\.\d{1,9}){0,3})")
_DEPENDABOT = re.compile(
    r"(?m)^(?:Bumps \[?|Updates `)([^\s\]`]+)[\]`]?(?:\(\S+\))? from (\S+) to (\S+?)\.?$"
)
_RENOVATE = re.compile(r"(?m)^\| \[?([^\s\]|]++)[^`\n]{0,2000}`([^`\n]+)` (?:->|→) `([^`\n]+)`")
_DECLARED = re.compile(r"(?m)^- dependency-name: \"?([^\s\"]+)\"?\n((?:  .*\n?)*)")


@dataclass(frozen=True)
class DependencyUpdate:
    package: str
    risk: Risk
    versions: str = ""


def is_update(pull: PullRequest) -> bool:
    return pull.by_bot and any(name in pull.author.lower() for name in ("dependabot", "renovate"))


def how_to_have_it_fixed(pull: PullRequest, fixing_loops: Container[str]) -> str:
    """A sentence to append, for an update whose CI is red."""
    is_red = any(check.state == "failed" for check in pull.checks)
    if not is_update(pull) or not is_red or pull.from_fork:
        return ""
    if "pr-babysitter" not in fixing_loops:
        return f" With pr-babysitter at L2 in loop.yaml, the label `{BABYSIT_LABEL}` will have it fixed."
    is_labelled = BABYSIT_LABEL in map(str.lower, pull.labels)
    return "" if is_labelled else f" The label `{BABYSIT_LABEL}` will have it fixed."


def release_notes(pull: PullRequest) -> str:
    """For the maker. The packages' authors wrote the notes, so they ask for nothing."""
    text = as_data(f"{without_invisibles(pull.title)}\n\n{visible(pull.body)}")
    return (
        "This pull request updates dependencies. Keep the update, and adapt the code to it. "
        f"These are its title and release notes:\n\n{text}"
    )


def risk_between(old: str, new: str) -> Risk:
    """The size of an update. Before 1.0 the first number that is not zero is the major one."""
    found = [_VERSION.fullmatch(version) for version in (old, new)]
    if not (found[0] and found[1]):
        return "unknown"
    before, after = ([*map(int, match[1].split(".")), 0, 0, 0][:4] for match in found if match)
    if after <= before:
        return "unknown"
    changed = next(at for at in range(4) if before[at] != after[at])
    return "major" if not any(before[:changed]) else "minor" if changed == 1 else "patch"


def updates_in(pull: PullRequest) -> list[DependencyUpdate]:
    """The updates in a pull request, from Dependabot's commit or Renovate's first table."""
    if "dependabot" not in pull.author.lower():
        table = pull.body.replace("\r\n", "\n").partition("\n---")[0]
        rows = (line for line in table.split("\n") if line.startswith("|"))
        return [_row(row) for row in list(rows)[2:]]
    # One commit can move several copies of a package. The riskiest move counts.
    stated: dict[str, DependencyUpdate] = {}
    for name, old, new in _DEPENDABOT.findall(pull.message):
        move = _update(name, old, new)
        stated[name] = max(stated.get(name, move), move, key=lambda each: RISKS.index(each.risk))
    for name, fields in _DECLARED.findall(pull.message):
        declared = next((risk for risk in RISKS if f"version-update:semver-{risk}" in fields), None)
        if name not in stated:
            stated[name] = DependencyUpdate(name, "unknown")
        elif declared and RISKS.index(declared) > RISKS.index(stated[name].risk):
            stated[name] = DependencyUpdate(name, declared, stated[name].versions)
    return list(stated.values())


def _row(row: str) -> DependencyUpdate:
    found = _RENOVATE.match(row)
    return (
        _update(*found.groups()) if found else DependencyUpdate(row.split("|")[1].strip() or "all", "unknown")
    )


def _update(package: str, old: str, new: str) -> DependencyUpdate:
    return DependencyUpdate(package, risk_between(old, new), f"{old} to {new}")


def risk_of(updates: list[DependencyUpdate]) -> Risk:
    return max((update.risk for update in updates), key=RISKS.index, default="unknown")
