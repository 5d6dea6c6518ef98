"""Configuration with every key of version 1. The files are frozen: each later release must read them."""

from pathlib import Path

import pytest
import yaml

from loopwright.loops.config import load_config
from loopwright.models.load import load_gate


@pytest.mark.parametrize(
    ("name", "load"), [("loop.yaml", load_config), ("gate.yaml", lambda content: load_gate(content).rules)]
)
def test_version_1_is_read_whole(name, load):
    content = (Path(__file__).with_name("version-1") / name).read_bytes()
    read = load(content).model_dump(mode="json", by_alias=True, exclude_unset=True)
    assert read == yaml.safe_load(content)
