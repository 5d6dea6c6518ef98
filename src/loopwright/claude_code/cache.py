"""What the last full check found. It is valid until the day, or a file that it depends on, changes."""

from typing import NamedTuple

from loopwright.claude_code.files import Signatures, recall, remember, signatures_of
from loopwright.claude_code.transcripts import calls_in, lines_of, may_be_a_summary, today, transcripts_of

_NAME = "cache"
_MOST_BYTES_TO_REREAD = 100_000


class CacheKey(NamedTuple):
    """What a cached result depends on."""

    day: str
    signatures: Signatures

    @classmethod
    def now(cls, signatures: Signatures) -> "CacheKey":
        return cls(today(), signatures)

    @property
    def holds(self) -> bool:
        return self == CacheKey.now(signatures_of(self.signatures))


class Cache(NamedTuple):
    key: CacheKey
    root: str
    rules: dict[str, list[str]]
    """Each pattern of the files that only a person may change, with texts of which a match holds one."""
    links: dict[str, str]
    """Where each of the repository's symlinks leads."""
    highest_price: dict[str, dict[str, float]]
    """By model: the most that a token of each kind can cost."""
    read: dict[str, tuple[int, float]]
    """By transcript: how many bytes are priced, and the most that they cost."""
    booked_usd: float
    """The session's spend that is in the ledger."""
    check_at_usd: float
    """The session's spend at which more is worth booking, or the budget runs out."""
    task_usd: float

    @property
    def usd(self) -> float:
        return sum(usd for _, usd in self.read.values())

    def save(self, transcript: str) -> None:
        remember(transcript, _NAME, self._asdict())


def up_to_date(transcript: str) -> Cache | None:
    """The cache, with new spend added at the highest price. It never shows less than a full check would."""
    fields = recall(transcript, _NAME)
    if not fields or not (key := CacheKey(*fields["key"])).holds:
        return None
    cache, unread = Cache(**fields | {"key": key}), 0
    for path in transcripts_of(transcript):
        start, usd = cache.read.get(str(path), (0, 0.0))
        size = path.stat().st_size
        # The mark follows a line's end, unless the file was cut short.
        if start and size != start and next(lines_of(path, start - 1), b"") != b"\n":
            return None
        lines = list(lines_of(path, start)) if size > start else []
        if any(map(may_be_a_summary, lines)):
            return None
        for _, model, tokens in calls_in(lines, {}).values():
            usd += sum(count * cache.highest_price[model][kind] for kind, count in tokens.items())
        cache.read[str(path)] = (start + sum(map(len, lines)), usd)
        unread += size - start
    # Not each time, because a reply whose lines fall on both sides of the mark counts twice.
    if unread > _MOST_BYTES_TO_REREAD:
        cache.save(transcript)
    return cache
