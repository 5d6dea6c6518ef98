"""What a command costs in a fresh process."""

import json
import statistics
import subprocess
import sys
import tempfile
from typing import NamedTuple

# A child's peak memory starts from that of its parent, so a small process stands between.
_LAUNCHER = """\
import json, os, sys, time
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
cost = [time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024]
os.write(int(sys.argv[1]), json.dumps(cost).encode())
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    """Seconds, those of its children included."""
    megabytes: float
    """The peak resident memory of its largest process."""

    def __str__(self):
        return f"{self.wall:6.2f} s wall {self.cpu:6.2f} s CPU {self.megabytes:5.0f} MB"


def measured(command, cwd, env):
    """The cost of a command that has to succeed, and all that it printed."""
    with tempfile.TemporaryFile() as figures:
        done = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _LAUNCHER, str(figures.fileno()), *command],
            cwd=cwd,
            env=env,
            pass_fds=[figures.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, done.stdout
        figures.seek(0)
        return Cost(*json.load(figures)), done.stdout


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def verdict(targets):
    """The exit code, from each target's words and whether it was met."""
    for target, met in targets.items():
        print(f"{'Met' if met else 'MISSED'}: {target}")
    return 0 if all(targets.values()) else 1
