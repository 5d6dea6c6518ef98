"""Per-test results, from JUnit XML."""

from typing import Literal
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException, ElementTree

Result = Literal["passed", "failed", "skipped"]
_WORST_LAST: tuple[Result, ...] = ("passed", "skipped", "failed")


def junit_results(content: bytes) -> dict[str, Result] | None:
    """None if it is no report. Cases are counted one by one, since header totals are unreliable."""
    try:
        root = ElementTree.fromstring(content)
    except (ParseError, DefusedXmlException):
        return None
    results: dict[str, Result] = {}
    for case in root.iter("testcase"):
        name = "::".join(filter(None, (case.get("classname"), case.get("name"))))
        marks = {child.tag for child in case}
        result: Result = (
            "failed" if marks & {"failure", "error"} else "skipped" if "skipped" in marks else "passed"
        )
        results[name] = max(result, results.get(name, result), key=_WORST_LAST.index)
    return results
