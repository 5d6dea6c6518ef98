"""One stateful GitHub on loopback, beneath the real PyGithub and git, held to GitHub's own API descriptions.

| Module | Job |
|---|---|
| `records` | What GitHub remembers |
| `hub` | The repository, and what people do to it |
| `server` | Sign-in, the request log and injected faults |
| `rest`, `workflow_runs`, `openapi` | The REST routes, and their check against the OpenAPI description |
| `nodes`, `graph` | The GraphQL objects, and their execution on the official schema |
| `smart_http` | Fetch and push |
"""

from contextlib import contextmanager
from pathlib import Path

from tests.fakes.github import labels as labels
from tests.fakes.github import pull_events as pull_events
from tests.fakes.github import settings as settings
from tests.fakes.github import workflow_runs as workflow_runs
from tests.fakes.github.hub import Hub
from tests.fakes.github.server import handler_for
from tests.fakes.loopback import serving


@contextmanager
def fake_github(folder):
    """Fails on leaving if either side has departed from the descriptions."""
    hub = Hub(Path(folder))
    with serving(handler_for(hub)) as hub.url:
        try:
            yield hub
        finally:
            assert not hub.violations, "\n".join(hub.violations)
