"""The checks that the checker writes from the task alone, and what becomes of them."""

from collections.abc import Mapping, Sequence

from loopwright.models.checks import CommandRecord, Difference, OwnCheck
from loopwright.models.replies import MAX_CHECKS, Review
from loopwright.models.state import TaskRecord
from loopwright.tasks.review import cited
from loopwright.text.console import cut

_LONGEST_OUTPUT = 600


def by_id(checks: Sequence[OwnCheck]) -> dict[str, OwnCheck]:
    return {f"check-{number}": check for number, check in enumerate(checks, 1)}


def carried_over(record: TaskRecord) -> list[OwnCheck]:
    """The checks that failed on an earlier patch: those that refused it, and those withdrawn in a round."""
    withdrawn = record.open_pull.account.withdrawn if record.open_pull else []
    failed = (check for attempt in record.attempts for check in attempt.failed_checks)
    return list({check.command: check for check in (*failed, *withdrawn)}.values())[-MAX_CHECKS:]


def with_withdrawals(checks: Sequence[OwnCheck], review: Review) -> list[OwnCheck]:
    reasons = {cited(each.check): each.reason.strip() for each in review.withdrawn}
    return [
        check.replace(withdrawn="" if check.passes else reasons.get(key, check.withdrawn))
        for key, check in by_id(checks).items()
    ]


def objection_to(review: Review, checks: Sequence[OwnCheck]) -> str | None:
    """What to tell a checker that approves over its own failing checks."""
    standing = [key for key, check in by_id(with_withdrawals(checks, review)).items() if check.refuses]
    if review.approve and standing:
        return (
            f"These checks fail on the patch, which refuses it: {', '.join(standing)}. If a check is itself "
            "wrong, put it in `withdrawn` with the reason. Otherwise refuse, and say what the patch must do."
        )
    return None


def differences(review: Review, ran: Mapping[str, CommandRecord]) -> list[Difference]:
    """The examples that the checker chose, with the outputs that the harness recorded."""
    chosen = ((example.note, ran.get(cited(example.command))) for example in review.examples)
    return [
        Difference(
            note=note,
            command=run.command,
            before=cut(run.base_output, _LONGEST_OUTPUT),
            after=cut(run.output, _LONGEST_OUTPUT),
        )
        for note, run in chosen
        if run and run.base_output is not None and run.base_output != run.output
    ]


def lasting_doubts(record: TaskRecord, review: Review | None) -> list[str]:
    """This round's doubts for a person, and the earlier ones that the checker has not cleared."""
    earlier = enumerate(record.open_pull.account.look_at if record.open_pull else [], 1)
    kept = [doubt for number, doubt in earlier if not review or number not in review.cleared]
    return list(dict.fromkeys([*(review.look_at if review else []), *kept]))[:50]
