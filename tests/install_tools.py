"""Install the programs and API descriptions that the tests need, into the folder given."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from rattler import VirtualPackage, install, solve

PROGRAMS = ["act ==0.2.87", "actionlint ==1.7.12", "bubblewrap", "nodejs 22.*", "postgresql", "shellcheck"]
DESCRIPTIONS = [
    "@octokit/openapi@24.0.0",
    "@octokit/graphql-schema@16.0.0",
    "@octokit/webhooks-examples@7.6.1",
]
CLAUDE_CODE = "@anthropic-ai/claude-code@2.1.358"


async def install_programs(prefix):
    # Rust and Go are large, so a machine's own are used.
    wanted = PROGRAMS + ([] if shutil.which("cargo") else ["rust", "gcc"])
    wanted += [] if shutil.which("go") else ["go-nocgo"]
    records = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


def warm_action_cache(cache):
    """The workflow tests have no network, and install the action's environment once for every job."""
    uv = [sys.executable, "-m", "uv", "--quiet", "--no-config", "--cache-dir", cache]
    lock = Path(__file__).parent.parent / "requirements.lock"
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(
            [*uv, "pip", "install", "--target", scratch, "--require-hashes", "-r", lock], check=True
        )
    # uv links whatever its unpacked wheels hold, so each job gets this bytecode too.
    compiling = ["-m", "compileall", "-qq", "-j0", "--invalidation-mode=unchecked-hash"]
    subprocess.run([sys.executable, *compiling, *cache.glob("archive-*")], check=True)


def main(folder):
    warm_action_cache(folder / "action-cache")
    programs = folder / "programs"
    asyncio.run(install_programs(programs))
    for prefix, packages in ((folder, DESCRIPTIONS), (folder / "claude-code", [CLAUDE_CODE])):
        subprocess.run(
            ["npm", "install", "--silent", "--no-save", "--ignore-scripts", "--prefix", prefix, *packages],
            env={**os.environ, "PATH": f"{programs / 'bin'}{os.pathsep}{os.environ['PATH']}"},
            check=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
    # rattler's worker threads can crash the interpreter as it shuts down.
    os._exit(0)
