"""Per-test results, from JUnit XML or from what a runner prints."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from loopwright.ecosystems import ECOSYSTEMS, any_of
from loopwright.ecosystems.reported_test import ReportedResult, ReportedTest

CANNOT_LOAD = any_of(lambda each: each.cannot_load, re.IGNORECASE)
_NOT_XML = re.compile(
    rb"[\x01-\x08\x0b\x0c\x0e-\x1f]|(?<=[^\x00]{2})\x00|\xef\xbf[\xbe\xbf]"
    rb"|&#(?:x0*(?:[0-8bcefBCEF]|1[0-9a-fA-F])|0*(?:[0-8]|1[124-9]|2[0-9]|3[01]));"
)
"""Characters that XML forbids. Runners copy them from failures' messages, colour codes above all."""
_STATUSES: dict[str, ReportedResult] = {
    **dict.fromkeys(("", "run", "ok", "pass", "passed", "success", "completed"), "passed"),
    **dict.fromkeys(("fail", "failed", "failure", "error"), "failed"),
}
"""Any other, such as CTest's `disabled`, means that the test did not run."""


def cannot_load(test: ReportedTest) -> bool:
    """Whether it failed because something could not be imported or compiled."""
    return test.result == "failed" and (test.is_file or bool(CANNOT_LOAD.search(test.message)))


def cases_in_output(output: str) -> list[ReportedTest]:
    return [test for each in ECOSYSTEMS for test in each.tests_in_output(output)]


def by_name(cases: Iterable[ReportedTest], has_passed: bool = False) -> dict[str, ReportedTest]:
    """The tests by name. Tests of the same name are numbered, so that one cannot stand in for another.

    Only in a run that `has_passed` is a pass after failures of that name a retry of the same test.
    """
    listed: dict[str, list[ReportedTest]] = defaultdict(list)
    for case in cases:
        same = listed["::".join(filter(None, (case.group, case.name)))]
        if has_passed and case.result == "passed" and same and all(each.result == "failed" for each in same):
            same[:] = [replace(case, is_flaky=True)]
        else:
            same.append(case)
    return {
        f"{name} #{number}" if number > 1 else name: case
        for name, same in listed.items()
        for number, case in enumerate(same, 1)
    }


def junit_cases(content: bytes) -> list[ReportedTest] | None:
    """The tests in a JUnit report, or None if it is not one. Header totals are unreliable, and ignored."""
    try:
        return list(_walk(ElementTree.fromstring(_NOT_XML.sub(b"", content)), ()))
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
    stated = {_STATUSES.get(element.get(key, "").lower(), "skipped") for key in ("status", "result")}
    result: ReportedResult = "skipped" if skip is not None or "skipped" in stated else "passed"
    if (faults or "failed" in stated) and not is_todo:
        result = "failed"
    is_flaky = any(child.tag in ("flakyFailure", "flakyError") for child in element)
    group, name, file = (element.get(key, "") for key in ("classname", "name", "file"))
    test = ReportedTest(group, name, result, file, message=message, is_flaky=is_flaky)
    for ecosystem in ECOSYSTEMS:
        test = ecosystem.from_junit(test, suites)
    return test
