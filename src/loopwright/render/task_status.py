"""The one wording of a task's status, for STATE.md, the issue's comment, Slack and the terminal."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from loopwright.models.config import Config
from loopwright.models.pulls import Pull
from loopwright.models.reasons import MergeCode, NoteCode
from loopwright.models.state import State, TaskRecord, Trouble
from loopwright.policy import levels
from loopwright.render.markdown import Markdown, inline, link
from loopwright.render.pages import page
from loopwright.tasks import claims, thread
from loopwright.tasks.feedback import is_out_of_rounds
from loopwright.tasks.goals import is_a_stopped_goal
from loopwright.tasks.phase import Phase, phase_of
from loopwright.tasks.waiting import waits_on_a_person
from loopwright.text.names import listed

_MOST_CHARACTERS = 1500
_IN_PLAIN_WORDS = {
    "proven": "a test that failed before now passes",
    "unproven": "no test shows that it works",
    "suspect": "it changes existing tests",
}
"""Each verdict, for the issue, whose reporter has not read the manual."""
_FOR_A_GOAL = {
    **_IN_PLAIN_WORDS,
    "proven": "it was seen to gain something",
    "suspect": "it changes existing checks",
}


@dataclass(frozen=True)
class TaskStatus:
    phase: Phase
    waiting_on: Literal["you", "loop"]
    template: str
    """Our own words. `{subject}` stands for a link's text, and `{details}` for anyone else's words."""
    subject: str = ""
    details: str = ""
    url: str | None = None
    """The address of the pull request, the run, or else the task."""
    evidence: str = ""
    """For `{evidence}`: the verdict, or the CI checks that fail."""

    @property
    def heading(self) -> str:
        if self.phase is Phase.DONE:
            return "Done"
        return "Your turn" if self.waiting_on == "you" else "The loop's turn"

    @property
    def text(self) -> str:
        return self.template.format(
            subject=self.subject, details=self.details, evidence=self.evidence
        ).strip()

    @property
    def sentence(self) -> str:
        """`text`, to stand without its heading. The loop's turn reads on from the task's title."""
        return self.text[:1].upper() + self.text[1:] if self.waiting_on == "you" else self.text

    @property
    def markdown(self) -> Markdown:
        subject, details = link(self.subject, self.url), inline(self.details, _MOST_CHARACTERS)
        return Markdown(
            self.template.format(subject=subject, details=details, evidence=inline(self.evidence)).strip()
        )

    @property
    def list_item(self) -> Markdown:
        """For a list of tasks, in which only a person's turn stands out."""
        if self.waiting_on == "loop":
            return self.markdown
        return Markdown(f"**your turn**{',' if self.phase is Phase.BLOCKED else ' to'} {self.markdown}")


def task_status(
    state: State, config: Config, record: TaskRecord, now: datetime, is_run_dead: bool = False
) -> TaskStatus:
    """Whose turn it is, and for what. It holds no ages, so it changes only when the state does."""
    phase, task, pull = phase_of(record), record.task, record.open_pull
    url, red = pull.url if pull else task.url, _red_ci(pull)
    if pull and phase in (Phase.IN_REVIEW, Phase.MERGING):
        return _in_review(record, pull, waits_on_a_person(state, config, record))
    if phase is Phase.BLOCKED:
        details = f"{record.note} {red}." if red else record.note
        if is_a_stopped_goal(record):
            details += f" To go on, reword it in loop.yaml or run `{levels.resume_command(task.loop)}`."
        return TaskStatus(phase, "you", "blocked: {details}", details=details, url=url)
    if record.claim and is_run_dead:
        return TaskStatus(phase, "loop", "its run died, and the next run picks it up", url=url)
    if record.claim:
        since = f"{{subject}} since {record.claim.at:%H:%M} UTC"
        since += " ({evidence})" if red else ""
        return TaskStatus(phase, "loop", since, "working", url=record.claim.lease.run.url, evidence=red)
    if phase is Phase.PUBLISHING:
        hold = levels.hold_on(state, config, task)
        template = "checked, and not published because {details}" if hold else "checked, and to be published"
        return TaskStatus(phase, "loop", template, details=hold or "", url=url)
    if phase is Phase.DONE:
        return TaskStatus(phase, "loop", "{details}", details=record.note, url=url)
    queued = f"queued for round {record.round}" if record.round > 1 else "queued"
    obstacle = claims.obstacle(state, config, record, now)
    outlook = f"waits because {obstacle}" if obstacle else "starts with the next run"
    note = f"{red}." if red and record.remarks and record.remarks[-1].by_loop else record.note
    details = f"{outlook}. {note}" if note else outlook
    return TaskStatus(phase, "loop", f"{queued}, and {{details}}", details=details, url=url)


def _red_ci(pull: Pull | None) -> str:
    return f"CI fails: {listed(pull.failing)}" if pull and pull.failing else ""


def _in_review(record: TaskRecord, pull: Pull, is_yours: bool) -> TaskStatus:
    told = {MergeCode.CHECK_FAILED.reason(name=name) for name in pull.failing} if is_yours else set()
    blockers = "; ".join(each for each in pull.missing if each not in told)
    phase, summary = phase_of(record), pull.account
    name = f"#{pull.number}" if pull.number else record.task.branch
    by_hand = f", {len(summary.human_checks)} to check by hand" if summary.human_checks else ""
    if is_yours:
        template = f"review {{subject}} ({{evidence}}{by_hand})."
        template += " Not merged by the loop, because {details}." if blockers else ""
        template += " The last round changed nothing." if record.note_code is NoteCode.UNCHANGED else ""
    elif blockers and phase is Phase.IN_REVIEW:
        template = "{subject} ({evidence}) waits to be merged, because {details}"
    else:
        template = "{subject} ({evidence}) is to be merged by the next run"
    evidence = _red_ci(pull) or summary.verdict
    return TaskStatus(phase, "you" if is_yours else "loop", template, name, blockers, pull.url, evidence)


def status_comment(
    record: TaskRecord, config: Config, status: TaskStatus, apply_command: str, trouble: Trouble | None = None
) -> str:
    """The loop's one comment on the issue: the status, and what a person needs in order to act on it."""
    plain_words = _FOR_A_GOAL if record.task.goal else _IN_PLAIN_WORDS
    return page(
        "status",
        record=record,
        config=config,
        status=replace(status, evidence=plain_words.get(status.evidence, status.evidence)),
        trouble=trouble,
        apply_command=apply_command,
        left_out=thread.left_out(record, thread.remarks_as_read(record)),
        is_out_of_rounds=is_out_of_rounds(record),
    )
