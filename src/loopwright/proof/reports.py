"""Per-test results, from JUnit XML and from what `cargo test` prints."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

ReportedResult = Literal["passed", "failed", "skipped"]

CANNOT_LOAD = re.compile(
    r"ImportError|ModuleNotFoundError|(?:module|type object) '[\w.]+' has no attribute"
    r"|Cannot find (?:module|package)|does not provide an export|is not a (?:function|constructor)"
    r"|could(?: not|n't) compile|\[build failed\]|cannot find symbol",
    re.IGNORECASE,
)
_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")
_CARGO_TARGET = re.compile(r"(?m)^ +(?:Running .*[/\\](\w+)-[0-9a-f]+(?:\.exe)?\)|Doc-tests \S+)$")
_CARGO_TEST = re.compile(r"(?m)^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (\w*)")


@dataclass(frozen=True)
class ReportedTest:
    group: str
    """The module, class or suites that hold it."""
    name: str
    result: ReportedResult
    file: str = ""
    is_file: bool = False
    """It stands for a whole file, from which the runner heard of no test."""
    cannot_load: bool = False
    """It failed for want of something to import or compile."""

    @property
    def family(self) -> str:
        """What rows of one table share. Their own names can hold a position, which an insertion changes."""
        return "::".join(filter(None, (self.group, re.sub(r"(?s)(?<=\w)\[.*\]$", "", self.name))))


def by_name(cases: Iterable[ReportedTest]) -> dict[str, ReportedTest]:
    """Tests of the same name are numbered, so that one cannot stand in for another."""
    seen: Counter[str] = Counter()
    named = {}
    for case in cases:
        name = "::".join(filter(None, (case.group, case.name)))
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} #{seen[name]}"] = case
    return named


def junit_cases(content: bytes) -> list[ReportedTest] | None:
    """None if it is no report. Cases are counted one by one, since header totals are unreliable."""
    try:
        return list(_walk(ElementTree.fromstring(content), ()))
    except (ParseError, DefusedXmlException, RecursionError, LookupError, ValueError):
        return None


def _walk(element: Element, suites: tuple[str, ...]) -> Iterator[ReportedTest]:
    if element.tag == "testcase":
        yield _case(element, suites)
        return
    inside = (*suites, element.get("name", "")) if element.tag == "testsuite" else suites
    for child in element:
        yield from _walk(child, inside)


def _case(element: Element, suites: tuple[str, ...]) -> ReportedTest:
    group, name = element.get("classname", ""), element.get("name", "")
    faults = [child for child in element if child.tag in ("failure", "error")]
    said = " ".join(fault.get("message") or (fault.text or "")[-500:] for fault in faults)
    skip = element.find("skipped")
    # Node calls every class `test`, and reports the failure of a `todo`, which it does not count.
    is_todo = skip is not None and skip.get("type") == "todo"
    result: ReportedResult = "failed" if faults and not is_todo else "passed" if skip is None else "skipped"
    is_file = said.startswith("collection failure") or (group == "test" and bool(_SCRIPT.fullmatch(name)))
    return ReportedTest(
        "::".join((group, *suites)) if group == "test" else group,
        name,
        result,
        element.get("file", ""),
        is_file,
        result == "failed" and (is_file or bool(CANNOT_LOAD.search(said))),
    )


def cargo_cases(output: str) -> list[ReportedTest] | None:
    _, *parts = _CARGO_TARGET.split(output)
    cases = [
        case for target, text in zip(parts[::2], parts[1::2], strict=True) for case in _of(target or "", text)
    ]
    return cases if parts else None


def _of(target: str, text: str) -> Iterator[ReportedTest]:
    """A test's own output can come between its name and its result, so the closing lists decide."""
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
                cannot_load=bool(CANNOT_LOAD.search(said.get(name, ""))),
            )


def _in_order(name: str) -> tuple[str, int]:
    """A doctest is named by its line, which any edit above it moves."""
    found = re.fullmatch(r"(.*?) \(line (\d{1,9})\)", name)
    return (found[1], int(found[2])) if found else (name, 0)
