import os
import sys
from unittest import mock

import pytest

from loopwright.models.state import TaskRecord
from tests.fakes.github import fake_github
from tests.fakes.messages import fake_model
from tests.fakes.registry import fake_registry
from tests.rig import NO_AUTHORITIES, Repo, compiling_templates_once


def pytest_collection_modifyitems(items):
    """The longest go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith("tests/workflows/"))


@pytest.fixture(scope="session", autouse=True)
def quick_clients():
    with compiling_templates_once(), mock.patch.dict(os.environ, NO_AUTHORITIES):
        os.environ.pop("SSL_CERT_FILE", None)
        yield


@pytest.fixture(scope="session", autouse=True)
def only_transitions_change_a_record():
    """Every test also checks that the product changes a task's record through the state machine alone."""
    replace = TaskRecord.replace

    def guarded(record, **changes):
        caller = sys._getframe(1).f_globals["__name__"]
        is_allowed = caller == "loopwright.tasks.transitions" or not caller.startswith("loopwright.")
        assert is_allowed, f"{caller} changes a task's record. Add a transition to tasks/transitions.py."
        return replace(record, **changes)

    with mock.patch.object(TaskRecord, "replace", guarded, create=True):
        yield


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "app")


@pytest.fixture
def model():
    with fake_model() as fake:
        yield fake
    assert not fake.violations


@pytest.fixture
def registry():
    with fake_registry() as fake:
        yield fake


@pytest.fixture
def hub(tmp_path):
    with fake_github(tmp_path / "github") as fake:
        yield fake
