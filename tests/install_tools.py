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
LARGE = {
    "cargo": ["rust"],
    "cc": ["gcc"],
    "cmake": ["cmake"],
    "go": ["go-nocgo"],
    "javac": ["openjdk 17.*"],
    "mvn": ["maven"],
}
"""The packages for each of these programs. A machine's own is used."""
DESCRIPTIONS = [
    "@octokit/openapi@24.0.0",
    "@octokit/graphql-schema@16.0.0",
    "@octokit/webhooks-examples@7.6.1",
]
SERVERS = ["mysql-client", "mysql-server 8.*", "redis-server"]
NODE_RUNNERS = ["jest@29.7.0", "jest-junit@16.0.0", "mocha@11.7.5", "vitest@3.2.4"]
PYTHON_RUNNERS = ["django==5.2.*", "pip", "setuptools", "wheel"]
MAVEN_SAMPLE = Path(__file__).parent / "proof" / "maven_sample"
CLAUDE_CODE = "@anthropic-ai/claude-code@2.1.358"


async def install_packages(prefix, wanted):
    records = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


def npm_install(prefix, packages):
    subprocess.run(
        ["npm", "install", "--silent", "--no-save", "--ignore-scripts", "--prefix", prefix, *packages],
        check=True,
    )


def install_runners(folder):
    """What the test of each toolchain needs, since it has no network."""
    asyncio.run(install_packages(folder / "servers", SERVERS))
    npm_install(folder, NODE_RUNNERS)
    uv = [sys.executable, "-m", "uv", "--quiet", "--no-config", "pip", "install", "--compile-bytecode"]
    subprocess.run([*uv, "--target", folder / "python", *PYTHON_RUNNERS], check=True)
    # Maven fetches its plugins and its test runner only when it uses them.
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(MAVEN_SAMPLE, scratch, dirs_exist_ok=True)
        maven = ["mvn", "--batch-mode", "--quiet", f"-Dmaven.repo.local={folder / 'maven'}", "clean", "test"]
        subprocess.run(maven, cwd=scratch, check=True)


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
    # What an earlier run installed is not the machine's, and would be removed if it were not asked for again.
    outside = os.pathsep.join(each for each in os.get_exec_path() if each != str(programs / "bin"))
    lacking = [
        package
        for program, packages in LARGE.items()
        if not shutil.which(program, path=outside)
        for package in packages
    ]
    asyncio.run(install_packages(programs, PROGRAMS + lacking))
    os.environ["PATH"] = f"{programs / 'bin'}{os.pathsep}{outside}"
    npm_install(folder, DESCRIPTIONS)
    npm_install(folder / "claude-code", [CLAUDE_CODE])
    install_runners(folder / "runners")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
    # rattler's worker threads can crash the interpreter as it shuts down.
    os._exit(0)
