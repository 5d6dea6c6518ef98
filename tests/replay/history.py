"""A small project with two bugs, whose quick runner reports each file of tests/ as a test."""

from tests.rig import loop_yaml

BUGGY = "def add(a, b):\n    return a - b\n\n\ndef half(a):\n    return a * 2\n\n\nZERO = 0\n"
FIXED_ADD = BUGGY.replace("a - b", "a + b")
FIXED_BOTH = FIXED_ADD.replace("a * 2", "a / 2")
HIDDEN = "a_hidden_test"
TEST_ADD = "assert calc.add(1, 2) == 3\n"
TEST_HALF = f"assert calc.half(4) == 2, '{HIDDEN}'\n"
_RUNNER = """import os, sys, calc
cases = ""
for name in sorted(os.listdir("tests")):
    try:
        exec(open(f"tests/{name}").read())
        failure = ""
    except AssertionError:
        failure = "<failure/>"
    cases += f'<testcase name="{name[:-3]}">{failure}</testcase>'
open(sys.argv[1], "w").write(f"<testsuite>{cases}</testsuite>")
sys.exit("<failure/>" in cases)
"""


def project(**settings):
    return {
        "calc.py": BUGGY,
        "runner.py": _RUNNER,
        "tests/zero.py": "assert calc.ZERO == 0\n",
        "loop.yaml": loop_yaml(verify=["python -S runner.py {junit}"], **settings),
    }
