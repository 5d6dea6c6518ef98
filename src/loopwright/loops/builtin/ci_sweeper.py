"""ci-sweeper: say why a branch fails, rerun what looks flaky, and have real failures fixed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from loopwright.loops.common.causes import Causes
from loopwright.loops.common.ci_memory import CiMemory, Flake
from loopwright.loops.common.flakes import Flakes
from loopwright.loops.common.red_branches import red_branch, unresolved
from loopwright.loops.common.reruns import CiSettings, Reruns
from loopwright.loops.common.wording import counted, digest
from loopwright.loops.spec import LoopContext, LoopResult, LoopSpec, Volume
from loopwright.models.base import Several
from loopwright.models.config import Config
from loopwright.models.findings import Finding
from loopwright.models.values import OneName
from loopwright.policy.globs import exactly

_OWN_BRANCHES = ("agent/", "loopwright/")


class CiSweeperSettings(CiSettings):
    branches: Several[OneName] = []
    """Branches to watch and fix besides the default one. `*` matches within a name."""


def run(context: LoopContext[CiSweeperSettings, CiMemory]) -> LoopResult:
    causes, flakes = Causes(context), Flakes(context)
    found = [
        red
        for branch, tip in _watched(context).items()
        for red in red_branch(context, branch, tip, causes, flakes)
    ]
    reruns = Reruns(context)
    for red in found:
        if red.is_the_branchs_own:
            reruns.consider(red.failure)
    return LoopResult(
        findings=[*(red.finding() for red in found), *_flaky_jobs(flakes.all)],
        tasks=[red.task(context) for red in found if red.is_to_be_fixed(context, reruns)],
        still_wanted=list(unresolved(context, found, causes)),
        actions=reruns.actions,
        memory=CiMemory(jobs=causes.jobs, causes=causes.stored, flakes=flakes.stored, reruns=reruns.stored),
    )


def _watched(context: LoopContext[CiSweeperSettings, CiMemory]) -> dict[str, str]:
    is_wanted = exactly(context.settings.branches)
    tips = context.mirror.tips("") if context.settings.branches else {}
    others = {
        name: tip for name, tip in tips.items() if is_wanted(name) and not name.startswith(_OWN_BRANCHES)
    }
    return {**others, context.facts.default_branch(): context.head}


def _flaky_jobs(flakes: Sequence[Flake]) -> Iterator[Finding]:
    by_job = defaultdict(list)
    for flake in flakes:
        by_job[flake.workflow, flake.job].append(flake)
    for (workflow, job), times in by_job.items():
        yield Finding(
            key=f"flake-{digest(workflow, job)}",
            rank="watch",
            name=job,
            title=f"Flaky in {workflow}" if workflow else "Flaky",
            why=f"it failed and then passed on {counted(times, 'commit')}, last on {times[-1].day}.",
            url=times[-1].url or None,
        )


LOOP = LoopSpec(
    every="15m",
    settings=CiSweeperSettings,
    memory=CiMemory,
    usual_volume=lambda *_: Volume(changes=8),
    run=run,
    needs_github=True,
    follows_ci=True,
)


def watched_branches(config: Config) -> list[str]:
    """The patterns of the branches that are watched besides the default one."""
    loop = config.loop("ci-sweeper")
    return list(LOOP.settings_of(loop).branches) if loop else []
