"""Cross a patch with its base: the source of one under the tests of the other."""

import posixpath
import re
from collections.abc import Container, Mapping
from dataclasses import dataclass

from loopwright.ecosystems import ECOSYSTEMS, any_of, ecosystem_of, regions
from loopwright.models.config import Config
from loopwright.models.gate import Change
from loopwright.proof.exemptions import with_exemptions_lifted
from loopwright.proof.file_kinds import (
    is_prose,
    is_test_code,
    is_test_data,
    is_test_setting,
    matcher_for_tests,
)
from loopwright.workspace.git import Git

_INSEPARABLE_TESTS = any_of(lambda each: each.inseparable_tests, re.MULTILINE)


@dataclass(frozen=True)
class CrossedTrees:
    """Trees, each named by what it holds."""

    base: str
    head: str
    old_tests: str
    """The patch's source, under the base's tests and settings."""
    old_settings: str
    """The patch, under the base's settings alone."""
    old_source: str
    """The base's source, under the patch's tests and settings."""
    source: list[str]
    """The changed files that hold source, other than prose."""
    inseparable: list[str]
    """Changed files whose tests cannot be told from their source."""


def text_of(git: Git, tree: str, path: str) -> str | None:
    content = git.read(tree, path)
    return None if content is None else content.decode(errors="surrogateescape")


def with_texts(git: Git, tree: str, texts: Mapping[str, str]) -> str:
    files = {path: text.encode(errors="surrogateescape") for path, text in texts.items()}
    return git.with_files(tree, files) if files else tree


def is_same_program(path: str, old: str | None, new: str | None) -> bool:
    """Whether only layout and comments differ."""
    return old is not None and new is not None and ecosystem_of(path).is_same_program(old, new)


def cross(
    git: Git, config: Config, base: str, head: str, changes: list[Change], hosts: Container[str]
) -> CrossedTrees:
    """Make the crossed trees. `hosts` are the files in which reports place tests."""
    is_test, commands = matcher_for_tests(config), " ".join(step.run for step in config.verify_steps)
    test_files, source, inseparable = [], [], []
    old_tests: dict[str, str] = {}
    old_source: dict[str, str] = {}
    for change in changes:
        for path in change.names:
            is_text = change.special_kind in (None, "executable")
            old, new = (text_of(git, tree, path) if is_text else None for tree in (base, head))
            if is_test(path) or (path in hosts if is_prose(path) else is_test_data(git, config, base, path)):
                test_files += [] if is_same_program(path, old, new) else [path]
            elif not is_prose(path):
                source.append(path)
                both = crossed(path, old, new, commands)
                if both:
                    old_tests |= {path: both[0]} if both[0] != (new or "") else {}
                    old_source |= {path: both[1]} if both[1] != (old or "") else {}
                if _is_inseparable(path, old or "", new or "", path in hosts):
                    inseparable.append(path)
    settings = [path for path in test_files if is_test_setting(path) or not is_test_code(path)]
    in_manifests = {path: text for path, text in old_tests.items() if not ecosystem_of(path).has_inline_tests}
    old_tests |= {
        path: text for path in test_files if (text := with_exemptions_lifted(git, base, head, path))
    }
    return CrossedTrees(
        base,
        head,
        with_texts(git, git.graft(head, base, test_files) if test_files else head, old_tests),
        with_texts(git, git.graft(head, base, settings) if settings else head, in_manifests),
        with_texts(git, git.graft(base, head, test_files) if test_files else base, old_source),
        source,
        inseparable,
    )


def crossed(path: str, old: str | None, new: str | None, commands: str) -> tuple[str, str] | None:
    """For a file of both source and tests: the new text with the old tests, and the old with the new."""
    name, language = posixpath.basename(path), ecosystem_of(path)
    for each in ECOSYSTEMS:
        with_old, with_new = (
            each.with_checks_of(name, new, old, commands),
            each.with_checks_of(name, old, new, commands),
        )
        if with_old is not None and with_new is not None:
            return with_old, with_new
    in_old, in_new = language.inline_tests(old or ""), language.inline_tests(new or "")
    if not language.has_inline_tests or in_old is None or in_new is None:
        return None
    # Inline tests come and go with their file.
    return (
        "" if new is None else regions.swapped(new, in_new, old or "", in_old),
        "" if old is None else regions.swapped(old, in_old, new or "", in_new),
    )


def _is_inseparable(path: str, old: str, new: str, is_host: bool) -> bool:
    language = ecosystem_of(path)
    if _INSEPARABLE_TESTS.search(old + new) or (is_host and language.defines_tests(old + new)):
        return True
    in_old, in_new = language.inline_tests(old), language.inline_tests(new)
    if in_old is None or in_new is None:
        return True
    nested = [
        {key for key, part in regions.keyed(found).items() if part.kind == "nested"}
        for found in (in_old, in_new)
    ]
    return bool(old) and bool(nested[1] - nested[0])
