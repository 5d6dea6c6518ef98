import threading
from contextlib import ExitStack

import pytest

from loopwright.loops.config import load_config
from loopwright.workspace.git import Git
from loopwright.workspace.preparation import prepared
from tests.rig import PATH, SAMPLE, by_command, loop_yaml, loopwright, need


@pytest.fixture(autouse=True)
def bubblewrap():
    need("bwrap")


@pytest.fixture
def home(tmp_path):
    """The home folder of whoever runs the loop."""
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def checkout_of(repo, home):
    """Commits any files, and prepares a task's checkout."""
    with ExitStack() as stack:

        def prepare(files=SAMPLE, environ=None, stop=None, **settings):
            base = repo.commit(files) if files else repo.git("rev-parse", "HEAD")
            config = load_config(loop_yaml(**settings).encode())
            environ = {"PATH": PATH, "HOME": str(home), **(environ or {})}
            source = Git(repo.path / ".git")
            checkout = stack.enter_context(prepared(source, base, config, environ, stop or threading.Event()))
            checkout.settle_in()
            return checkout

        yield prepare


@pytest.fixture
def run_loop(repo):
    """Runs the loop on one task, whose maker is a command."""

    def run(maker, files=SAMPLE, environ=None, **settings):
        repo.commit(
            {**files, "loop.yaml": loop_yaml(**{"agents": by_command(maker), "attempts": 1, **settings})}
        )
        repo.task()
        return loopwright("run", cwd=repo.path, env=environ)

    return run
