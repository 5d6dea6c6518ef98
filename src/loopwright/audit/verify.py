"""The sandbox starts, and `verify` passes in it, and fails when the code is broken."""

import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import islice
from pathlib import Path

from loopwright.audit.findings import Found, Problem, Unchecked, some
from loopwright.audit.mutations import broken, likely_tested
from loopwright.audit.subject import Subject
from loopwright.errors import LoopError, PatchError
from loopwright.models.config import CONFIG_FILE
from loopwright.proof.baseline import run_baseline
from loopwright.proof.crossed_trees import text_of, with_texts
from loopwright.proof.diagnosis import diagnosis_of, with_explaining_lines
from loopwright.proof.file_kinds import matcher_for_tests
from loopwright.proof.step_runner import Worktree
from loopwright.proof.verification import StepRun, applies, run_step, timeout_after
from loopwright.text.console import printable
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.preparation import prepared, setup_secrets
from loopwright.workspace.sandbox import Folders
from loopwright.workspace.shell import Shell

MOST_BROKEN, _MOST_READ = 20, 100


def _start_sandbox(subject: Subject) -> None:
    with tempfile.TemporaryDirectory(prefix="loopwright-") as root:
        folders = Folders(Path(root).resolve())
        for folder in (folders.work / ".git", folders.home, folders.tmp, folders.private):
            folder.mkdir(parents=True)
        done = Shell(folders, subject.config, subject.environ, 60, threading.Event()).run("true", 60)
    if not done.ok:
        raise LoopError(
            f"The sandbox cannot start: {done.output.strip()}", f"Check `sandbox` in {CONFIG_FILE}."
        )


class VerifyChecks:
    """One throw-away checkout, which lasts as long as `stack`. Its checks are made in this order."""

    def __init__(self, subject: Subject, stack: ExitStack) -> None:
        self._subject, self._stack = subject, stack
        self._can_run = False
        self._green: Sequence[StepRun] = ()

    def sandbox_starts(self) -> Found:
        if self._subject.config.sandbox == "none":
            yield Problem("`sandbox: none` switches the sandbox off.", f"Remove it from {CONFIG_FILE}.", "L3")
        else:
            try:
                _start_sandbox(self._subject)
            except LoopError as error:
                yield Problem(error.cause, error.fix)
                return
        self._can_run = True

    @cached_property
    def _checkout(self) -> Checkout:
        it = self._subject
        return self._stack.enter_context(
            prepared(it.forge.mirror, it.commit, it.config, it.environ, threading.Event(), say=it.say)
        )

    def _require_a_run(self) -> None:
        config = self._subject.config
        if self._subject.quick:
            raise Unchecked("`--quick` does not run `verify`.", "Run the audit without it.")
        if not self._can_run:
            raise Unchecked("The sandbox does not start.")
        if missing := sorted({*config.setup_secrets} - {*setup_secrets(config, self._subject.environ)}):
            raise Unchecked(f"`setup` needs {some(missing)}.", "Export that, and run the audit again.")

    def passes(self) -> Found:
        config = self._subject.config
        if not config.verify:
            yield Problem(
                "There is no `verify` command.", f"Put the one that runs your tests in {CONFIG_FILE}."
            )
            return
        self._require_a_run()
        try:
            runs = run_baseline(self._checkout, config, None)
        except LoopError as error:
            yield Problem(with_explaining_lines(*error.cause.partition("\n")[::2]), error.fix)
            return
        found = {number: diagnosis_of(run) for number, run in enumerate(runs, 1)}
        self._green = () if any(found.values()) else runs
        for number, diagnosis in found.items():
            if diagnosis:
                log = self._keep_log(number, runs[number - 1])
                yield Problem(f"{diagnosis.cause}\nThe whole log: {log}", diagnosis.fix)

    def _keep_log(self, number: int, run: StepRun) -> Path:
        """Write a command's output beside the private copy of the repository, over the last audit's."""
        log = self._subject.forge.mirror.directory.parent / f"verify-{number}.log"
        log.write_text(printable(run.done.output), encoding="utf-8")
        return log

    def notices(self) -> Found:
        if self._subject.config.verify:
            self._require_a_run()
        if not self._green:
            raise Unchecked("`verify` does not pass on the code as it is.")
        if not (texts := self._broken_texts()):
            raise Unchecked("No source file was found that the audit knows how to break.")
        first = next(iter(texts))
        try:
            for paths in [[first], list(texts)][: len(texts)]:
                if red := self._first_red({path: texts[path] for path in paths}, paths):
                    yield from self._confirmed(red, paths)
                    return
        except PatchError as error:
            raise Unchecked(f"The code could not be broken: {error}") from None
        yield Problem(
            f"`verify` still passes with {some(list(texts))} broken.",
            "Make it run tests of the checkout's code, not of an installed copy, and exit with their status.",
        )

    def _broken_texts(self) -> dict[str, str]:
        git, base = self._checkout.git, self._checkout.base
        paths = islice(
            likely_tested(self._subject.paths, matcher_for_tests(self._subject.config)), _MOST_READ
        )
        texts = ((path, text_of(git, base, path) or "") for path in paths)
        changed = ((path, new) for path, text in texts if (new := broken(path, text)) != text)
        return dict(islice(changed, MOST_BROKEN))

    def _first_red(self, texts: Mapping[str, str], paths: Sequence[str]) -> StepRun | None:
        """The first command that fails, of those that a patch to `paths` would meet."""
        self._show(texts, paths)
        for before in self._green:
            if applies(before.step, paths):
                what = f"with {some(paths, 1)} broken"
                run = run_step(self._checkout, before.step, what, seconds=timeout_after(before))
                if not run.green:
                    return run
        return None

    def _confirmed(self, red: StepRun, paths: Sequence[str]) -> Found:
        """Confirm that the command passes again on the unbroken code. Otherwise it has noticed nothing."""
        self._show({}, paths)
        if run_step(self._checkout, red.step, "fixed again").green:
            yield f"It failed with {some(paths)} broken."
        else:
            yield Problem(
                f"`{red.step.run}` passed once, and then failed on the same code.",
                "Make it give the same result each time that it runs in one checkout.",
            )

    def _show(self, texts: Mapping[str, str], paths: Sequence[str]) -> None:
        checkout = self._checkout
        Worktree(checkout, paths).show(with_texts(checkout.git, checkout.base, texts))
