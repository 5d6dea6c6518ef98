"""python -m tests.benchmarks.simulation: kill a tick at each of its writes, then play seeded stories."""

import argparse
import os
import sys
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.rig import NO_AUTHORITIES
from tests.simulation.conversation import conversation
from tests.simulation.stories import calm, storm


def played(story):
    """Its counts, and what to print."""
    try:
        world = story()
    except Exception:
        return Counter(violations=1), f"VIOLATION\n{traceback.format_exc()}"
    counts = Counter(runs=len(world.runs), model_calls=len(world.model.turns))
    counts += Counter(merges=sum(bool(pull.merged) for pull in world.hub.pulls))
    counts += Counter(f"kills in {point.stage}" for point in world.kills)
    return counts + Counter(clean=1), f"clean {dict(counts)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--no-sweep", action="store_true", help="leave out the kill at each write")
    options = parser.parse_args()
    stories = {str(point): partial(calm, point) for point in (() if options.no_sweep else calm().points)}
    seeds = range(options.first, options.first + options.seeds)
    stories |= {
        f"{play.__name__} {seed}": partial(play, seed) for seed in seeds for play in (storm, conversation)
    }
    totals = Counter()
    os.environ |= NO_AUTHORITIES
    # A story spends a third of its time waiting.
    with ProcessPoolExecutor(2 * os.cpu_count()) as pool:
        for name, (counts, said) in zip(stories, pool.map(played, stories.values()), strict=True):
            totals += counts
            print(f"{name}: {said}", flush=True)
    print(f"{dict(totals)} in {sum(os.times()[:4]):.0f} CPU seconds")
    return 1 if totals["violations"] else 0


if __name__ == "__main__":
    sys.exit(main())
