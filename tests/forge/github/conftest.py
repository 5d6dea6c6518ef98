import pytest

from loopwright.forge.github.forge import GitHubForge
from tests.fakes.github.actions import project


@pytest.fixture
def issue(hub):
    """A queued issue, in a repository whose maker can fix it."""
    hub.commit(project())
    return hub.open_issue("add subtracts", "`add(1, 2)` should be 3.", ["bug", "agent:queued"], "visitor")


@pytest.fixture
def forge_with(hub, tmp_path):
    return lambda **env: GitHubForge(hub.name, {**hub.environ, **env}, tmp_path / "forge", shallow=True)


@pytest.fixture
def forge(forge_with):
    return forge_with()
