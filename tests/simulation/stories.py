"""Two kinds of story: one kill in calm weather, and a seeded storm. Each ends in recovery and judgement."""

import random
import re
from datetime import timedelta

from tests.fakes.github.records import Refusal as ForgeRefusal
from tests.fakes.messages import Refusal, Reply, bash, call, in_turn
from tests.rig import loop_yaml
from tests.simulation.promises import require_promises
from tests.simulation.world import Killed, hang_up, new_world

BUDGET = {"task_usd": 0.4, "day_usd": 0.9, "month_usd": 1.4}
"""Three attempts do not fit in a day, nor four in a month."""
_JUMPS = [timedelta(minutes=5), timedelta(minutes=70), timedelta(hours=6), timedelta(hours=26)]


def set_up(world, tasks, checker=True, **settings):
    agents = {"designer": {"engine": "none"}, "checker": {} if checker else {"engine": "none"}}
    config = loop_yaml(
        sandbox="none", verify=["test ! -e broken"], agents=agents, budget=BUDGET, attempts=2, **settings
    )
    world.hub.commit({"loop.yaml": config})
    for number in range(1, tasks + 1):
        world.hub.open_issue(f"Write note-{number}", labels=["agent:queued"])
    world.model.script = diligent


def diligent(turn, path=None):
    """It writes as much as it may, so that only the caps hold it back."""
    if turn.role in ("checks", "summary"):
        return Reply([in_turn()(turn)], output_tokens=500)
    if turn.role == "checker":
        verdict = call("submit", approve=True, reasons="It holds.")
        return Reply([verdict if turn.number else bash("true")], output_tokens=1500)
    note = re.search(r"note-\d", turn.prompt)[0]
    work = [call("write", path=path or note, content=note), call("submit", summary="Written.")]
    return Reply(work, output_tokens=10**6)


def endless(turn):
    return Reply([call("write", path="draft", content=str(turn.number))], output_tokens=10**6)


def recover_and_judge(world):
    """Calm ticks, until every task is with a person. When a tick can start nothing, time passes."""
    world.model.script = diligent
    end_faults(world)
    for _ in range(12):
        if _is_at_rest(world):
            break
        world.finish(run := world.start())
        if not run.tasks:
            world.now += timedelta(days=8)
    require_promises(world, BUDGET)
    return world


def _is_at_rest(world):
    if not world.hub.tip("loopwright/state"):
        return False
    records = world.hub.repo.state()["tasks"].values()
    return all(record["status"] in ("review", "blocked") and "delivery" not in record for record in records)


def calm(kill_at=None):
    """One task. With no kill, `points` lists where one could fall."""
    with new_world() as world:
        set_up(world, tasks=1)

        def at(point):
            if point == kill_at and not world.kills:
                raise Killed

        world.at = at
        world.finish(world.start())
        assert world.kills == ([kill_at] if kill_at else [])
        return recover_and_judge(world)


def storm(seed):
    with new_world(seed) as world:
        chance = world.random
        set_up(world, chance.choice([1, 2, 2, 3]), chance.random() < 0.5, parallel=chance.choice([1, 2, 4]))
        start_faults(world, seed)
        world.model.script = _moody_model(random.Random(f"model {seed}"))
        for _ in range(chance.randrange(8, 17)):
            something_happens(world)
        return recover_and_judge(world)


def start_faults(world, seed):
    world.at = lambda point: _mishap(world, point)
    for hooks, share in ((world.hub.before, 0.03), (world.hub.after, 0.05)):
        hooks.append(_forge_faults(random.Random(f"forge {seed} {share}"), share))


def end_faults(world):
    """The runs that are under way go on to their end."""
    world.at = lambda _: None
    world.hub.before.clear()
    world.hub.after.clear()
    for run in world.runs:
        world.finish(run)


def something_happens(world):
    chance, busy = world.random, [job.run for job in world.playing]
    idle = [run for run in world.runs if run not in busy]
    live, ended = [run for run in idle if run.jobs], [run for run in idle if not run.jobs]
    # The day of a reservation is read when its plan starts.
    if chance.random() < 0.15 and not any(job.stage == "plan" for job in world.playing):
        world.now += chance.choice(_JUMPS)
    roll = chance.random()
    if roll < 0.12 and ended:
        world.rerun(run := chance.choice(ended), from_the_start=chance.random() < 0.4)
    elif roll > 0.87 or not live:
        run = world.start()
    else:
        run = chance.choice(live)
        if chance.random() < 0.05 and run.tasks:
            world.cancel(run)
    world.play(run)


def _mishap(world, point):
    roll = world.random.random()
    if roll < 0.03:
        raise Killed
    if roll < 0.09 and point.write.startswith("push"):
        hang_up()
    if roll > 0.94 and len(world.playing) == 1:
        something_happens(world)


def _moody_model(chance):
    def script(turn):
        roll = chance.random()
        if roll < 0.10:
            return Refusal(chance.choice([401, 429, 500, 529]))
        if roll < 0.20:
            return Reply(diligent(turn).blocks, output_tokens=10**6, cut=True)
        if roll < 0.30:
            return diligent(turn, path="broken")
        return endless(turn) if roll < 0.50 else diligent(turn)

    return script


def _forge_faults(chance, share):
    def hook(_request):
        if chance.random() < share:
            raise ForgeRefusal(chance.choice([502, None]), "Server Error")

    return hook
