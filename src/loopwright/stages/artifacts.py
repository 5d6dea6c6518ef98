"""The files that make and check leave for one task. Whoever reads them trusts none."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from loopwright.models.results import MAX_PATCH_BYTES, Checked, Made, StageResult
from loopwright.models.state import Claim
from loopwright.text.secrets import Secrets

S = TypeVar("S", bound=StageResult)

MAX_RESULT_BYTES = 2_000_000
_ABSURD_USD = 1_000_000
_STAGE: dict[type[StageResult], str] = {Made: "make", Checked: "check"}


def sha256(patch: bytes) -> str:
    return hashlib.sha256(patch).hexdigest()


def _redacted(value: object, secrets: Secrets) -> object:
    if isinstance(value, str):
        return secrets.redact(value.encode(errors="replace").decode())
    if isinstance(value, Mapping):
        return {key: _redacted(inner, secrets) for key, inner in value.items()}
    return [_redacted(inner, secrets) for inner in value] if isinstance(value, list | tuple) else value


class Artifacts:
    def __init__(self, root: Path, task_id: str) -> None:
        self._root = root
        self._task_id = task_id

    def save(self, result: StageResult, secrets: Secrets) -> None:
        content = json.dumps(_redacted(result.model_dump(mode="json"), secrets), indent=1)
        partial = self._new(type(result), "result.partial")
        partial.write_text(content)
        partial.replace(partial.with_suffix(".json"))

    def save_patch(self, patch: bytes) -> str:
        self._new(Made, "change.patch").write_bytes(patch)
        return sha256(patch)

    def record(self, kind: type[StageResult], event: Mapping[str, object], secrets: Secrets) -> None:
        with self._new(kind, "transcript.jsonl").open("a") as transcript:
            transcript.write(json.dumps(_redacted(event, secrets), default=str) + "\n")

    def result(self, kind: type[S], claim: Claim) -> S | None:
        """A stage's result. None unless it is complete, and belongs to this claim."""
        try:
            result = kind.model_validate_json(self._read(kind, "result.json", MAX_RESULT_BYTES))
        except ValueError:
            return None
        is_ours = (result.claim, result.base) == (claim.id, claim.base)
        return result if is_ours and result.usd < _ABSURD_USD else None

    def patch(self, made: Made) -> bytes | None:
        patch = self._read(Made, "change.patch", MAX_PATCH_BYTES)
        return patch if patch and sha256(patch) == made.patch_sha256 else None

    def _path(self, kind: type[StageResult], name: str) -> Path:
        return self._root / _STAGE[kind] / self._task_id / name

    def _new(self, kind: type[StageResult], name: str) -> Path:
        path = self._path(kind, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _read(self, kind: type[StageResult], name: str, limit: int) -> bytes:
        path = self._path(kind, name)
        return path.read_bytes() if path.is_file() and path.stat().st_size <= limit else b""
