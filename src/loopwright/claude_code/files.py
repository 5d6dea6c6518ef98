"""The files that hooks share, and whether a file has changed."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from loopwright.claude_code.transcripts import folder_of

Signatures = dict[str, list[int]]
"""By path. A folder's signature changes when a file in it is added, removed or replaced."""


def write_whole(path: Path, content: bytes) -> None:
    """Write a file atomically, since hooks run side by side."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    partial.write_bytes(content)
    if path.exists():
        partial.chmod(path.stat().st_mode)
    partial.replace(path)


def recall(transcript: str, name: str) -> Any:
    """A value that `remember` stored, or None. A crash of the machine can leave the file empty."""
    try:
        return json.loads(_memo(transcript, name).read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def remember(transcript: str, name: str, value: object) -> None:
    write_whole(_memo(transcript, name), json.dumps(value).encode())


def _memo(transcript: str, name: str) -> Path:
    return folder_of(transcript) / f"loopwright-{name}.json"


def signatures_of(paths: Iterable[Path | str]) -> Signatures:
    """The files' signatures. Take them before reading the files, so that a change in between shows."""
    return {str(path): _signature(Path(path)) for path in paths}


def _signature(path: Path) -> list[int]:
    try:
        about = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns]
