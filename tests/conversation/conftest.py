import pytest

from tests.fakes.github.actions import project, tick
from tests.fakes.messages import making
from tests.rig import HONEST_FIX


@pytest.fixture
def loop(hub, model):
    """Runs one whole tick with scripted agents. Given settings, it commits them first."""
    model.script = making(HONEST_FIX)

    def loop(env=None, files=None, **settings):
        if settings or files or not hub.tip("main"):
            hub.commit(project(agents={}, **settings) | (files or {}))
        ran = tick(hub, **{**model.environ, **(env or {})})
        assert ran.code == 0, ran.text
        return ran

    return loop


@pytest.fixture
def issue(hub):
    return hub.open_issue("add subtracts", "`add(1, 2)` should be 3.", ["agent:queued"], "visitor")
