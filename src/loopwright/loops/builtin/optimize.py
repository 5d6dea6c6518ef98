"""optimize: propose changes to the prompts, against the commonest causes of failure."""

from collections.abc import Sequence
from datetime import datetime

from loopwright.agents.harness import Harness
from loopwright.analysis import lessons
from loopwright.analysis.failure_causes import CAUSES
from loopwright.forge.state_branch import Store
from loopwright.loops.common.wording import digest
from loopwright.loops.spec import LoopContext, LoopMemory, LoopResult, LoopSpec, Volume
from loopwright.models.findings import Finding
from loopwright.models.loops import Loop
from loopwright.models.proposals import Lesson, Proposal
from loopwright.models.tasks import Task
from loopwright.render.markdown import verbatim
from loopwright.render.pages import page
from loopwright.workspace.git import Git

NAME = "optimize"
_FINDING = "optimize-proposal"


class OptimizeMemory(LoopMemory):
    facts: str = ""
    """A digest of the failures that were last asked about."""
    awaiting: bool = False
    """The questions are asked, and the proposal is not yet written."""


def run(context: LoopContext[Loop, OptimizeMemory]) -> LoopResult:
    """Ask about one set of failure patterns at a time, and write the proposal when all are answered."""
    earlier = context.state.loops.get(NAME)
    findings = earlier.findings if earlier else []
    asked, is_awaiting = context.tasks, context.memory.awaiting
    if any(record.status in ("queued", "working") for record in asked.values()):
        return LoopResult(findings, still_wanted=asked.keys(), memory=context.memory)
    if not context.is_due and not is_awaiting:
        return LoopResult(findings, memory=context.memory)
    patterns = recent_patterns(Store(context.mirror), context.now)
    if is_awaiting and asked:
        answers = (
            (each, record.answer) for each in patterns if (record := asked.get(f"{NAME}-{each.cause}"))
        )
        learned = [
            lesson for each, answer in answers if answer and (lesson := lessons.lesson_from(each, answer))
        ]
        files = proposal_files(context.mirror, context.head, patterns, learned, context.now)
        return LoopResult(
            _announcement(files, learned) or findings,
            memory=context.memory.replace(awaiting=False),
            files=files,
        )
    facts = digest([(each.cause, each.failures[-1].at) for each in patterns])
    # A run that only reports drops the questions, which are then still to be asked.
    if not patterns or (facts == context.memory.facts and not is_awaiting):
        return LoopResult(findings, memory=context.memory)
    harness = Harness(context.mirror, context.head)
    tasks = [question(harness, each).replace(approval=facts) for each in patterns]
    return LoopResult(findings, tasks, memory=OptimizeMemory(facts=facts, awaiting=True))


def recent_patterns(store: Store, now: datetime) -> list[lessons.FailurePattern]:
    start = now - lessons.WINDOW
    return lessons.patterns_in(
        [entry for entry in store.ledger(store.read(), f"{start:%Y-%m}") if entry.at >= start]
    )


def question(harness: Harness, pattern: lessons.FailurePattern) -> Task:
    body = harness.render(
        "optimizer",
        meaning=CAUSES[pattern.cause],
        failures=pattern.failures,
        attempts=pattern.attempts,
        limit=lessons.MAX_LESSON_CHARACTERS,
        prompts={name: harness.source(name) for name in lessons.PROMPTS},
    )
    return Task(
        id=f"{NAME}-{pattern.cause}",
        loop=NAME,
        kind="report",
        title=f"Learn from failures in which {CAUSES[pattern.cause]}",
        body=body,
        approved_by="loop.yaml",
        approval="",
        priority=9,
        choices=list(lessons.PROMPTS),
    )


def proposal_files(
    git: Git, head: str, patterns: Sequence[lessons.FailurePattern], learned: Sequence[Lesson], now: datetime
) -> dict[str, bytes]:
    """The proposal's files for the state branch, the page first."""
    shown = []
    for lesson in learned:
        earlier = git.read(head, lesson.path)
        if diff := lessons.diff_of(lesson, None if earlier is None else earlier.decode(errors="replace")):
            shown.append((lesson, CAUSES[lesson.cause], verbatim(diff.removesuffix("\n"), "diff")))
    if not shown:
        return {}
    proposal = Proposal(at=now, attempts=patterns[0].attempts, lessons=[lesson for lesson, _, _ in shown])
    name = f"proposals/proposal-{now:%Y-%m-%d}"
    text = page(
        "proposal",
        proposal=proposal,
        lessons=shown,
        trial=lessons.TRIAL_ATTEMPTS,
        replay_command=f"`loopwright replay --proposal {name}.md`",
        apply_command=f"`loopwright optimize --apply {name}.md`",
    )
    return {f"{name}.md": text.encode(), f"{name}.json": proposal.model_dump_json(indent=1).encode()}


def _announcement(files: dict[str, bytes], learned: Sequence[Lesson]) -> list[Finding]:
    return [
        Finding(
            key=f"{_FINDING}-{path.removesuffix('.md')[-10:]}",
            rank="watch",
            name=f"`{path}`",
            title="a proposal for the prompts, on the state branch",
            why=f"against failures in which {'; '.join(CAUSES[lesson.cause] for lesson in learned)}.",
        )
        for path in list(files)[:1]
    ]


LOOP = LoopSpec(
    every="1w", settings=Loop, memory=OptimizeMemory, usual_volume=lambda *_: Volume(reports=3), run=run
)
