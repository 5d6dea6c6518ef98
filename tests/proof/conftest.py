import os
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from loopwright.loops.config import load_config
from loopwright.proof.baseline import run_baseline
from loopwright.proof.prove import prove
from loopwright.workspace.git import Git
from loopwright.workspace.preparation import prepared
from tests.rig import PATH, Repo, loop_yaml, need


class Project:
    """A prepared checkout and its baseline, against which any number of patches are proven."""

    def __init__(self, stack, folder, files, settings, programs):
        need("bwrap")
        repo = Repo.create(folder / "app")
        self.files, self.said = files, []
        self.config = load_config(loop_yaml(**settings).encode())
        path = os.pathsep.join([PATH, *(str(need(program).parent) for program in programs)])
        rustup = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
        environ = {"PATH": path, "HOME": str(folder), "RUSTUP_HOME": rustup * ("cargo" in programs)}
        source, base = Git(repo.path / ".git"), repo.commit(files)
        self.checkout = stack.enter_context(
            prepared(source, base, self.config, environ, threading.Event(), say=self.said.append)
        )
        self.baseline = run_baseline(self.checkout, self.config, None)

    def prove(self, *edits, purpose="", **settings):
        """An edit is (path, old, new), where an empty `old` appends; or (path, None), which deletes."""
        texts = {}
        for path, old, *new in edits:
            text = texts.get(path, self.files.get(path, ""))
            assert old is None or old in text
            texts[path] = None if old is None else text.replace(old, *new) if old else text + new[0]
        files = {path: text if text is None else text.encode() for path, text in texts.items()}
        self.said.clear()
        head = self.checkout.git.with_files(self.checkout.base, files)
        return prove(self.checkout, self.config.replace(**settings), self.baseline, head, purpose)

    def expect(self, edits, outcome):
        """`outcome` is the verdict, then any first observation's name and some words of its meaning."""
        evidence = self.prove(*edits)
        verdict, *first = outcome
        assert evidence.verdict == verdict, evidence
        assert bool(evidence.test_changes) == (verdict == "suspect")
        assert bool(evidence.observations) == bool(first)
        if first:
            assert evidence.observations[0].name == first[0]
            assert first[1] in evidence.observations[0].meaning

    @property
    def runs(self):
        """What the last proof ran."""
        return [line.partition(": ")[0] for line in self.said]


@pytest.fixture(scope="module")
def project_of(tmp_path_factory):
    with ExitStack() as stack:
        yield lambda files, programs=(), **settings: Project(
            stack, tmp_path_factory.mktemp("proof"), files, settings, programs
        )
