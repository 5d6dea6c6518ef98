from loopwright.tasks.breaker import failure_digest

OUTPUT = """\
tests/test_sum.py::test_zero PASSED
{passing}
tests/test_sum.py::test_add FAILED
=========== FAILURES ===========
___________ test_add ___________
>       assert add(1, 2) == 3
E       assert {value} == 3
tests/test_sum.py:{line}: AssertionError
=========== short test summary info ===========
FAILED tests/test_sum.py::test_add - assert {value} == 3
=========== 1 failed, {line} passed in 0.{line}s ===========
"""


def test_only_the_lines_that_explain_a_failure_tell_it_from_another():
    first = failure_digest(OUTPUT.format(passing="", value=1, line=4))
    noisier = OUTPUT.format(passing="tests/test_sum.py::test_error_is_raised PASSED", value=1, line=9)
    assert first == failure_digest(noisier)
    assert first != failure_digest(OUTPUT.format(passing="", value=2, line=4))
