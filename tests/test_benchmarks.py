"""The command that runs the benchmarks. None of them runs here."""

from subprocess import CompletedProcess

import pytest
from click.testing import CliRunner

from tests.benchmarks.__main__ import benchmarks, main
from tests.rig import ROOT


@pytest.fixture
def started(monkeypatch):
    """Of the benchmarks, `gate` misses its target."""
    commands = []

    def run(command, **_):
        commands.append(command[2:])
        return CompletedProcess(command, int(command[2].endswith(".gate")))

    monkeypatch.setattr("subprocess.run", run)
    return commands


@pytest.mark.parametrize(
    ("words", "code", "line"),
    [
        ([], 1, "gate FAILED"),
        (["--skip", "gate"], 0, "excerpt left out: it needs --logs FOLDER"),
        (["cache"], 0, "gate left out: not chosen"),
        (["duplicates"], 1, "duplicates left out: it needs --reports FOLDER"),
    ],
)
def test_it_says_what_failed_and_what_was_left_out(started, words, code, line):
    ran = CliRunner().invoke(main, words)
    assert (ran.exit_code, line in " ".join(ran.output.split())) == (code, True)


def test_a_data_set_reaches_its_benchmark(started, tmp_path):
    CliRunner().invoke(main, ["excerpt", "--logs", str(tmp_path)])
    assert started == [["tests.benchmarks.excerpt", "quality", str(tmp_path.resolve())]]


def test_the_page_names_every_benchmark():
    page = (ROOT / "docs/benchmarks.md").read_text()
    assert [name for name in benchmarks() if f"`{name}`" not in page] == []
