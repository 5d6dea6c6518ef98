"""A seeded story at L3: lasting trouble, then people who ask, approve and object while faults fall."""

import random
import re
from collections import Counter
from datetime import timedelta

from loopwright.stages.context import RunRequest
from tests.fakes.messages import Refusal, call, in_turn
from tests.rig import loop_yaml
from tests.simulation.promises import require_none
from tests.simulation.stories import end_faults, something_happens, start_faults
from tests.simulation.world import new_world

BUDGET = {"task_usd": 1, "day_usd": 30, "month_usd": 60}
APPROVALS = ["LGTM", "Looks good, thanks!", "\N{THUMBS UP SIGN}"]
HOLDS = [
    "do **not** merge",
    "Let's not merge this yet",
    "Bitte noch nicht mergen.",
    "LGTM[^1]\n\n[^1]: But wait for the release.",
    f"```\n{'log ' * 2300}\n```\nHold on.",
]
_MOST_RUNS_IN_TROUBLE = 3
"""In three hours: two, and one more after an hour's wait."""


class People:
    """What writers have said, which is all that a merge is judged by."""

    def __init__(self, world, chance):
        self.world, self.hub, self.chance = world, world.hub, chance
        self.requests, self.held, self.approvals = {}, set(), []

    def act(self):
        # No program can see what is said between its last look and its merge.
        is_too_late = any(job.writes["PUT pulls"] for job in self.world.playing)
        if is_too_late or not (pulls := [pull for pull in self.hub.pulls if pull.state == "open"]):
            return
        acts = [self.ask, self.approve, self.hold, self.take_back, self.heckle]
        [act] = self.chance.choices(acts, weights=[3, 3, 1, 1, 2])
        act(pull := self.chance.choice(pulls))
        self.world.story.append(f"  {act.__name__} on #{pull.number}")

    def ask(self, pull):
        self.requests[word := f"wish-{next(self.hub.ids)}"] = pull.number
        self.hub.comment(pull, f"Add the word {word}.")

    def approve(self, pull):
        self.approvals.append((pull, self.hub.comment(pull, self.chance.choice(APPROVALS))))

    def hold(self, pull):
        self.held.add(pull.number)
        text = self.chance.choice(HOLDS)
        self.chance.choice(
            [
                lambda: self.hub.comment(pull, text),
                lambda: self.hub.review(pull, "APPROVED", text),
                lambda: self.hub.label(pull, "do-not-merge"),
            ]
        )()

    def take_back(self, pull):
        for comment in [comment for on, comment in self.approvals if on is pull][:1]:
            comment.body = self.chance.choice(HOLDS)
            self.held.add(pull.number)

    def heckle(self, pull):
        self.hub.comment(pull, "Do not merge this!", by="visitor")


def set_up(world, tasks):
    config = loop_yaml(
        loops={"issue-queue": {"level": "L3"}},
        required_checks=["test"],
        verify=[],
        agents={"designer": {"engine": "none"}},
        budget=BUDGET,
        attempts=20,
    )
    world.hub.commit(
        {"loop.yaml": config, "gate.yaml": "version: 1\ndenylist: []\nautoMergeAllowlist: ['*']\n"}
    )
    for number in range(1, tasks + 1):
        world.hub.open_issue(f"Write note-{number}", labels=["agent:queued"])
    world.environ["LOOPWRIGHT_PUBLISH_TOKEN"] = world.hub.token("publisher")
    world.request, world.model.script = RunRequest(on_schedule=True), obliging


def obliging(turn):
    """Its maker writes one file for each word that is asked for."""
    words = {re.search(r"note-\d", turn.prompt)[0], *re.findall(r"wish-\d+", turn.prompt)}
    writes = [call("write", path=word, content=word) for word in sorted(words)]
    return in_turn(maker=[[*writes, call("submit", summary="Written.")], call("give_up", reason="Done.")])(
        turn
    )


def run_ci(world):
    for pull in world.hub.pulls:
        if not world.hub.suites[pull.sha]:
            world.hub.run_checks(pull.sha, {"test": "SUCCESS"})


def conversation(seed):
    with new_world(seed) as world:
        chance, people = world.random, People(world, random.Random(f"people {seed}"))
        set_up(world, chance.choice([1, 2]))
        faults = list(lasting_trouble(world)) if chance.random() < 0.25 else []
        world.finish(world.start())
        start_faults(world, seed)
        mishap = world.at
        world.at = lambda point: people.act() if chance.random() < 0.04 else mishap(point)
        for _ in range(chance.randrange(6, 12)):
            if chance.random() < 0.35:
                people.act()
            if chance.random() < 0.5:
                run_ci(world)
            something_happens(world)
        return recover_and_judge(world, people, faults)


def lasting_trouble(world):
    """Three hours of ticks while the model is refused. Yields what went wrong."""
    world.model.script = lambda _: Refusal(404, "no such model", "not_found_error")
    for _ in range(6):
        world.finish(world.start())
        world.now += timedelta(minutes=30)
    if (runs := sum(bool(run.tasks) for run in world.runs)) > _MOST_RUNS_IN_TROUBLE:
        yield f"{runs} runs met the same error in three hours"
    if any(len(issue.comments) != 1 for issue in world.hub.issues):
        yield "the error is not told once on each issue"
    world.now += timedelta(hours=3)
    world.model.script = obliging


def recover_and_judge(world, people, faults=()):
    """Calm ticks, until one changes nothing."""
    end_faults(world)
    for _ in range(16):
        run_ci(world)
        before = world.hub.repo.state()["tasks"]
        world.finish(world.start())
        if world.hub.repo.state()["tasks"] == before:
            break
    require_none(world, BUDGET, [*faults, *_merges(world.hub, people)])
    return world


def _merges(hub, people):
    state, ledger = hub.repo.state(), hub.repo.ledger()
    unlucky = {task for task, record in state["tasks"].items() if record.get("note_code") == "runner-lost"}
    for task in (f"issue-{issue.number}" for issue in hub.issues):
        if (count := sum(pull.head == f"agent/{task}" for pull in hub.pulls)) > 1 or not (
            count or task in unlucky
        ):
            yield f"{task} has {count} pull requests"
    for pull in hub.pulls:
        task = pull.head.removeprefix("agent/")
        wishes = {word for word, number in people.requests.items() if number == pull.number}
        booked = [
            entry.get("auto") for entry in ledger if (entry["event"], entry["task"]) == ("merged", task)
        ]
        if booked != [True] * bool(pull.merged):
            yield f"the merge of #{pull.number} is booked as {booked}"
        if pull.merged and pull.number in people.held:
            yield f"#{pull.number} was merged over a hold"
        if pull.merged and not wishes <= set(
            hub.repo.git("ls-tree", "--name-only", pull.merge_commit).split()
        ):
            yield f"#{pull.number} was merged with a request unmet"
        record = state["tasks"].get(task, {})
        is_left_to_a_person = pull.number in people.held or task in unlucky or _was_not_read(pull, ledger)
        if not pull.merged and not is_left_to_a_person:
            yield f"#{pull.number} has consent and is open: {record['note']} {record['pull']['missing']}"


def _was_not_read(pull, ledger):
    """Like any task, a comment's reading ends when it has lost two runners. Its author must be told."""
    lost = Counter(entry["task"] for entry in ledger if entry.get("outcome") == "lost")
    is_given_up = any(task.startswith("reading-") and count > 1 for task, count in lost.items())
    return is_given_up and any("could not work out" in comment.body for comment in pull.comments)
