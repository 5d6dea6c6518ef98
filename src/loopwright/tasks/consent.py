"""Whether what writers have said allows a merge. Only what is known to allow one does."""

import re
from collections.abc import Iterator, Sequence

from loopwright.models.facts import PullView, Statement, TaskUpdates
from loopwright.models.pulls import Pull
from loopwright.models.reasons import MergeCode, Reason
from loopwright.models.replies import Review
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Remark

_LONGEST_APPROVAL = 300
_APPROVAL = re.compile(
    r"(?:(?:many )?thanks?(?: you)?(?: (?:so|very) much| a lot| again)?"
    r"(?: for (?:this|that|(?:the|your) (?:quick )?(?:fix|patch|pr|change|update|work)))?"
    r"|thx|ty|cheers|lgtm|sgtm|ship it|approved?|ok|okay|well done|\+1"
    r"|(?:(?:this|that|it|all) )?(?:looks|sounds) (?:good|great|fine|right|perfect)(?: to me)?(?: now)?"
    r"|(?:(?:this|that|it) )?works(?: for me| now)?|all good"
    r"|(?:very )?(?:nice|great|good|perfect|awesome|excellent)(?: (?:work|job|catch|one|fix))?"
    r"|(?:good|ready|ok|okay|feel free) to (?:merge|go)|(?:please )?merge (?:it|this)|please merge"
    r"|:(?:\+1|thumbsup|shipit|tada|rocket|heart|clap|100|white_check_mark|ok_hand|pray):"
    r"|[👍🎉🚀❤👏💯✅👌🙏🚢])"
)
_BETWEEN_PHRASES = re.compile("[\\s.,!\u2013\u2014\ufe0f\U0001f3fb-\U0001f3ff]+| - ")
HOLD = re.compile(
    r"(?:please |let['\u2019]?s )?"
    r"(?:\b(?:(?:(?:do|should|must) )?not(?: be)?|(?:do|should|must)n['\u2019]?t(?: be)?|never|wait to"
    r"|before(?: you| we)?) (?:auto-?)?merg(?:e|ed|ing)|\bhold (?:off|this)|\bon hold|(?<!\S)/hold|^hold)\b"
    r"(?:,? (?:this|it|yet|for now|please)\b)*"
)
"""The usual ways to say "do not merge". Finding none proves nothing."""
_ABOUT_MERGING = re.compile(
    r"merg|\bhold|\bwait|\byet\b|\buntil\b|\bland\b|\bship|fusion|mezcl|mescl|zusammenf"
    r"|マージ|合[并併]|머지|병합|м[её]рж|слия|[св]лив"
)
"""A second guard, behind the checker's reading. A request with one of these words may also be a hold."""
HOLD_NAME = re.compile(
    r"(?i)(?<![a-z])(?:hold|(?:not?|don\W?t|do_?not)[\W_]*(?:auto[\W_]*)?merge|dnm|wip|blocked"
    r"|work[\W_]in[\W_]progress)(?![a-z])"
)
"""A hold in a label or a title."""


def plain_words(text: str) -> str:
    """The text in lower case, without emphasis."""
    return re.sub(r"(?<![a-z0-9])_+|_+(?![a-z0-9])|\*", "", text.casefold()).strip()


def is_plain_approval(source: str) -> bool:
    """Whether the whole comment is made of approving phrases. An empty one says nothing, and counts too."""
    if len(source) > _LONGEST_APPROVAL:
        return False
    words = _BETWEEN_PHRASES.sub(" ", plain_words(source)).strip()
    # Each position that a run of whole phrases reaches. One regular expression would backtrack badly.
    reached = {0}
    for end in range(1, len(words) + 1):
        if any(_APPROVAL.fullmatch(words[start:end].strip()) for start in reached):
            reached.add(end)
    return len(words) in reached


def objections(record: TaskRecord, pull: Pull, updates: TaskUpdates) -> Iterator[Reason[MergeCode]]:
    """Why the issue and the comments, as they read now, leave the merge to a person."""
    if updates.is_withdrawn:
        yield MergeCode.ISSUE_CLOSED.reason()
    if updates.is_partial:
        yield MergeCode.UNREAD_COMMENTS.reason()
    unsettled = (each for each in updates.statements if each.digest not in pull.account.settled)
    authors = [each.author for each in unsettled if not is_plain_approval(each.source)]
    for author in dict.fromkeys(filter(None, [record.held_by, *authors])):
        yield MergeCode.HELD_BY_COMMENT.reason(author=author)


def holds_on_the_pull(view: PullView, title: str, additions: str) -> Iterator[Reason[MergeCode]]:
    """The holds in its labels, title and description. `additions` is what stands around our part."""
    for label in filter(HOLD_NAME.search, view.labels):
        yield MergeCode.HELD_BY_LABEL.reason(label=label)
    if len(HOLD_NAME.findall(view.title)) > len(HOLD_NAME.findall(title)):
        yield MergeCode.HELD_BY_TITLE.reason()
    if view.editor and (not is_plain_approval(additions) or HOLD.search(plain_words(view.body))):
        yield MergeCode.HELD_BY_DESCRIPTION.reason(author=view.editor)


def requests_to_settle(record: TaskRecord, read: Sequence[Remark]) -> list[Remark]:
    """People's comments that this round answers. `read` are the remarks as the agents are shown them."""
    if not (pull := record.open_pull):
        return []
    # A round that was overtaken by another comment has published nothing, so its requests are still open.
    return [each for each in read if each.round > pull.round and each.digest]


def requests_met(requests: Sequence[Remark], review: Review | None) -> list[Remark]:
    """Those that the checker says the patch meets. It cannot say so of one that it did not get whole."""
    met = (review.settled or []) if review and review.approve else []
    return [each for number, each in enumerate(requests, 1) if number in met and not each.notes]


def settled_after(record: TaskRecord, requests: Sequence[Remark], review: Review | None) -> list[str]:
    """The digests of the comments that hold no merge any more. One that speaks of merging always does."""
    met = (
        each for each in requests_met(requests, review) if not _ABOUT_MERGING.search(plain_words(each.text))
    )
    earlier = record.open_pull.account.settled if record.open_pull else []
    return [*earlier, *(each.digest for each in met if each.digest)]


def said_before_publication(record: TaskRecord, statements: Sequence[Statement]) -> list[str]:
    """The digests of the comments that were part of the task when its first patch was made."""
    read = (each for each in statements if each.id in record.heard)
    return [each.digest for each in read if not HOLD.search(plain_words(each.source))]
