"""Per-test results from what unittest, and so Django, prints when it is verbose."""

import re

from loopwright.ecosystems.reported_test import ReportedResult, ReportedTest

_TEST = r"(\S+) \(([\w.<>]+)\)"
_STARTS = re.compile(rf"(?m)(?:^|(?<= \.\.\. )){_TEST}(?=(?:\n.*)? \.\.\. )")
_FAILS = re.compile(rf"(?ms)^={{70}}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): {_TEST}(.*?)(?=^={{70}}$|\Z)")
_SUMMARY = re.compile(r"(?m)^-{70}\nRan (\d{1,9}) tests? in \S+\n\n(?:OK|FAILED|NO TESTS RAN)\b.*")
_DID_NOT_RUN = re.compile(r"""(?m)(?:^| \.\.\. )(?:skipped ['"].*|expected failure)$""")
_UNLOADED = "unittest.loader."


def tests_in(output: str) -> list[ReportedTest]:
    tests, start = [], 0
    for summary in _SUMMARY.finditer(output):
        tests += _tests_of(output[start : summary.start()], ran=int(summary[1]))
        start = summary.end()
    return tests


def _tests_of(text: str, ran: int) -> list[ReportedTest]:
    """One run's results. The closing list of failures decides, since output can hide a test's result."""
    failures = {(name, place): said for name, place, said in _FAILS.findall(text)}
    first_failure = _FAILS.search(text)
    _, *parts = _STARTS.split(text[: first_failure.start()] if first_failure else text)
    started = list(zip(parts[::3], parts[1::3], parts[2::3], strict=True))
    # A run that is not verbose names only its failures, and the rest would seem to be gone.
    if len(started) < ran:
        return []
    results: dict[tuple[str, str], ReportedResult] = {
        (name, place): "skipped" if _DID_NOT_RUN.search(rest) else "passed" for name, place, rest in started
    }
    results |= dict.fromkeys(failures, "failed")
    return [_test(*key, result, failures.get(key, "")[-500:]) for key, result in results.items()]


def _test(name: str, place: str, result: ReportedResult, message: str) -> ReportedTest:
    if place.startswith(_UNLOADED):
        return ReportedTest("", name, result, is_file=True, message=message)
    # Since Python 3.11 the place ends in the test's name.
    return ReportedTest(place.removesuffix(f".{name}"), name, result, message=message)
