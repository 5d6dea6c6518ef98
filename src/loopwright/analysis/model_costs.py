"""What an accepted patch costs with each of the maker's models."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from loopwright.models.ledger import LedgerEntry


@dataclass(frozen=True)
class ModelCost:
    model: str
    attempts: int
    accepted: int
    usd: float
    """Of those attempts in all, the designer and the checker included."""
    usd_per_accepted: float | None


def maker_of(entry: LedgerEntry) -> str | None:
    return next((shift.model or shift.engine for shift in entry.shifts if shift.role == "maker"), None)


def attempts_in(entries: Iterable[LedgerEntry]) -> list[tuple[str | None, bool, float]]:
    """For `by_model`. A patch that is only checked again counts with the attempt that made it."""
    attempts: list[tuple[str | None, bool, float]] = []
    latest: dict[str, int] = {}
    for entry in entries:
        is_accepted = entry.outcome == "accepted"
        if model := maker_of(entry):
            latest[entry.task] = len(attempts)
            attempts.append((model, is_accepted, entry.usd))
        elif entry.step == "reprove" and entry.task in latest:
            model, was_accepted, usd = attempts[latest[entry.task]]
            attempts[latest[entry.task]] = (model, was_accepted or is_accepted, usd + entry.usd)
    return attempts


def by_model(attempts: Iterable[tuple[str | None, bool, float]]) -> list[ModelCost]:
    """From each attempt's model, whether it was accepted, and its cost. One without a maker is left out."""
    groups = defaultdict(list)
    for model, is_accepted, usd in attempts:
        if model:
            groups[model].append((is_accepted, usd))
    costs = []
    for model, own in sorted(groups.items()):
        accepted, usd = sum(each[0] for each in own), round(sum(each[1] for each in own), 8)
        costs.append(
            ModelCost(model, len(own), accepted, usd, round(usd / accepted, 8) if accepted else None)
        )
    return costs
