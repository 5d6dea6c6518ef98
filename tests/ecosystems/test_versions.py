import pytest

from loopwright.ecosystems.versions import Pin, pins_of
from loopwright.errors import LoopError
from loopwright.loops.config import load_config


def pins(files, stated="{}"):
    config = load_config(f"version: 1\ntoolchains: {stated}\n".encode())
    contents = {name: text if isinstance(text, bytes) else text.encode() for name, text in files.items()}
    found = pins_of(config.toolchains, contents.get)
    return {pin.tool: ">=" * pin.is_minimum + pin.version for pin in found}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (".python-version", "\ufeff# For CI\r\n3.12.4\r\n3.11\r\n", {"python": "3.12.4"}),
        (".python-version", "pypy3.10\n", {}),
        (".nvmrc", "v20.18.1\r\n".encode("utf-16"), {"node": "20.18.1"}),
        (".nvmrc", "lts/Iron", {"node": "20"}),
        (".nvmrc", "lts/*", {}),
        (".nvmrc", "20; touch file", {}),
        (".node-version", "22.x", {"node": "22"}),
        (".java-version", "1.8", {"java": "8"}),
        (".sdkmanrc", "maven=3.9.6\njava=21.0.2-tem\n", {"java": "21"}),
        (
            ".tool-versions",
            "ruby 3.3\nnodejs 22.1.0 20 # both\ngolang 1.22.3\njava temurin-17.0.9+9\npython system\n",
            {"node": "22.1.0", "go": "1.22.3", "java": "17"},
        ),
        (
            "mise.toml",
            '[tools]\npython = ["3.13", "3.12"]\ngo = {version = "1.24"}',
            {"python": "3.13", "go": "1.24"},
        ),
        ("rust-toolchain", "nightly-2025-01-31\n", {"rust": "nightly-2025-01-31"}),
        ("rust-toolchain.toml", '[toolchain]\nchannel = "1.85"\n', {"rust": "1.85"}),
        ("go.mod", "module m\n\ngo 1.21 // oldest\n", {"go": ">=1.21"}),
        ("go.mod", "module m\n\ngo 1.21\n\ntoolchain go1.24.3\n", {"go": "1.24.3"}),
        ("package.json", '{"engines": {"node": "^18.19 || >=20"}}', {"node": ">=18.19"}),
        ("package.json", '{"engines": {"node": ">=18"}, "volta": {"node": "22.2.0"}}', {"node": "22.2.0"}),
        ("package.json", "{", {}),
        ("pyproject.toml", '[project]\nrequires-python = ">= 3.12, <4"', {"python": ">=3.12"}),
    ],
)
def test_a_file_pins_a_version(name, content, expected):
    assert pins({name: content}) == expected


def test_the_configuration_comes_before_the_files():
    files = {".python-version": "3.9", ".nvmrc": "18", ".go-version": "1.22", "go.mod": "go 1.20"}
    assert pins(files, '{python: "3.10", node: system, java: 21}') == {
        "python": "3.10",
        "java": "21",
        "go": "1.22",
    }


@pytest.mark.parametrize(
    ("stated", "advice"), [("{python: 3.10}", "Put quotes"), ("{node: nightly}", "Write a version")]
)
def test_a_version_that_cannot_be_meant_is_refused(stated, advice):
    with pytest.raises(LoopError, match=advice):
        pins({}, stated)


def test_which_versions_meet_a_pin():
    versions = ["1.2", "1.2.7", "1.20.1", "1.1.9"]
    assert list(filter(Pin("go", "1.2", "").is_met_by, versions)) == ["1.2", "1.2.7"]
    assert list(filter(Pin("go", "1.2.0", "", is_minimum=True).is_met_by, versions)) == versions[:3]
