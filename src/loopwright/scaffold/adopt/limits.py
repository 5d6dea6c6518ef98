"""The limits of loop-budget.md, in attempts and dollars."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from loopwright.loops.loop_md import LOOP_MD, built_in
from loopwright.loops.loop_md.markdown import PageSection, Row
from loopwright.models.agents import Agents
from loopwright.models.results import Tokens
from loopwright.policy.prices import pricing_of

Loops = dict[str, dict[str, Any]]
"""The `loops` of loop.yaml."""
BUDGET_MD = "loop-budget.md"
_MODEL = Agents().playing("maker").first_model
_USD_A_MILLION = round(pricing_of(_MODEL, {}).cost(Tokens(input=8000, output=2000)) * 100, 2)
PRICE = f"${_USD_A_MILLION:.2f} a million tokens ({_MODEL}, four parts input to one of output, no cache)"

_A_DAY = r"(?!.*\b(used|spent|actual|avg|average)\b)(?=.*\b(day|daily)\b)"
_RUNS, _TOKENS = rf"^(?!.*token){_A_DAY}.*\bruns?\b", rf"^{_A_DAY}.*token"
_SCALES = {"": 1, "k": 10**3, "m": 10**6, "million": 10**6}
# 1.500 is one and a half to some, and fifteen hundred to others.
_NUMBER = r"\d{1,3}(?:[,_ ]\d{3}){1,3}|\d{1,12}(?:\.\d\d?)?"
_AMOUNT = re.compile(
    rf"[~≤<= ]*({_NUMBER})(?: ?[-\u2013] ?(?:{_NUMBER}))? ?(k|m|million)?"
    r"(?![\w%$]|[.,]\d| \d)(?: tokens| runs)?"
)


def amount_of(text: str) -> tuple[int, bool] | None:
    """What the text starts with, or a range's first end, and whether that is all of the text."""
    if not (found := _AMOUNT.match(text.lower())):
        return None
    number = Decimal(re.sub("[,_ ]", "", found[1]))
    return int(number * _SCALES[found[2] or ""]), found.end() == len(text)


def dollars(tokens: int) -> float:
    """Whole cents, rounded down, so that a limit never grows."""
    return tokens * round(_USD_A_MILLION * 100) // 10**6 / 100


def apply_limits(sections: Sequence[PageSection], loops: Loops, notes: list[str]) -> float | None:
    """Give each loop its `budget`. Returns the dollars a day for all of them together, if that is stated."""
    rows = [row for section in sections for row in section.rows if row.under(_RUNS) or row.under(_TOKENS)]
    totals = [line for section in sections for line in section.fields if line.under(_TOKENS)]
    if not rows and not totals:
        notes.append(f"{BUDGET_MD} has no table with a `Max runs/day` or `Max tokens/day` column.")
    for row in rows:
        if re.match(r"(?i)(total|all loops|global)\b", row.name):
            totals.append(row)
        elif (name := built_in(row.name)) and name in loops:
            tokens = _amount(row, _TOKENS, notes)
            stated = {"day_runs": _amount(row, _RUNS, notes), "day_usd": tokens and dollars(tokens)}
            for key, limit in stated.items():
                if limit is not None:
                    budget = loops[name].setdefault("budget", {})
                    budget[key] = min(limit, budget.get(key, limit))
        else:
            notes.append(f"{BUDGET_MD}:{row.line}: `{row.name}` is not a loop that came from {LOOP_MD}.")
    if others := ", ".join(f"`{title}`" for title in dict.fromkeys(_other_limits(sections))):
        notes.append(f"{BUDGET_MD}: no setting is made from {others}.")
    read = {row.line for row in (*rows, *totals)}
    if prose := [
        s for s in sections if s.above and read.isdisjoint(row.line for row in (*s.rows, *s.fields))
    ]:
        titles = ", ".join(f"`{each.title}`" for each in prose[:12])
        notes.append(
            f"{BUDGET_MD}: nothing is read from {titles}. At a cap, work waits and STATE.md says so."
        )
    amounts = (_amount(row, _TOKENS, notes) for row in totals)
    return min((dollars(tokens) for tokens in amounts if tokens is not None), default=None)


def _other_limits(sections: Sequence[PageSection]) -> Iterator[str]:
    for section in sections:
        for rows, known in ((section.rows, f"{_RUNS}|{_TOKENS}"), (section.fields, _TOKENS)):
            titles = (title for row in rows for title, _ in row.cells if re.search("(?i)^max|token", title))
            yield from (title for title in titles if not re.search(known, title, re.IGNORECASE))


def _amount(row: Row, header: str, notes: list[str]) -> int | None:
    text, place = row.first(header), f"{BUDGET_MD}:{row.line}"
    if not (read := amount_of(text)):
        if re.search(r"\w", text):
            notes.append(f"{place}: `{text}` cannot be read as a limit. Write it like 12, 100k or 1.5M.")
        return None
    amount, is_whole = read
    if not is_whole:
        notes.append(f"{place}: of `{text}`, only {amount:,} is carried over.")
    return amount
