import os
from unittest import mock

import pytest

from tests.fakes.github import fake_github
from tests.fakes.messages import fake_model
from tests.rig import NO_AUTHORITIES, Repo, compiling_templates_once


def pytest_collection_modifyitems(items):
    """The longest go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith("tests/workflows/"))


@pytest.fixture(scope="session", autouse=True)
def quick_clients():
    with compiling_templates_once(), mock.patch.dict(os.environ, NO_AUTHORITIES):
        os.environ.pop("SSL_CERT_FILE", None)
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
def hub(tmp_path):
    with fake_github(tmp_path / "github") as fake:
        yield fake
