"""The default branch's commits that look like a fix with its tests. Git alone tells, and nothing is run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from loopwright.ecosystems import is_manifest
from loopwright.models.config import Config
from loopwright.models.gate import Change
from loopwright.policy.globs import exactly
from loopwright.proof.file_kinds import is_prose, is_test_setting, matcher_for_tests
from loopwright.text.console import cut, printable
from loopwright.workspace.changes import changes_between
from loopwright.workspace.git import EMAIL, Git

MAX_SOURCE_LINES = 500
_MAX_DESCRIPTION_CHARACTERS = 8000
_MAX_TITLE_CHARACTERS = 200
_is_upkeep = exactly((".*", ".*/**"))


@dataclass(frozen=True)
class Fix:
    commit: str
    parent: str
    title: str
    body: str


@dataclass(frozen=True)
class Skipped:
    commit: str
    reason: str
    """One of a few phrases, so that it can be counted."""
    detail: str = ""


def latest_commits(git: Git, head: str, count: int) -> list[str]:
    """The latest first-parent commits. Others may hold anything, and `setup` gets secrets."""
    return git.word("rev-list", "--first-parent", f"--max-count={count}", head).split()


def as_fix(git: Git, config: Config, commit: str) -> Fix | Skipped:
    parents = git.word("rev-parse", f"{commit}^@").split()
    if not parents:
        return Skipped(commit, "has no parent in this clone")
    if reason := unfit(changes_between(git, parents[0], commit), matcher_for_tests(config)):
        return Skipped(commit, reason)
    brought = git.fields(
        "log", "-z", "--reverse", "--no-merges", "--format=%ae%n%B", f"{parents[0]}..{commit}"
    )
    authors, messages = (
        {entry.partition("\n")[0] for entry in brought},
        [_after_line(entry) for entry in brought],
    )
    if authors == {EMAIL}:
        return Skipped(commit, "is the loop's own work")
    if parents[1:]:
        own = git.word("log", "-1", "--format=%B", commit)
        # A merge's stock subject only names a branch.
        messages.insert(0, _after_line(own) if own.startswith("Merge ") else own)
    text = "\n\n".join(dict.fromkeys(filter(None, (printable(message).strip() for message in messages))))
    if not text:
        return Skipped(commit, "has no description")
    title = text.partition("\n")[0][:_MAX_TITLE_CHARACTERS]
    return Fix(commit, parents[0], title, cut(text.removeprefix(title).strip(), _MAX_DESCRIPTION_CHARACTERS))


def unfit(changes: Sequence[Change], is_test: Callable[[str], bool]) -> str | None:
    code = [each for each in changes if not (_is_upkeep(each.path) or is_manifest(each.path))]
    tests = [each for each in code if is_test(each.path) and not is_test_setting(each.path)]
    source = [each for each in code if not (is_test(each.path) or is_prose(each.path))]
    if not source or all(each.status == "D" for each in tests):
        return "does not change both source and tests"
    if sum(each.lines for each in source) > MAX_SOURCE_LINES:
        return f"changes over {MAX_SOURCE_LINES} lines of source"
    return None


def _after_line(text: str) -> str:
    return text.partition("\n")[2]
