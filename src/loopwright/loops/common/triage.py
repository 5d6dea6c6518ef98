"""What can be said of a new issue without a model: its labels, its owner and what it lacks."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from codeowners import CodeOwners

from loopwright.models.facts import Issue, Label

_VERDICTS = re.compile(
    r"(?i)^agent:|^loop-|duplicate|invalid|won.?t.?(fix|do)|stale|good.first|help.wanted|triage|priority"
    r"|^p\d$|^status\b|^needs|confirmed|approved|merge|blocked"
)
_KINDS = {
    "bug|defect": r"\b(bug|crash\w*|errors?|exception|fail(s|ed|ure)?|broken|regression|wrong|incorrect\w*"
    r"|(does not|doesn.t|not) work\w*)\b",
    "enhancement|feature|feature request": r"^\W*(add|support|allow|feat(ure)?|proposal)\b|feature request",
    "documentation|docs": r"\b(docs?|documentation|readme|typo)\b",
    "question": r"^\W*(how|why|question|is there|is it possible|can i)\b|\?\s*$",
}
_BUG = next(iter(_KINDS))
_TRACE = re.compile(r"Traceback \(most recent|^[ \t]+at [^\s(]+ ?\(.*:\d|^panic:|panicked at", re.MULTILINE)
_VOTES = 2
_NO_BRACKETS = str.maketrans("[]", "\ue000\ue001")
"""GitHub takes brackets in CODEOWNERS literally, and the library takes them for a range."""


def is_proposable(label: str) -> bool:
    """Whether the loop may propose a label. One that queues work or passes judgement is a person's."""
    return not _VERDICTS.search(label)


def _subject(label: str) -> str:
    """A label's last part: `parser`, for `area: parser`, `area/parser` and `A-parser`."""
    return " ".join(re.findall(r"[^\W_]+", re.split(r"[:/]|^\w-", label)[-1].lower()))


def _kinds(issue: Issue) -> set[str]:
    kinds = {kind for kind, signs in _KINDS.items() if re.search(signs, issue.title, re.IGNORECASE)}
    return kinds | ({_BUG} if _TRACE.search(issue.body) else set())


def labels_for(issue: Issue, labels: Sequence[Label], similar: Sequence[Issue]) -> list[str]:
    """The labels that the issue's title names or suggests, and those that similar issues share."""
    title = " ".join(["", *re.findall(r"[^\W_]+", issue.title.lower()), ""])
    kinds = {name for kind in _kinds(issue) for name in kind.split("|")}
    votes = Counter(label for other in similar for label in other.labels)
    return [
        name
        for name in (label.name for label in labels if label.name not in issue.labels)
        if (subject := _subject(name)) in kinds
        or (subject[2:] and f" {subject} " in title)
        or votes[name] >= _VOTES
    ]


def may_be_a_bug(issue: Issue) -> bool:
    """Whether no label marks it as another kind. A title cannot tell: "add gives 3" may be a bug."""
    subjects = set(map(_subject, issue.labels))
    kinds = {kind for kind in _KINDS if subjects.intersection(kind.split("|"))}
    return _BUG in kinds or not kinds


def missing_from(issue: Issue) -> list[str]:
    body = issue.body
    if len(body.split()) < 5:
        return ["a description"]
    if _BUG not in _kinds(issue) and not any(_subject(label) in _BUG.split("|") for label in issue.labels):
        return []
    # A form's headings ask for these things, and are no answer.
    said = re.sub(r"(?m)^(#+ .*|\*\*.*\*\*|_No response_)\s*$", "", body)
    wanted = {
        "a version": r"\b\d+\.\d+|\bv\d+\b|\b[0-9a-f]{7,40}\b",
        "steps to reproduce it": r"(?im)`|^(\t| {4})\S|^ *(1[.)]|\$) |\b(repro\w*|steps)\b",
    }
    return [what for what, signs in wanted.items() if not re.search(signs, said)]


class Owners:
    def __init__(self, codeowners: str, files: Iterable[str]) -> None:
        rules = re.sub(r"(?m)(?<!\S)(?<!\\ )#.*", "", codeowners)
        self._rules = CodeOwners(re.sub(r"\\(?=[\[\]])", "", rules).translate(_NO_BRACKETS))
        self._by_name = defaultdict(list)
        for path in files:
            self._by_name[posixpath.basename(path)].append(path)

    def of(self, issue: Issue) -> list[str]:
        """Whoever owns most of the files that it names, as a path, a bare name or a line of a traceback."""
        text = f"{issue.title} {issue.body}".replace("\\", "/")
        words = re.findall(r"(?:[\w./-]|(?<=/)[\[(]+[\w.-]+[\])]+)+", text)
        paths = filter(None, map(self._file, dict.fromkeys(word.rstrip(".") for word in words)))
        owners = Counter(
            tuple(name for _, name in self._rules.of(path.translate(_NO_BRACKETS))) for path in paths
        )
        return next((list(names) for names, _ in owners.most_common() if names), [])

    def _file(self, word: str) -> str | None:
        same_name = self._by_name.get(posixpath.basename(word), []) if re.search(r"[./]", word) else []
        whole = [path for path in same_name if f"/{word}".endswith(f"/{path}")]
        partial = [path for path in same_name if path.endswith(f"/{word}")]
        return max(whole, key=len) if whole else partial[0] if len(partial) == 1 else None
