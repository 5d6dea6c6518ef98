"""Install the programs and API descriptions that the tests need, into the folder given."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve

PROGRAMS = ["act ==0.2.87", "actionlint ==1.7.12", "bubblewrap", "nodejs 22.*", "postgresql", "shellcheck"]
DESCRIPTIONS = [
    "@octokit/openapi@24.0.0",
    "@octokit/graphql-schema@16.0.0",
    "@octokit/webhooks-examples@7.6.1",
]


async def install_programs(prefix):
    records = await solve(["conda-forge"], PROGRAMS, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


def main(folder):
    programs = folder / "programs"
    asyncio.run(install_programs(programs))
    subprocess.run(
        ["npm", "install", "--silent", "--no-save", "--ignore-scripts", "--prefix", folder, *DESCRIPTIONS],
        env={**os.environ, "PATH": f"{programs / 'bin'}{os.pathsep}{os.environ['PATH']}"},
        check=True,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
    # rattler's worker threads can crash the interpreter as it shuts down.
    os._exit(0)
