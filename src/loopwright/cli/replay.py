"""loopwright replay."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace

import click

from loopwright.agents.engines import require_engines
from loopwright.cli import say
from loopwright.cli.support.files import print_json
from loopwright.cli.support.repository import config_option, find_repository, json_option, repo_option
from loopwright.cli.support.terminal import choose, is_attended, read_only_context, show, spending
from loopwright.models.config import Config
from loopwright.operations.optimize import applied_to
from loopwright.render.pages import dollars
from loopwright.replay.attempts import Replay, most_usd, replay, task_for
from loopwright.replay.figures import Arm, compared, model_costs, tally
from loopwright.replay.hidden_tests import Examiner, Search, names_of
from loopwright.replay.wording import about_attempts, about_search


@click.command()
@click.option(
    "--cases",
    "wanted",
    type=click.IntRange(1, 1000),
    default=10,
    metavar="N",
    help="How many past fixes to find (10).",
)
@click.option(
    "--commits", type=click.IntRange(1, 100_000), default=200, metavar="N", help="How far back to look (200)."
)
@click.option("--list", "only_list", is_flag=True, help="Find the cases, and call no model.")
@click.option("--proposal", metavar="FILE", help="Play each case without and with this proposal.")
@click.option("--yes", "-y", is_flag=True, help="Spend without asking.")
@config_option("Use this configuration instead of the committed loop.yaml.")
@repo_option
@json_option
def command(
    wanted: int,
    commits: int,
    only_list: bool,
    proposal: str | None,
    yes: bool,
    config: Config | None,
    repo: str | None,
    as_json: bool,
) -> int:
    """Let the loop attempt this repository's past fixes, and score it by their tests."""
    repository = find_repository(repo, config)
    looking = replace(read_only_context(repository), config=config)
    rules = looking.rules()
    arms: dict[Arm, str] = {"current": rules.commit}
    if proposal:
        arms["proposal"] = applied_to(looking.store, rules.commit, proposal)
    may_play = not only_list and (yes or is_attended())
    if may_play:
        require_engines(rules.config, os.environ, task_for().roles)
    with spending(repository) as context:
        examiner = Examiner(repository.forge.mirror, rules.config, os.environ, context.stop, say)
        search = examiner.search(rules.commit, commits, wanted)
    attempts = len(search.cases) * len(arms)
    most = most_usd(rules.config, attempts)
    price = f"Attempts to make: {attempts}. They can spend at most {dollars(most)}, within the budget."
    advice = "There is no case. Look further back with --commits, or fix the errors above."
    _tell([*about_search(search), price if attempts else advice], as_json)
    if not (attempts and may_play and (yes or choose("start", "quit") == "start")):
        if attempts and not only_list:
            say("Nothing is spent. To start, run this with --yes.")
        if as_json:
            print_json(_data(search, most, Replay(), list(arms)))
        return 0 if attempts and only_list else 2
    with spending(repository) as context:
        examiner.stop = context.stop
        done = replay(replace(context, config=config), examiner, search.cases, arms)
        ending = f"Spent: {dollars(done.usd)}. Patches and transcripts are in {context.artifacts}."
        early = (
            [f"Stopped after {len(done.attempts)} of {attempts} attempts, because {done.held}."]
            if done.held
            else []
        )
        _tell([*about_attempts(done.attempts, list(arms)), *early, ending], as_json)
        if as_json:
            print_json(_data(search, most, done, list(arms)))
    if done.error:
        raise done.error
    return 2 if done.held else 0


def _tell(paragraphs: Iterable[str], as_json: bool) -> None:
    (say if as_json else show)("\n" + "\n\n".join(paragraphs))


def _data(search: Search, most: float, done: Replay, arms: Sequence[Arm]) -> dict[str, object]:
    by_arm = {arm: [each for each in done.attempts if each.arm == arm] for arm in arms}
    return {
        "cases": [
            {**asdict(case.fix), "tests": names_of(case.deciding), "needs_names": case.needs_names}
            for case in search.cases
        ],
        "skipped": list(map(asdict, search.skipped)),
        "most_usd": most,
        "usd": done.usd,
        "attempts": list(map(asdict, done.attempts)),
        "results": {arm: asdict(tally(attempts)) for arm, attempts in by_arm.items() if attempts},
        "models": list(map(asdict, model_costs(done.attempts))),
        "comparison": asdict(compared(done.attempts)) if by_arm.get("proposal") else None,
        "stopped": done.error.cause if done.error else done.held,
    }
