"""State branches that a release wrote against the fakes. Every later release must open them as they are."""

from pathlib import Path

FROZEN = ("version-1", "version-1-loop-memory")


def frozen_files(name):
    folder = Path(__file__).with_name(name)
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def on_state_branch(repo, files):
    repo.git("switch", "--quiet", "--orphan", "loopwright/state")
    repo.commit(files)
    repo.git("switch", "--quiet", "main")
