"""What must hold after recovery, judged from the fakes' own records and the files on the state branch."""

from collections import Counter

ROUNDING = 1e-6


class Violation(AssertionError):
    pass


def require_promises(world, budget):
    state, ledger = world.hub.repo.state(), world.hub.repo.ledger()
    require_none(
        world, budget, [f for issue in world.hub.issues for f in _task(world.hub, issue, state, ledger)]
    )


def require_none(world, budget, faults):
    """Raise a story's own faults, and those of money, which every story is judged by."""
    state, ledger = world.hub.repo.state(), world.hub.repo.ledger()
    found = [*_caps(world.bills, budget), *_accounts(world, state, ledger), *faults, *world.model.violations]
    if found:
        raise Violation("\n".join([*found, "", *world.story]))


def _caps(bills, budget):
    totals = Counter()
    for (day, claim), usd in bills.items():
        totals += {("task_usd", claim): usd, ("day_usd", day): usd, ("month_usd", day[:7]): usd}
    for (cap, subject), usd in totals.items():
        if usd > budget[cap] + ROUNDING:
            yield f"{cap} is passed: ${usd:.4f} for {subject}"


def _accounts(world, state, ledger):
    attempts = [entry for entry in ledger if entry["event"] == "attempt"]
    booked = {(entry["day"], entry["claim"]): entry["usd"] for entry in attempts}
    if len({entry["claim"] for entry in attempts}) != len(attempts):
        yield "a claim is booked twice"
    if abs(world.bills.total() - world.model.bill) > ROUNDING:
        yield "the model was called where the simulation did not see it"
    for key, usd in world.bills.items():
        if booked.get(key, 0) + ROUNDING < usd:
            yield f"the ledger misses spend: ${booked.get(key, 0):.4f} of ${usd:.4f} for {key}"
    for day, loops in state["spend"].items():
        in_ledger = sum(usd for (on, _), usd in booked.items() if on == day)
        if abs(sum(spent["usd"] for spent in loops.values()) - in_ledger) > ROUNDING:
            yield f"state.json and the ledger differ on {day}"


def _task(hub, issue, state, ledger):
    """Each task is with a person: as one pull request of one commit, or blocked with an account."""
    name = f"issue-{issue.number}"
    record = state["tasks"].get(name, {})
    status = record.get("status")
    if status not in ("review", "blocked") or record.keys() & {"claim", "intent", "delivery"}:
        yield f"{name} is lost: {status}"
        return
    entries = [entry for entry in ledger if entry["task"] == name]
    counts = {
        "pull requests": sum(pull.head == f"agent/{name}" for pull in hub.pulls),
        "commits": int(hub.repo.git("rev-list", "--count", hub.tip(f"agent/{name}") or "main", "^main")),
        "accepted patches": sum(entry.get("outcome") == "accepted" for entry in entries),
        "publications": sum(entry["event"] == "published" for entry in entries),
    }
    for what, count in counts.items():
        if count != (status == "review"):
            yield f"{name} is in {status} with {count} {what}"
    if issue.labels != [f"agent:{status}"] or len(issue.comments) != 1:
        yield f"{name} is in {status} with {issue.labels} and {len(issue.comments)} comments"
    setbacks = [e for e in entries if e.get("outcome") in ("failed", "rejected", "stopped", "lost")]
    if status == "blocked" and len(setbacks) < 2:
        yield f"{name} is blocked without cause: {record['note']}"
