import pytest

from tests.workflows.runner import Runner


@pytest.fixture
def runner(tmp_path, hub):
    return Runner(tmp_path / "runner", hub)
