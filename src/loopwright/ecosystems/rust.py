"""Rust, with Cargo. Its results come from what `cargo test` prints, and its tests may stand in the source."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from loopwright.ecosystems.base import CANARY, Canary, Ecosystem
from loopwright.ecosystems.commands import Command
from loopwright.ecosystems.project import Project, Sourced, Suggestion, step_of
from loopwright.ecosystems.regions import Region, check_tables, lines_of, with_regions_of
from loopwright.ecosystems.reported_test import ReportedTest

_CARGO_TARGET = re.compile(r"(?m)^ +(?:Running .*[/\\](\w+)-[0-9a-f]+(?:\.exe)?\)|Doc-tests \S+)$")

_CARGO_TEST = re.compile(r"(?m)^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (\w*)")

_LITERAL = re.compile(
    r"""(?s)//[^\n]*|/\*.*?(?:\*/|\Z)|\bb?r(#*)".*?(?:"\1|\Z)|"(?:\\.|[^"\\])*+"?|'(?:\\.[^'\n]{0,8}|[^'\\])'"""
)

_TEST_ATTRIBUTE = re.compile(
    r"#\[(?:cfg\((?:all\((?:[^()]*, *)?)?test\b|(?:\w+::)*(?:test|rstest|test_case)\b)"
)

_ITEM = re.compile(
    r"\s*(?:pub(?:\([^)]*\))? +)?(?:(?:const|async|unsafe|extern) +)*"
    r"((?:fn|struct|enum|trait|mod|type|const|static|macro_rules!) +\w+|impl\b[^{]*)"
)

_PACKAGING = r"package|lib|bin|example|features|target|patch|workspace(?!\.lints)|(\w+-)?dependencies"
"""The tables of Cargo.toml that describe the package. Any other is taken to configure a check."""
_TESTS = r"cargo (?:test|nextest run|llvm-cov)"
_SPECIAL = r" (?:\+|-Z|--(?:target|doc|no-run|fix|no-default-features)(?![\w-]))|nightly|unstable"
"""Signs of a command for another platform or compiler, or for a part of the package."""
_CANARY_TEXT = f"""
#[test]
fn {CANARY}() {{
    assert_eq!(1, 2);
}}
"""


class Rust(Ecosystem):
    suffixes = (".rs",)
    manifests = ("**/Cargo.toml",)
    test_settings = ("**/{,.}{clippy,rustfmt,nextest}.{ini,toml}", "**/.cargo/config*")
    untested = ("**/build.rs",)
    cannot_load = ("could(?: not|n't) compile",)
    suppressions = (r"#!?\[(?:cfg_attr\([^\n]{0,100})?(?:allow\(|expect\(|ignore\b|coverage\(off)",)
    linters = (r"cargo (?:clippy|fmt|check|build|doc)",)
    progress_lines = (r"test .* \.\.\. ok", r" +Compiling .*")
    test_commands = (_TESTS,)
    complaints = (r"^ *--> ", r"^Diff in ")
    has_inline_tests = True
    canary = Canary(r"#\[test\]", _CANARY_TEXT)
    # The tests themselves, and trait bounds, which use `+`.
    never_mutated = (r"(?s:#\[cfg\(test\)\].*)", r"\b(?:impl|dyn|where|fn)\b.*")
    home_variables = ("RUSTUP_HOME",)
    default_homes = {"RUSTUP_HOME": ".rustup"}
    other_variables = ("RUSTUP_TOOLCHAIN",)
    certificate_variables = ("CARGO_HTTP_CAINFO",)

    def suggest(self, project: Project) -> Suggestion | None:
        if not project.has("Cargo.toml"):
            return None
        fetch = "cargo fetch --locked" if project.has("Cargo.lock") else "cargo fetch"
        usual = [each for each in project.runs(r"cargo \S+") if not re.search(_SPECIAL, each.text)]
        own = next((each for each in usual if each.matches(_TESTS)), Command((), "Cargo.toml"))
        test = shlex.join(["cargo", "test", "--offline", "--workspace", "--no-fail-fast", *_features(own)])
        steps = [step_of(replace(own, cwd="."), test, only=f"{test} --tests -- {{tests}}")]
        for linter in (r"cargo clippy", r"cargo fmt\b.* --check"):
            steps += [step_of(each, each.text) for each in usual if each.matches(linter)][:1]
        return Suggestion("Rust", [Sourced(fetch, "Cargo.toml")], steps)

    def tests_in_output(self, output: str) -> list[ReportedTest]:
        _, *parts = _CARGO_TARGET.split(output)
        targets = zip(parts[::2], parts[1::2], strict=True)
        return [test for target, text in targets for test in _tests_of(target or "", text)]

    def leaving_out(self, command: str, tests: Sequence[ReportedTest]) -> str | None:
        skips = shlex.join(f"--skip={test.name}" for test in tests)
        return (skips if " -- " in command else f"-- {skips}") if "cargo test" in command else None

    def inline_tests(self, text: str) -> list[Region]:
        return _test_regions(text)

    def may_host_canary(self, is_test_file: bool, is_changed: bool) -> bool:
        return is_test_file or is_changed

    def with_checks_of(self, name: str, text: str | None, donor: str | None, commands: str) -> str | None:
        if name != "Cargo.toml":
            return None
        return with_regions_of(text, donor, lambda version: check_tables(version, _PACKAGING))


def _features(command: Command) -> list[str]:
    if "--all-features" in command.words:
        return ["--all-features"]
    return [f"--features={names}" for names in command.values_of("--features", "-F") if names]


def _tests_of(target: str, text: str) -> Iterator[ReportedTest]:
    """One target's results. The closing list of failures decides, since output can hide a test's result."""
    listing, _, failures = text.partition("\nfailures:\n")
    failed = {line.strip() for line in failures.rpartition("\nfailures:\n")[2].splitlines()}
    said = dict(re.findall(r"(?ms)^---- ([^\n]+) stdout ----$(.*?)(?=^---- |\Z)", failures))
    finished = "\ntest result: " in text
    for name, word in sorted(_CARGO_TEST.findall(listing), key=lambda found: _in_order(found[0])):
        has_failed = word == "FAILED" or name in failed
        if has_failed or finished or word in ("ok", "ignored"):
            yield ReportedTest(
                target,
                _in_order(name)[0],
                "failed" if has_failed else "skipped" if word == "ignored" else "passed",
                "" if target else name.partition(" - ")[0],
                message=said.get(name, ""),
            )


def _in_order(name: str) -> tuple[str, int]:
    """A test's name without its line number, and that number. Any edit above a doctest moves it."""
    found = re.fullmatch(r"(.*?) \(line (\d{1,9})\)", name)
    return (found[1], int(found[2])) if found else (name, 0)


def _test_regions(text: str) -> list[Region]:
    """Items that are compiled only for tests, and doc comments."""
    code = _LITERAL.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)
    if "#![cfg(test)]" in code:
        return [Region("", 0, len(text))]
    regions, at = [], 0
    while found := _TEST_ATTRIBUTE.search(code, at):
        at = _item_end(code, found.start())
        line = code.rfind("\n", 0, found.start()) + 1
        is_alone = not code[line : found.start()].strip()
        start = _with_preamble(text, line) if is_alone else found.start()
        heading = re.split(r"[{;=]", re.sub(r"#\[.*?\]", "", code[found.start() : at]), maxsplit=1)[0]
        rest_of_line = re.compile(r"[ \r]*\n|").match(code, at)
        at = rest_of_line.end() if rest_of_line else at
        regions.append(
            Region(" ".join(heading.split()), start, at, "free" if line == found.start() else "nested")
        )
    return [*regions, *_doc_comments(text)]


def _item_end(code: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"[(\[{}\]);]").finditer(code, start):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth < 0:
            return mark.start()
        if depth == 0 and mark[0] in "};":
            return mark.end() + (mark[0] == "}" and code.startswith(";", mark.end()))
    return len(code)


def _with_preamble(text: str, start: int) -> int:
    """Where an item starts, counting its attributes, its comments and the blank lines above."""
    while start:
        above = text.rfind("\n", 0, start - 1) + 1
        if not re.fullmatch(r"#\[.*\]|//(?!!).*|", text[above:start].strip()):
            break
        start = above
    return start


def _doc_comments(text: str) -> Iterator[Region]:
    if inner := re.search(r"(?m)(?:^//!.*\n)+", text):
        yield Region("//!", *inner.span(), "doc")
    at, doc, owner = 0, None, ""
    for line in lines_of(text):
        words = line.lstrip()
        if words.startswith("///"):
            doc = (doc[0] if doc else at, at + len(line))
        elif words.startswith("#["):
            doc = doc or (at, at)
        else:
            if item := _ITEM.match(line):
                owner = item[1].strip() if words == line else owner
                yield Region(f"{owner}/{item[1].strip()}", *(doc or (at, at)), "doc")
            elif doc and doc[0] < doc[1]:
                yield Region(f"{owner}/{words.strip()}", *doc, "doc")
            doc = None
        at += len(line)
