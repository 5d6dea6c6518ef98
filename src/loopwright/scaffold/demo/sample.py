"""Make the sample repository."""

from importlib.resources import files
from pathlib import Path

import yaml

from loopwright.errors import LoopError
from loopwright.models.config import CONFIG_FILE
from loopwright.workspace.git import EMAIL, NAME, run_git


def make_sample(folder: Path, sandboxed: bool) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise LoopError(f"{folder} is not empty.", "Give `--dir` a new or empty folder.")
    contents = yaml.safe_load(files(__package__).joinpath("sample.yaml").read_bytes())
    contents[CONFIG_FILE] += "" if sandboxed else "sandbox: none\n"
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    identity = ("-c", f"user.name={NAME}", "-c", f"user.email={EMAIL}")
    run_git("init", "--quiet", "--initial-branch=main", cwd=folder)
    run_git("add", "--all", cwd=folder)
    run_git(*identity, "commit", "--quiet", "--message", "Start the sample shop", cwd=folder)
