"""What a checker's approval is worth, given what it ran and what the task says."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from loopwright.models.replies import Design, Review
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.tasks.requirements import command_of, requirements_in

_SHORTEST_QUOTE = 12
_FENCED = re.compile(r"(?ms)^(`{3,}|~{3,})[^`\n]*\n.*?(?:^\1$|\Z)")


@dataclass(frozen=True)
class Criteria:
    by_command: dict[str, str]
    """The command of each that the harness runs."""
    by_checker: list[str]


def criteria_of(record: TaskRecord, design: Design | None) -> Criteria:
    stated = requirements_in(record.task.body, record.task.headings).criteria or (
        design.criteria if design else []
    )
    commands = {criterion: command for criterion in stated if (command := command_of(criterion))}
    return Criteria(commands, [criterion for criterion in stated if criterion not in commands])


def approved_text(record: TaskRecord) -> str:
    """All that people have asked of the task, without the logs and strangers' text that a loop fenced."""
    task = record.task
    body = task.body if task.loop == ISSUE_QUEUE else _FENCED.sub("", task.body)
    remarks = (remark.text for remark in record.remarks if not remark.by_loop)
    return "\n".join([task.title, body, *remarks])


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def unjustified_changes(review: Review | None, test_changes: Sequence[str], words: str) -> list[int]:
    """The numbers of the changes to tests that no passage of the task is quoted for."""
    asked = _plain(words)
    quotes = ((tie.change, _plain(tie.quote)) for tie in (review.ties if review else ()))
    tied = {
        change
        for change, quote in quotes
        if len(quote) >= min(_SHORTEST_QUOTE, len(asked)) and quote in asked
    }
    return [number for number in range(1, max(len(test_changes), 1) + 1) if number not in tied]


def keep_supported(review: Review, ran: Mapping[str, str], criteria: Sequence[str]) -> Review:
    """The review without rulings that cite nothing in `ran`, which has each command by its id.

    One unmet criterion refuses the patch.
    """
    rulings = {
        ruling.criterion: ruling
        for ruling in review.rulings
        if 1 <= ruling.criterion <= len(criteria) and (not ruling.met or cited(ruling.command) in ran)
    }
    shown = [
        each.replace(command=ran.get(cited(each.command), each.command)[:2000]) for each in rulings.values()
    ]
    review = review.replace(rulings=shown)
    if review.approve and not ran:
        return review.replace(
            approve=False, reasons="The checker approved without running anything, which is void."
        )
    if unmet := [criteria[number - 1] for number, ruling in rulings.items() if not ruling.met]:
        return review.replace(
            approve=False, reasons=f"Not met: {' '.join(unmet)[:2000]}\n{review.reasons[:5900]}"
        )
    return review


def cited(command_id: str) -> str:
    """An id as a model writes it, without what it may put around it."""
    return re.sub(r"^[\[`]((?:run|check)-\d+)[\]`]$", r"\1", command_id.strip())


def validate_review(
    review: Review,
    ran: Mapping[str, str],
    criteria: Sequence[str],
    loose: Sequence[int],
    has_requests: bool = False,
) -> str | None:
    """What is wrong with an approval, to tell the checker while it can still fix that."""
    if not review.approve:
        return None
    if not ran:
        return "An approval counts only if you ran something. Try the change with inputs of your own."
    if loose:
        return (
            f"Changes {list(loose)} to the tests have no tie whose `quote` is a passage of the task. "
            "Copy the words that call for each, or refuse the patch."
        )
    ruled = {ruling.criterion for ruling in keep_supported(review, ran, criteria).rulings}
    if undecided := [number for number in range(1, len(criteria) + 1) if number not in ruled]:
        return (
            f"Criteria {undecided} have no ruling that cites a command which you ran. Rule on them, or "
            "submit again if nothing that you can run decides them."
        )
    if has_requests and review.settled is None:
        return (
            "`settled` is missing. List the numbered comments that ask only for what this patch does, if any."
        )
    return None
