"""Loopwright's own workflow runs: whether one lives, what it saved, and starting the next."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from loopwright.errors import LoopError
from loopwright.forge.github.api import Api, ApiError
from loopwright.models.results import MAX_PATCH_BYTES
from loopwright.models.state import Run

_MAX_ARCHIVE_BYTES = 100_000_000
_WANTED = ("result.json", "change.patch", "transcript.jsonl")


def is_running(api: Api, run: Run) -> bool:
    try:
        attempt = api.rest("GET", f"actions/runs/{run.id}/attempts/{run.attempt}", "actions: read")
    except ApiError as refusal:
        return refusal.status != 404
    return bool(attempt["status"] != "completed")


def rerun_once(api: Api, run_id: int) -> None:
    """Rerun a run's failed jobs, unless it has a second attempt already."""
    try:
        api.rest("GET", f"actions/runs/{run_id}/attempts/2", "actions: read")
    except ApiError as refusal:
        if refusal.status != 404:
            raise
        api.rest("POST", f"actions/runs/{run_id}/rerun-failed-jobs", "actions: write", {})


def save_artifacts(api: Api, run: Run, task_id: str, folder: Path) -> None:
    """Download what a run saved of a task. An outage is raised, so that a later tick tries again."""
    try:
        for stage in ("make", "check"):
            name = f"loopwright-{stage}-{task_id}"
            listed = api.rest("GET", f"actions/runs/{run.id}/artifacts", "actions: read", name=name)[
                "artifacts"
            ]
            for artifact in listed[:1]:
                if artifact["size_in_bytes"] <= _MAX_ARCHIVE_BYTES:
                    chunks = api.download(f"actions/artifacts/{artifact['id']}/zip", "actions: read")
                    _unpack(b"".join(chunks), folder / stage / task_id)
    except ApiError as refusal:
        if refusal.status not in (403, 404, 410):
            raise


def _unpack(content: bytes, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (
        suppress(zipfile.BadZipFile, zlib.error, RuntimeError, EOFError),
        zipfile.ZipFile(io.BytesIO(content)) as archive,
    ):
        members = {PurePosixPath(member.filename).name: member for member in archive.infolist()}
        for name in members.keys() & _WANTED:
            (folder / name).write_bytes(archive.open(members[name]).read(MAX_PATCH_BYTES + 1))


def workflow_path(workflow_ref: str) -> str:
    """The API path of the calling workflow. GITHUB_WORKFLOW_REF names it even in a reusable one."""
    return f"actions/workflows/{quote(workflow_ref.partition('@')[0].rpartition('/')[2])}"


def started_on(api: Api, workflow_ref: str, day: str) -> int:
    """How many of a workflow's runs got a runner on a day. One that is not installed has none."""

    def count(**wanted: str) -> int:
        path = f"{workflow_path(workflow_ref)}/runs"
        return int(
            api.rest("GET", path, "actions: read", None, created=day, per_page=1, **wanted)["total_count"]
        )

    try:
        return every - count(status="skipped") if (every := count()) else 0
    except ApiError as refusal:
        if refusal.status != 404:
            raise
        return 0


def dispatch(api: Api, workflow_ref: str, branch: str, inputs: Mapping[str, str]) -> None:
    path = workflow_path(workflow_ref)
    body = {"ref": branch, "inputs": dict(inputs)}
    try:
        api.rest("POST", f"{path}/dispatches", "actions: write", body)
    except ApiError as refusal:
        if refusal.status != 422:
            raise
        fix = (
            f"Declare `workflow_dispatch` in {PurePosixPath(path).name}, with the inputs {', '.join(inputs)}."
        )
        raise LoopError(refusal.cause, fix) from None
