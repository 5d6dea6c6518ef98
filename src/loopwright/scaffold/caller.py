"""The workflow that calls Loopwright's own."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from importlib.resources import files
from urllib.parse import urlsplit

from loopwright.errors import LoopError
from loopwright.models.paths import WAKE_CALLER
from loopwright.policy.schedule.wakes import as_pattern

PLACEHOLDER = "OWNER/REPO"
_USES = re.compile(r"([A-Za-z0-9][\w-]*/\w[\w.-]*)@(\w[\w./+-]*)", re.ASCII)
_ARCHIVE = re.compile(r"archive/(?:refs/(?:heads|tags)/)?(.+?)\.(?:zip|tar\.gz)")
# GitHub delays, and may drop, scheduled runs at the round minutes that everyone picks.
_QUIET_MINUTES = [minute for minute in range(60) if minute % 5]


@dataclass(frozen=True)
class Home:
    """Where on GitHub Loopwright's workflows are."""

    repository: str
    ref: str

    @classmethod
    def parse(cls, typed: str) -> "Home":
        if not (match := _USES.fullmatch(typed.strip())):
            raise LoopError(
                f"`--uses {typed}` does not name a repository and a revision.",
                "Write it as OWNER/REPO@REF, where REF is a commit, a tag or a branch of Loopwright.",
            )
        return cls(match[1], match[2])

    def __str__(self) -> str:
        return f"{self.repository}@{self.ref}"


def installed_home() -> Home | None:
    """Where Loopwright was installed from, by direct_url.json. An index leaves no such record."""
    installed = next(iter(metadata.distributions(name="loopwright")), None)
    origin = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    url = urlsplit(origin.get("url", ""))
    owner, name, rest = [*url.path.strip("/").split("/", 2), "", ""][:3]
    archive = _ARCHIVE.fullmatch(rest)
    ref = archive[1] if archive else origin.get("vcs_info", {}).get("commit_id", "")
    uses = f"{owner}/{name.removesuffix('.git')}@{ref}"
    return Home.parse(uses) if url.hostname == "github.com" and _USES.fullmatch(uses) else None


def caller_name(level: str) -> str:
    return "loopwright-triage.yml" if level == "L1" else "loopwright-loop.yml"


def _packaged(name: str) -> str:
    return files(__package__).joinpath("callers", name).read_text(encoding="utf-8")


def wake_text(ci_workflows: Sequence[str], branches: Sequence[str]) -> str:
    """The caller that starts the loop when CI ends. `branches` are patterns already."""
    lists = {
        "workflows": [as_pattern(each) for each in ci_workflows] or ["CI"],
        "branches": [*branches, "agent/**"],
    }

    def filled(found: re.Match[str]) -> str:
        # One item a line, since Prettier would wrap a long list, and many projects' CI checks with it.
        items = (f"\n      - {json.dumps(each, ensure_ascii=False)}" for each in lists[found[1]])
        return f"{found[1]}:{''.join(items)}"

    return re.sub(r"(workflows|branches): \[.*\]", filled, _packaged(WAKE_CALLER))


def caller_text(level: str, home: Home | None, repository_name: str) -> str:
    digest = hashlib.sha256(repository_name.lower().encode(errors="replace")).digest()
    minute = _QUIET_MINUTES[int.from_bytes(digest) % len(_QUIET_MINUTES)]
    text = re.sub(r'(?<=cron: ")[0-9]+', str(minute), _packaged(caller_name(level)))
    if not home:
        return text
    # The quotes keep a tag such as 1.10 from being read as a number.
    text = text.replace("loopwright-ref: REF", f'loopwright-ref: "{home.ref}"')
    return re.sub(
        rf"{PLACEHOLDER}|@REF\b", lambda m: home.repository if m[0] == PLACEHOLDER else f"@{home.ref}", text
    )
