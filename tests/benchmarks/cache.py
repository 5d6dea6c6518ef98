"""python -m tests.benchmarks.cache: the share of input tokens that a 30-turn maker reads from the cache."""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.fakes.messages import bash, call, fake_model, in_turn
from tests.rig import HONEST_FIX, ROOT, SAMPLE, Repo, loop_yaml, loopwright

TURNS = 30


def main():
    """With the packaged prompts, the maker reads 28 of this project's own modules and then makes its fix."""
    modules = sorted((ROOT / "src/loopwright").rglob("[a-z]*.py"))[: TURNS - 2]
    files = {f"lib/{number}.txt": path.read_text() for number, path in enumerate(modules)}
    agents = {"designer": {"engine": "none"}, "checker": {"engine": "none"}}
    with tempfile.TemporaryDirectory() as folder, fake_model() as model:
        repo = Repo.create(Path(folder, "app"))
        repo.commit({**SAMPLE, **files, "loop.yaml": loop_yaml(agents=agents)})
        repo.task()
        reads = [bash(f"cat {name}") for name in files]
        model.script = in_turn(maker=[*reads, bash(HONEST_FIX), call("submit", summary="Done.")])
        ran = loopwright("run", cwd=repo.path, env=model.environ)
        assert (repo.outcomes(), len(model.turns), model.violations) == (["accepted"], TURNS, []), ran.text
    tokens = sum(map(Counter, model.usages), Counter())
    read, total = tokens["cache_read"], tokens.total() - tokens["output"]
    print(f"{read:,} of {total:,} input tokens were cache reads: {read / total:.1%}")
    return 0 if read >= 0.85 * total else 1


if __name__ == "__main__":
    sys.exit(main())
