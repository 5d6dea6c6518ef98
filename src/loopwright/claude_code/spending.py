"""Price a session's transcripts, and book them. The ledger says what is booked, so none counts twice."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from loopwright.claude_code.session import HookEvent
from loopwright.claude_code.subagents import kind_of, role_of, task_of
from loopwright.claude_code.transcripts import HOUR_CACHE_WRITE, calls_in, lines_of, transcripts_of
from loopwright.forge.state_branch import StateUpdate, Store, Stored
from loopwright.models.agents import Price, Role
from loopwright.models.config import Config
from loopwright.models.ledger import LedgerEntry
from loopwright.models.results import RoleUsage, Tokens
from loopwright.models.state import Run, Spent, State
from loopwright.policy import budget
from loopwright.policy.prices import PACKAGED, Pricing, is_priced, pricing_or_highest
from loopwright.stages.context import utc_now

LOOP = "claude-code"
_UNPRICED = "unpriced"


@dataclass(frozen=True)
class Bill:
    """What one transcript has cost."""

    path: Path
    size: int
    days: dict[str, dict[str, RoleUsage]]
    """By UTC day and model."""

    @property
    def usd(self) -> float:
        return sum(shift.usd for shifts in self.days.values() for shift in shifts.values())

    @property
    def agent_id(self) -> str:
        return self.path.stem.removeprefix("agent-")


def _hour_surcharge(price: Price) -> float:
    """The extra cost of a token written to the one-hour cache, which costs twice the input price."""
    return max(2 * price.input - price.cache_write, 0) / 1e6


def highest_prices(config: Config, bills: list[Bill]) -> dict[str, dict[str, float]]:
    """By model: the most that a token of each kind can cost."""
    models = {*PACKAGED, *config.prices, *_models(bills)}
    pricings = {model: pricing_or_highest(model, config.prices) for model in models}
    prices = {model: pricing.long_prompt or pricing.usual for model, pricing in pricings.items()}
    return {
        model: {kind: usd / 1e6 for kind, usd in price} | {HOUR_CACHE_WRITE: _hour_surcharge(price)}
        for model, price in prices.items()
    }


def _cost(pricing: Pricing, tokens: Tokens, for_an_hour: int) -> float:
    """A call's cost. The one-hour surcharge follows the input price, whichever tier applies."""
    usual = Pricing(pricing.usual).cost(tokens)
    cost = pricing.cost(tokens)
    return cost + for_an_hour * _hour_surcharge(pricing.usual) * (cost / usual if usual else 0)


def _bill_of(event: HookEvent, path: Path, prices: Mapping[str, Price]) -> Bill:
    """Price a transcript. Its calls are remembered, since they stay paid for if the transcript loses them."""
    lines, memo, days = list(lines_of(path)), f"calls-{path.stem}", dict[str, dict[str, RoleUsage]]()
    event.remember(memo, calls := calls_in(lines, event.recall(memo) or {}))
    role: Role = role_of(path) or "reporter"
    for day, model, counts in calls.values():
        for_an_hour, shifts = counts.pop(HOUR_CACHE_WRITE), days.setdefault(day, {})
        tokens, shift = Tokens(**counts), shifts.get(model) or RoleUsage(role=role, engine=LOOP, model=model)
        usd = shift.usd + _cost(pricing_or_highest(model, prices), tokens, for_an_hour)
        shifts[model] = shift.replace(turns=shift.turns + 1, tokens=shift.tokens + tokens, usd=usd)
    return Bill(path, sum(map(len, lines)), days)


def bills_of(event: HookEvent, config: Config) -> list[Bill]:
    bills = [_bill_of(event, path, config.prices) for path in transcripts_of(event.transcript_path)]
    if unpriced := sorted(model for model in _models(bills) if not is_priced(model, config.prices)):
        event.remember(_UNPRICED, unpriced)
    return bills


def _models(bills: list[Bill]) -> set[str]:
    return {model for bill in bills for shifts in bill.days.values() for model in shifts}


def new_warning(event: HookEvent) -> str | None:
    """Tells the person, once, of each model that has no price."""
    unpriced, told = event.recall(_UNPRICED) or [], event.recall(f"{_UNPRICED}-told") or []
    if not (new := [model for model in unpriced if model not in told]):
        return None
    event.remember(f"{_UNPRICED}-told", unpriced)
    return (
        f"Loopwright has no price for {', '.join(new)}, and charges the highest that it knows. "
        "Add the real one under `prices` in loop.yaml."
    )


def _less(shift: RoleUsage, earlier: list[RoleUsage]) -> RoleUsage:
    tokens = Counter(dict(shift.tokens))
    for booked in earlier:
        tokens.subtract(dict(booked.tokens))
    return shift.replace(
        turns=max(shift.turns - sum(booked.turns for booked in earlier), 0),
        tokens=Tokens(**+tokens),
        usd=budget.rounded(max(shift.usd - sum(booked.usd for booked in earlier), 0)),
    )


def unbooked(store: Store, stored: Stored, event: HookEvent, bills: list[Bill]) -> Iterator[LedgerEntry]:
    now, billed = utc_now(), [(bill, day) for bill in bills for day in bill.days]
    since = min([budget.day_of(now), *(day for _, day in billed)])[:7]
    ours = [entry for entry in store.ledger(stored, since) if entry.run.id == event.session_id]
    for bill, day in billed:
        earlier = [
            s for entry in ours if (entry.claim, entry.day) == (bill.agent_id, day) for s in entry.shifts
        ]
        rests = (
            _less(shift, [s for s in earlier if s.model == model]) for model, shift in bill.days[day].items()
        )
        if shifts := [rest for rest in rests if any(count for _, count in rest.tokens)]:
            is_main = bill.path == Path(event.transcript_path)
            yield LedgerEntry(
                at=now,
                event="attempt",
                task=task_of(bill.path) or LOOP,
                loop=LOOP,
                title=f"Claude Code: {'the session' if is_main else kind_of(bill.path)}",
                run=Run(id=event.session_id),
                claim=bill.agent_id,
                outcome="tried",
                usd=budget.rounded(sum(shift.usd for shift in shifts)),
                day=day,
                shifts=shifts,
            )


def with_booked(state: State, entries: list[LedgerEntry]) -> State:
    for entry in entries:
        day = datetime.fromisoformat(str(entry.day)).replace(tzinfo=UTC)
        state = budget.book(state, LOOP, day, Spent(usd=entry.usd))
    return state


def book(store: Store, event: HookEvent, bills: list[Bill]) -> None:
    def decide(stored: Stored) -> StateUpdate | None:
        entries = list(unbooked(store, stored, event, bills))
        state = with_booked(stored.state, entries)
        return StateUpdate(state, "Book what Claude Code spent", utc_now(), entries) if entries else None

    store.update(decide)


def money_left(state: State, config: Config, now: datetime) -> tuple[float, str]:
    """The money left under the tighter of the two caps, and that cap's name."""
    today, caps = budget.day_of(now), config.budget
    periods = (("day_usd", caps.day_usd, today), ("month_usd", caps.month_usd, today[:7]))
    return min(
        (
            cap - (budget.booked(state, period) + budget.reserved(state, period)).usd,
            f"budget.{key} (${cap:g})",
        )
        for key, cap, period in periods
    )
