import pytest

from tests.fakes.github.actions import project, tick
from tests.fakes.messages import making
from tests.rig import HONEST_FIX


@pytest.fixture
def loop(hub, model):
    """Runs one whole tick with scripted agents. Given settings, it commits them first.

    After a tick that only read comments, it also runs the one that is chained to it.
    """
    model.script = making(HONEST_FIX)

    def loop(env=None, files=None, **settings):
        if settings or files or not hub.tip("main"):
            hub.commit(project(agents={}, **settings) | (files or {}))
        chained, turns = len(hub.dispatches), len(model.turns)
        ran = tick(hub, **{**model.environ, **(env or {})})
        assert ran.code == 0, ran.text
        has_only_read = {turn.role for turn in model.turns[turns:]} == {"reader"}
        return loop(env) if has_only_read and hub.dispatches[chained:] else ran

    return loop


@pytest.fixture
def issue(hub):
    return hub.open_issue("add subtracts", "`add(1, 2)` should be 3.", ["agent:queued"], "visitor")
