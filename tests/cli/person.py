"""A maintainer at the terminal, with one task published for them."""

import io
import sys
from types import SimpleNamespace
from unittest import mock

from tests.fakes.github.actions import project
from tests.rig import Repo, git, loopwright

TASK = "`add(1, 2)` should be 3.\n\n## Human checks\n- The name still reads well\n"


class Person:
    def __init__(self, clone, env=None, flags=()):
        self.clone, self.env, self.flags = clone, env or {}, flags

    def __call__(self, *args, typing=None, **env):
        """With `typing`, there is a terminal."""
        stream = _Terminal if typing else io.StringIO
        with (
            mock.patch.object(sys, "stdin", stream(typing)),
            mock.patch("tests.rig.io", SimpleNamespace(StringIO=stream)),
        ):
            return loopwright(
                *args, *self.flags, cwd=self.clone.path, env={**self.env, "TERM": "dumb", **env}
            )


class _Terminal(io.StringIO):
    def isatty(self):
        return True


def locally(repo, **settings):
    repo.commit(project(**settings))
    return Person(repo)


def on_github(hub, **settings):
    hub.commit(project(**settings))
    git(hub.folder, "clone", "--quiet", hub.repo.path, "own")
    env = {**hub.environ, "GITHUB_TOKEN": hub.token("maintainer")}
    return Person(Repo(hub.folder / "own"), env, ("--repo", hub.name))


def published_locally(repo, **settings):
    person = locally(repo, **settings)
    repo.task(text=f"# add subtracts\n\n{TASK}")
    assert person("run").code == 0
    return person


def published_on_github(hub, **settings):
    person = on_github(hub, **settings)
    hub.open_issue("add subtracts", TASK, ["agent:queued"])
    assert person("run").code == 0
    return person
