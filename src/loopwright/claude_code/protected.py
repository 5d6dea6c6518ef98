"""The files that only a person may change, and what has become of them in this turn."""

import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from loopwright.claude_code.cache import Cache
from loopwright.claude_code.files import recall, remember
from loopwright.models.paths import TASKS_FOLDER, WORKTREES

EDITS = {"Edit": "file_path", "MultiEdit": "file_path", "Write": "file_path", "NotebookEdit": "notebook_path"}
TURN = "turn"
_CHANGE_BY_THEMSELVES = (
    f"{TASKS_FOLDER}/",
    f"{WORKTREES}/",
    ".claude/settings.local.json",
    ".claude/scheduled_tasks.",
)


def may_match(name: str, clues: list[str]) -> bool:
    return not name.isascii() or any(map(name.lower().__contains__, clues))


def among(cache: Cache, names: list[str]) -> list[str]:
    """The protected files among `names`. The gate's matcher is loaded only for a name that resembles one."""
    likely = [rule for rule, clues in cache.rules.items() if any(may_match(name, clues) for name in names)]
    if not likely:
        return []
    from loopwright.policy.globs import broadly

    return list(filter(broadly(likely), names))


def edited(cache: Cache, cwd: str, tool: str, arguments: dict[str, str]) -> list[str]:
    """The protected files that a tool call edits, by the path as spelled and as it resolves."""
    if tool not in EDITS:
        return []
    path, names = Path(cwd, arguments[EDITS[tool]]), []
    # The session itself may be in a worktree.
    checkout = cache.root.partition(f"/{WORKTREES}/")[0]
    for spelling in (Path(os.path.normpath(path)), path.resolve()):
        if spelling.is_relative_to(checkout):
            names.append(
                re.sub(rf"^({re.escape(WORKTREES)}/[^/]+/)+", "", str(spelling.relative_to(checkout)))
            )
    real = [path.resolve(), *(Path(cache.root, name) for name in names)]
    aliases = (alias for each in real for alias in _aliases(cache, each))
    return among(cache, list(dict.fromkeys([*names, *aliases])))


def _aliases(cache: Cache, path: Path) -> list[str]:
    """The names under which the repository's symlinks show a file."""
    reaching = ((link, target) for link, target in cache.links.items() if path.is_relative_to(target))
    return [str(Path(link, path.relative_to(target))) for link, target in reaching]


def begin_turn(cache: Cache, transcript: str) -> None:
    """Record the protected files' checksums. Only Stop clears them, so a turn cut short hides no change."""
    before = (recall(transcript, TURN) or {}).get("before")
    remember(transcript, TURN, {"before": _checksums(cache) if before is None else before})


def changed_in_turn(cache: Cache, transcript: str) -> list[str]:
    if (before := (recall(transcript, TURN) or {}).get("before")) is None:
        return []
    after = _checksums(cache)
    return among(cache, sorted(name for name in {*before, *after} if before.get(name) != after.get(name)))


def _checksums(cache: Cache) -> dict[str, int]:
    """A checksum of each file that git does not ignore and that a rule may protect."""
    import subprocess

    asked = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listed = os.fsdecode(subprocess.run(asked, cwd=cache.root, stdout=subprocess.PIPE, check=True).stdout)
    clues = [clue for some in cache.rules.values() for clue in some]
    # Git lists a link to a folder, and not the files behind it.
    folders = (Path(cache.root, link) for link in among(cache, list(cache.links)))
    behind = (
        str(path.relative_to(cache.root)) for folder in folders for path in _files_in(folder, cache.root)
    )
    names = (name for name in (*listed.split("\0")[:-1], *behind) if may_match(name, clues))
    paths = {name: Path(cache.root, name) for name in names if not name.startswith(_CHANGE_BY_THEMSELVES)}
    return {name: _checksum(path) for name, path in paths.items() if path.is_file()}


def _files_in(folder: Path, root: str) -> Iterator[Path]:
    for parent, children, names in os.walk(folder):
        children[:] = [each for each in children if Path(parent, each) != Path(root, WORKTREES)]
        yield from (Path(parent, name) for name in names)


def _checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total
