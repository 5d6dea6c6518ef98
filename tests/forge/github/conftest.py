import pytest

from tests.fakes.github.actions import CALLER
from tests.rig import HONEST_FIX, SAMPLE, by_command, loop_yaml


@pytest.fixture
def issue(hub):
    """A queued issue, in a repository whose maker can fix it."""
    hub.commit({**SAMPLE, **CALLER, "loop.yaml": loop_yaml(agents=by_command(HONEST_FIX))})
    return hub.open_issue("add subtracts", "`add(1, 2)` should be 3.", ["bug", "agent:queued"], "visitor")
