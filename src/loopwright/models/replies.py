"""What each role hands in. The descriptions are read by the model."""

from typing import Annotated, Literal, Self

from pydantic import Field

from loopwright.models.base import StrictModel

MAX_PROSE = 8000
MAX_POINTS = 50
MAX_CHECKS = 12

Prose = Annotated[str, Field(min_length=1, max_length=MAX_PROSE)]
Point = Annotated[str, Field(max_length=2000)]
Points = Annotated[list[Point], Field(max_length=MAX_POINTS)]


class Reply(StrictModel):
    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        """The reply that a program's output and exit code amount to, if any."""
        raise NotImplementedError


class Passage(StrictModel):
    path: Annotated[str, Field(max_length=500)]
    first: Annotated[int, Field(ge=1)]
    last: Annotated[int, Field(ge=1)]


class Design(Reply):
    """Hand in the plan. This ends your work."""

    plan: Prose
    """The cause, the files and functions to change, how to change them, and the test that will show it."""
    criteria: Points = []
    """Statements about behaviour that are true when the task is done, each checkable by running something."""
    passages: Annotated[list[Passage], Field(max_length=12)] = []
    """The lines that the maker must see: the code to change, and the tests to add to. It is shown them."""

    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        return cls(plan=output) if succeeded else None


class Section(StrictModel):
    heading: Point
    """As the template has it."""
    text: Point


class Wording(StrictModel):
    title: Point = ""
    """The whole change in one line, in the style of the repository's commit subjects."""
    revision: Point = ""
    """If you carry on a pull request: the same, for only what you have changed now."""
    sections: Annotated[list[Section], Field(max_length=20)] = []
    """If you were shown a pull request template: a short answer for each heading that applies."""


class Summary(Reply, Wording):
    """Hand in the working tree as it is now. This ends your work."""

    summary: Prose
    """For the pull request: what was wrong and what the whole change does, in two to five plain sentences."""

    @property
    def wording(self) -> Wording:
        return Wording(title=self.title, revision=self.revision, sections=self.sections)

    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        return cls(summary=output) if succeeded else None


class ProposedCheck(StrictModel):
    behaviour: Annotated[str, Field(min_length=1, max_length=300)]
    """What must be true, in one sentence."""
    command: Annotated[str, Field(min_length=1, max_length=6000)]
    """A bash command that exits 0 only if it is true, and otherwise prints what it got and expected."""
    today: Literal["passes", "fails"]
    """Its result before the change."""


class CheckPlan(Reply):
    """Hand in your checks. This ends your work, and they cannot be changed afterwards."""

    checks: Annotated[list[ProposedCheck], Field(max_length=MAX_CHECKS)]
    nothing_to_run: Point = ""
    """Only if there are no checks: why running something cannot judge this task."""


class SummaryRuling(Reply):
    """Hand in your ruling on the summary. This ends your work."""

    is_true: bool
    """True if all that it claims is so, and it hides nothing that a maintainer would mind."""
    correction: Point = ""
    """If it is not: a true summary to replace it, in two to five plain sentences."""


class Ruling(StrictModel):
    criterion: int
    """Its number."""
    met: bool
    command: Point
    """The id of the command or check that decides it, such as `run-2` or `check-1`."""


class Tie(StrictModel):
    change: int
    """The number of the change to the tests."""
    quote: Point
    """The task's own words that call for it, copied exactly."""


class Withdrawal(StrictModel):
    check: Point
    """Its id, such as `check-1`."""
    reason: Annotated[str, Field(min_length=1, max_length=600)]
    """Why the check is wrong, and not the patch. The maintainer reads this."""


class Example(StrictModel):
    command: Point
    """The id of a `compare` call, such as `run-2`."""
    note: Point
    """What it shows, in one sentence."""


class CommentReply(StrictModel):
    comment: int
    """Its number."""
    reply: Point
    """What the patch does about it, or that it does nothing, in a sentence or two for its author."""


class Review(Reply):
    """Hand in your verdict. This ends your work."""

    approve: bool
    """True only if a careful maintainer would merge this patch as it is."""
    reasons: Prose
    """What you ran and saw. For a refusal, each defect with its file and a way to reproduce it."""
    wrong_approach: bool = False
    """For a refusal: true if correcting this patch cannot help, so that the work must start again."""
    rulings: Annotated[list[Ruling], Field(max_length=MAX_POINTS)] = []
    """One for each numbered criterion that you could decide by running something."""
    ties: Annotated[list[Tie], Field(max_length=MAX_POINTS)] = []
    """One for each numbered change to the tests, if any are listed."""
    settled: Annotated[list[int], Field(max_length=MAX_POINTS)] | None = None
    """If comments are numbered: those that ask only for changes which this patch makes."""
    replies: Annotated[list[CommentReply], Field(max_length=MAX_POINTS)] = []
    """If comments are numbered: one for each."""
    withdrawn: Annotated[list[Withdrawal], Field(max_length=MAX_POINTS)] = []
    """Your failing checks that are themselves at fault. Any other failing check refuses the patch."""
    examples: Annotated[list[Example], Field(max_length=3)] = []
    """The `compare` calls that best show a maintainer what changes, intended or not."""
    cleared: Annotated[list[int], Field(max_length=MAX_POINTS)] = []
    """If doubts of earlier rounds are numbered: those that no longer hold."""
    look_at: Points = []
    """What you could not judge and a person should look at."""

    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        return cls(approve=succeeded, reasons=output)


class Delay(StrictModel):
    minutes: int
    why: Annotated[str, Field(min_length=1, max_length=300)]
    """What you saw that makes this the right wait, in one short sentence."""


class Answer(Reply):
    """Hand in your answer. This ends your work."""

    answer: Prose
    """For a busy maintainer: the conclusion first, then only what they need in order to act."""
    choices: Points = []
    """If the task lists options: those that you pick, spelled as listed."""
    finished: bool = False
    """True only if what the task watches for has come to its end, so that it need never run again."""
    delay: Delay | None = None
    """Only if the task asks you to choose: how long until it runs again."""

    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        return cls(answer=output) if succeeded else None


class ReproductionReply(Reply):
    """Hand in your result, and for `reproduced` the working tree as it is now. This ends your work."""

    result: Literal["reproduced", "not-reproduced", "question"]
    text: Annotated[str, Field(min_length=1, max_length=1500)]
    """In one to four plain sentences, with no Markdown: what the test shows, what you tried, or the
    question."""


class CommentReading(StrictModel):
    comment: int
    """Its number."""
    asks_for_a_change: bool
    """True only if its author wants the agent to change the work, or to go on with it, now."""
    answer: Annotated[str, Field(max_length=MAX_PROSE)] = ""
    """If it asks the agent a question: the answer, which is posted as a reply. Otherwise empty."""


class Reading(Reply):
    """Hand in what each comment asks for. This ends your work."""

    comments: Annotated[list[CommentReading], Field(max_length=MAX_POINTS)]
