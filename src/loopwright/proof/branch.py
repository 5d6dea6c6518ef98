"""Prove one commit against another, in any repository."""

import threading
from collections.abc import Callable, Mapping

from loopwright.errors import LoopError
from loopwright.models.config import Config
from loopwright.models.evidence import Evidence
from loopwright.proof.baseline import run_baseline
from loopwright.proof.prove import prove
from loopwright.workspace.git import Git, GitError
from loopwright.workspace.preparation import prepared


def prove_branch(
    source: Git,
    base: str,
    head: str,
    environ: Mapping[str, str],
    config: Config,
    say: Callable[[str], None] = lambda _: None,
) -> Evidence:
    """Judge what `head` changed since the merge base."""
    fork = _merge_base(source, base, head)
    with prepared(source, fork, config, environ, threading.Event(), say=say) as checkout:
        baseline = run_baseline(checkout, config, None)
        messages = source.word("log", "--max-count=20", "--format=%B", f"{fork}..{head}")
        return prove(checkout, config, baseline, checkout.git.apply(fork, source.diff(fork, head)), messages)


def _merge_base(source: Git, base: str, head: str) -> str:
    try:
        return source.word("merge-base", base, head)
    except GitError:
        raise LoopError(
            f"{base[:12]} and {head[:12]} share no history here.",
            "Run `git fetch --unshallow`, or in a workflow check out with `fetch-depth: 0`.",
        ) from None
