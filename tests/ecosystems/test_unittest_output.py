import subprocess
import sys

from loopwright.ecosystems.python import unittest_output

SUITE = '''
import unittest
class A(unittest.TestCase):
    def test_good(self):
        print("chatter")
    def test_bad(self):
        """A docstring."""
        self.fail("no")
    def test_rows(self):
        for row in (1, 2):
            with self.subTest(row=row):
                self.assertEqual(row, 1)
    @unittest.skip("later")
    def test_skipped(self): ...
    @unittest.expectedFailure
    def test_known(self): 1 / 0
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): 1 / 0
    def test_never(self): ...
'''


def results(folder, *options):
    (folder / "test_a.py").write_text(SUITE)
    (folder / "test_b.py").write_text("import absent")
    command = [sys.executable, "-u", "-m", "unittest", *options]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return {test.family: (test.result, test.is_file) for test in unittest_output.tests_in(done.stdout)}


def test_each_outcome_is_read_whatever_the_tests_print(tmp_path):
    assert results(tmp_path, "-v") == {
        "test_a.A::test_good": ("passed", False),
        "test_a.A::test_bad": ("failed", False),
        "test_a.A::test_rows": ("failed", False),
        "test_a.A::test_skipped": ("skipped", False),
        "test_a.A::test_known": ("skipped", False),
        "test_a.B::setUpClass": ("failed", False),
        "test_b": ("failed", True),
    }


def test_a_run_that_names_only_its_failures_gives_no_results(tmp_path):
    assert results(tmp_path) == {}
