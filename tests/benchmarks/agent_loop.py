"""python -m tests.benchmarks.agent_loop: Loopwright beside mini-swe-agent, on one scripted task.

It installs mini-swe-agent from PyPI into a folder that it then removes.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks.agent_loop_task import STEPS, SUMMARY, TASK, is_fixed, project
from tests.benchmarks.measuring import measured, median, verdict
from tests.fakes.loopback import QuietHandler, serving
from tests.fakes.messages import bash, call, fake_model
from tests.rig import PATH, ROOT, Repo

PEER = ["mini-swe-agent==2.4.6", "litellm==1.114.2"]
MODEL = "claude-sonnet-5-6"
ROUNDS = 3


def install_peer(folder):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", folder, *PEER], check=True)


@contextmanager
def no_downloads():
    """Variables that send whatever is not for loopback to a proxy, which refuses it and fails the run."""
    asked = []

    class Proxy(QuietHandler):
        def do_CONNECT(self):
            asked.append(self.path)
            self.answer(403, b"")

        do_GET = do_POST = do_CONNECT

    with serving(Proxy) as url:
        yield {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1"}
    assert not asked, asked


def ours(repo, env, _):
    """All of `loopwright run`: the plan, the maker in its sandbox, the proof, the gate and the branch."""
    repo.task(text=TASK)
    env = {**env, "PYTHONPATH": ROOT / "src"}
    cost, said = measured([sys.executable, "-m", "loopwright", "run"], repo.path, env)
    assert repo.outcomes() == ["accepted"], said
    [branch] = (name for name in repo.branches() if name.startswith("agent/"))
    return cost, repo.git("show", f"{branch}:lib/textwrap.py")


def theirs(repo, env, peer):
    """Its defaults, but that it asks nothing, fails at once and uses the lists that it came with."""
    env = {
        **env,
        "MSWEA_CONFIGURED": "true",
        "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "1",
        # Its own sum of the cost fails with this litellm. The bill is the fake's.
        "MSWEA_COST_TRACKING": "ignore_errors",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    }
    options = ["--yolo", "--exit-immediately", "--model", f"anthropic/{MODEL}", "--task", TASK]
    cost, _ = measured([peer / "bin/mini", *options], repo.path, env)
    return cost, (repo.path / "lib/textwrap.py").read_text()


AGENTS = {
    "Loopwright": (ours, [call("submit", summary=SUMMARY)]),
    "mini-swe-agent": (theirs, [SUMMARY, bash("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")]),
}


def play(agent, ending, peer):
    """The cost of one run, and the fake's count of its tokens and dollars."""
    replies = [*([said, bash(command)] for said, command in STEPS), ending]
    with tempfile.TemporaryDirectory() as folder, fake_model() as model, no_downloads() as proxies:
        repo = Repo.create(Path(folder, "app"))
        repo.commit(project())
        model.script = lambda turn: replies[turn.number]
        env = {"PATH": PATH, "HOME": Path(folder, "home"), **model.environ, **proxies}
        cost, source = agent(repo, env, peer)
    assert (is_fixed(source), len(model.turns), model.violations) == (True, len(replies), [])
    assert all(usage["cache_read"] for usage in model.usages[1:]), "A call went without the cache."
    return cost, sum(map(Counter, model.usages), Counter()), model.bill


def main():
    with tempfile.TemporaryDirectory() as folder:
        install_peer(peer := Path(folder, "peer"))
        # The first round compiles the bytecode of both, and is not counted.
        _, *rounds = ([play(*agent, peer) for agent in AGENTS.values()] for _ in range(1 + ROUNDS))
    print(f"{len(STEPS) + 1} steps, medians of {ROUNDS}")
    results = []
    for name, runs in zip(AGENTS, zip(*rounds, strict=True), strict=True):
        costs, tokens, bills = zip(*runs, strict=True)
        results.append((median(costs), bills[0]))
        print(f"{name:15}{median(costs)}  ${bills[0]:.4f} for {tokens[0].total():,} tokens {dict(tokens[0])}")
    (cost, bill), (peer_cost, peer_bill) = results
    return verdict(
        {
            "less wall time": cost.wall < peer_cost.wall,
            "less CPU time": cost.cpu < peer_cost.cpu,
            "less memory": cost.megabytes < peer_cost.megabytes,
            "a bill within 10%": bill <= 1.1 * peer_bill,
        }
    )


if __name__ == "__main__":
    sys.exit(main())
