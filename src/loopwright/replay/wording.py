"""A replay's tables and sentences."""

from collections.abc import Iterator, Sequence

from loopwright.render.pages import dollars
from loopwright.render.tables import Table, models_table
from loopwright.replay.figures import Arm, ScoredAttempt, Tally, compared, model_costs, tally
from loopwright.replay.hidden_tests import Search
from loopwright.replay.past_fixes import Skipped
from loopwright.text.console import cut

_RULINGS = {True: "approved", False: "refused", None: "-"}


def about_search(search: Search) -> Iterator[str]:
    by_reason: dict[str, list[Skipped]] = {}
    for skipped in search.skipped:
        by_reason.setdefault(skipped.reason, []).append(skipped)
    if search.cases:
        rows = [
            (
                case.fix.commit[:8],
                str(len(case.deciding)),
                "yes" if case.needs_names else "no",
                case.fix.title,
            )
            for case in search.cases
        ]
        yield Table("Cases", ("Commit", "Red to green", "New names", "Description"), rows).as_text()
        yield "The agents get the commit's message. One that tells the fix or its tests flatters the result."
    if by_reason:
        counts = [(str(len(each)), each[0].commit[:8], reason) for reason, each in by_reason.items()]
        yield Table("Skipped", ("Commits", "Newest", "Why"), counts).as_text()
    if failure := next((skipped for skipped in search.skipped if skipped.detail), None):
        yield f"On the parent of {failure.commit[:8]}: {cut(failure.detail, 600)}"
    yield f"The search ended after {len(search.cases) + len(search.skipped)} commits: {search.ended}."


def about_attempts(attempts: Sequence[ScoredAttempt], arms: Sequence[Arm]) -> Iterator[str]:
    if not attempts:
        return
    rows = [
        (each.commit[:8], each.arm, _score(each), each.outcome, _RULINGS[each.approved], dollars(each.usd))
        for each in attempts
    ]
    yield Table(
        "Attempts", ("Commit", "Harness", "Hidden tests", "The loop", "Checker", "Cost"), rows
    ).as_text()
    columns = ("Harness", "Solved", "95% interval", "Cost", "Wrong patches approved", "Pull requests wrong")
    totals = [(arm, *_cells(tally([each for each in attempts if each.arm == arm]))) for arm in arms]
    yield Table("Results", columns, totals).as_text()
    yield models_table(model_costs(attempts)).as_text()
    if "proposal" in arms:
        found = compared(attempts)
        ruling = "The difference is" if found.verdict == "within noise" else "The proposal is"
        yield (
            f"Cases played both ways: {found.pairs}. "
            f"The proposal gains {found.gained} and loses {found.lost}. "
            f"{ruling} {found.verdict} (exact paired test, p = {found.p_value:.2g})."
        )


def _score(played: ScoredAttempt) -> str:
    if played.solved:
        return "solved"
    return f"{len(played.still_red)} still red" if played.still_red else f"{len(played.broken)} broken"


def _cells(total: Tally) -> tuple[str, ...]:
    return (
        f"{total.solved} of {total.attempts}"
        + (f" ({total.solved / total.attempts:.0%})" if total.attempts else ""),
        "{:.0%} to {:.0%}".format(*total.interval),
        dollars(total.usd),
        f"{total.wrong_approved} of {total.wrong_reviewed}",
        f"{total.wrong_accepted} of {total.accepted}",
    )
