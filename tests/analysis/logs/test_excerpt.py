import random

import pytest

from loopwright.analysis.logs import excerpt
from loopwright.analysis.logs.reading import LONGEST_LINE, read_lines

PYTEST = """\
______________________ test_total ______________________
>       assert total([1, 2]) == 3
E       AssertionError: assert 4 == 3
/tmp/pytest-of-runner/pytest-3/cart.py:12: AssertionError
FAILED tests/test_cart.py::test_total - AssertionError: assert 4 == 3
1 failed, 80 passed in 2.31s"""
GO = "--- FAIL: TestTotal (0.02s)\n    cart_test.go:14: got 4, want 3\nFAIL\tshop/cart\t0.51s"
TSC = "src/cart.ts(3,9): error TS2304: Cannot find name 'total'."
LINT = "src/cart.py:3:1: F401 `os` imported but unused"
NPM = "\nnpm ERR! code ELIFECYCLE\nnpm ERR! errno 1\nnpm ERR! Test failed.  See above for more details."
NO_HOST = "curl: (6) Could not resolve host: example.org"


def job(output, after=0, script="make test"):
    lines = [
        "##[group]Run make setup",
        "##[endgroup]",
        "error: no cache, starting afresh",
        *(f"Downloading part {n}" for n in range(60)),
        f"##[group]Run {script}",
        script,
        "##[endgroup]",
        *output.split("\n"),
        *(f"test case_{n} ... ok" for n in range(after)),
        "##[error]Process completed with exit code 1.",
        "Post job cleanup.",
        *(f"Removing layer {n}" for n in range(110)),
    ]
    return "".join(f"2026-01-02T03:04:05.0000000Z {line}\n" for line in lines).encode()


@pytest.mark.parametrize("output", [PYTEST, GO, TSC])
def test_the_failure_is_found_far_from_the_end(output):
    found = excerpt([job(output, after=300)], lines=40)
    assert len(found.lines) == 40
    assert set(output.split("\n")) <= set(found.lines)
    assert output.split("\n")[0] in found.best
    assert 3 <= len(found.best) <= 5


def test_the_budget_does_not_change_the_cause():
    few, many = excerpt([job(TSC)], lines=1), excerpt([job(TSC)])
    assert few.lines == [TSC]
    assert (few.cause, few.best) == (many.cause, many.best)


@pytest.mark.parametrize(
    ("output", "old", "new", "is_same"),
    [
        (PYTEST, "2.31s", "14.02s", True),
        (PYTEST, "pytest-3/cart.py:12", "pytest-9/cart.py:40", True),
        (PYTEST, "tests/", "tests\\", True),
        (GO, "0.02s", "1.70s", True),
        (TSC, "(3,9)", "(30,1)", True),
        (
            "error: cannot read /tmp/tmpa8x_k2lq/out at 3f2a9c1d",
            "a8x_k2lq/out at 3f2",
            "zzqy/out at 77b",
            True,
        ),
        ("error: py311 on linux has no wheel", "py311 on linux", "py312 on win32", True),
        (PYTEST, "test_total", "test_total_2", False),
        (PYTEST, "AssertionError", "KeyError", False),
        (GO, "TestTotal", "TestTax", False),
        (TSC, "TS2304", "TS2305", False),
        (TSC, "cart.ts", "tax.ts", False),
        (LINT + NPM, "`os`", "`re`", False),
    ],
)
def test_the_cause_follows_the_failure_and_not_the_run(output, old, new, is_same):
    assert old in output
    assert (excerpt([job(output)]).cause == excerpt([job(output.replace(old, new))]).cause) is is_same


@pytest.mark.parametrize(
    ("output", "is_outage"),
    [
        (NO_HOST, True),
        ("OSError: [Errno 28] No space left on device", True),
        ("npm error code ECONNRESET\nnpm error network aborted", True),
        ("Error response from daemon: toomanyrequests: You have reached your pull rate limit.", True),
        (f"{GO}\n##[error]The runner has received a shutdown signal.", True),
        (f"{NO_HOST}\n{LINT}", False),
        ("warning: connection reset, retrying\nerror: no such command", False),
        (GO.replace("got 4", "503 Service Unavailable"), False),
        ("AssertionError: expected 'rate limit exceeded'", False),
        ("Error: connect ETIMEDOUT 127.0.0.1:5432", False),
        ("curl: (22) The requested URL returned error: 404", False),
    ],
)
def test_only_an_outage_is_infrastructure(output, is_outage):
    assert excerpt([job(output)]).is_infrastructure is is_outage


def test_a_steps_own_script_is_not_evidence():
    found = excerpt([job("nothing to do", script="check || echo 'error: rate limit exceeded'")])
    assert not found.is_infrastructure
    assert found.cause == excerpt([job("nothing to do")]).cause


def test_a_token_is_not_quoted():
    found = excerpt([job("error: bad token ghp_" + "a1" * 18)])
    assert "error: bad token [redacted]" in set(found.best) & set(found.lines)


def test_lines_read_as_a_terminal_shows_them():
    log = b"\xef\xbb\xbfone\r\n\n10%\r\x1b[31mtwo\x1b[0m\r\nth\x0cree \xff"
    assert read_lines([log]) == [(1, "one", False), (3, "two", True), (4, "three \ufffd", False)]


def test_any_bytes_in_any_chunks_give_the_same_result():
    rng = random.Random(1)
    pieces = [b"\n", b"\n", b"\r", b"\x1b[", b"\xc3", b"##[error]", b"FAIL x", b"$ ", b"y" * 900, b" "]
    for size in range(30):
        log = b"".join(rng.choices(pieces, k=size))
        found = excerpt([log])
        assert found == excerpt(log[start : start + 7] for start in range(0, len(log), 7))
        assert all(len(line) <= LONGEST_LINE for line in found.lines)


def test_a_long_log_keeps_its_end_and_its_early_alarms():
    lines = read_lines([b"x\n" * 999, b"error: early\n", b"x\n" * 60_000])
    assert (1000, "error: early", False) in lines
    assert lines[-1].number == 61_000
    assert len(lines) < 31_000
