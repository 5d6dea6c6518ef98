"""Per-test results, from JUnit XML or from what a runner prints."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from loopwright.ecosystems import ECOSYSTEMS, any_of
from loopwright.ecosystems.reported_test import ReportedResult, ReportedTest

CANNOT_LOAD = any_of(lambda each: each.cannot_load, re.IGNORECASE)


def cannot_load(test: ReportedTest) -> bool:
    """Whether it failed because something could not be imported or compiled."""
    return test.result == "failed" and (test.is_file or bool(CANNOT_LOAD.search(test.message)))


def cases_in_output(output: str) -> list[ReportedTest]:
    return [test for each in ECOSYSTEMS for test in each.tests_in_output(output)]


def by_name(cases: Iterable[ReportedTest]) -> dict[str, ReportedTest]:
    """The tests by name. Tests of the same name are numbered, so that one cannot stand in for another."""
    seen: Counter[str] = Counter()
    named = {}
    for case in cases:
        name = "::".join(filter(None, (case.group, case.name)))
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} #{seen[name]}"] = case
    return named


def junit_cases(content: bytes) -> list[ReportedTest] | None:
    """The tests in a JUnit report, or None if it is not one. Header totals are unreliable, and ignored."""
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
    faults = [child for child in element if child.tag in ("failure", "error")]
    message = " ".join(fault.get("message") or (fault.text or "")[-500:] for fault in faults)
    skip = element.find("skipped")
    # A test that is marked as to do may be reported with a failure, which its runner does not count.
    is_todo = skip is not None and skip.get("type") == "todo"
    result: ReportedResult = "failed" if faults and not is_todo else "passed" if skip is None else "skipped"
    group, name, file = (element.get(key, "") for key in ("classname", "name", "file"))
    test = ReportedTest(group, name, result, file, message=message)
    for ecosystem in ECOSYSTEMS:
        test = ecosystem.from_junit(test, suites)
    return test
