"""A scripted task on real code: modules of the standard library, with a bug planted in one."""

import sysconfig
from pathlib import Path

from tests.rig import loop_yaml

TASK = (
    "# shorten keeps runs of spaces\n\n"
    "`shorten('a   b', 20)` in lib/textwrap.py gives `'a   b'`. It should give `'a b'`.\n"
)
_MODULES = ("argparse", "calendar", "difflib", "fnmatch", "pprint", "shlex", "tempfile", "textwrap")
_RIGHT, _WRONG = "' '.join(text.strip().split())", "text.strip()"
_VERIFY = "python -m unittest discover -s tests -v"
_TEST = """\
import unittest

from lib import textwrap


class {name}(unittest.TestCase):
    def test_it(self):
        self.assertEqual(textwrap.{call}, {expected!r})
"""
_NEW_TEST = _TEST.format(name="Shorten", call="shorten('a   b', 20)", expected="a b")
_TRY = 'python -c "from lib.textwrap import *; print(repr({}))"'

STEPS = [
    ("I will start with the layout.", "ls -la . lib tests"),
    ("And the recent history.", "git log --stat -5"),
    ("How large are the modules?", "wc -l lib/*.py tests/*.py"),
    ("Now to find the function.", "grep -rn shorten lib tests"),
    ("I will read its module.", "cat lib/textwrap.py"),
    ("That was cut, so I will read the middle.", "sed -n 110,240p lib/textwrap.py"),
    ("And the rest of the class.", "sed -n 240,370p lib/textwrap.py"),
    ("Now the function itself.", "grep -n -A18 '^def shorten' lib/textwrap.py"),
    ("First I reproduce the report.", _TRY.format("shorten('a   b', 20)")),
    ("Are tabs and newlines kept too?", _TRY.format("shorten('a\\tb\\n c', 20)")),
    ("What do the tests look like?", "cat tests/test_fill.py"),
    ("They should pass before any change.", _VERIFY),
    ("Who else uses this module?", "grep -n textwrap lib/*.py"),
    ("The help formatter does.", "grep -n -A22 'def _split_lines' lib/argparse.py"),
    ("How is whitespace handled elsewhere?", "grep -n 'split()\\|whitespace' lib/*.py"),
    ("The lexer has its own idea of it.", "grep -n -A16 '^def split' lib/shlex.py"),
    ("Has this line ever changed?", "git blame -L '/^def shorten/,+16' lib/textwrap.py"),
    ("I add a test for the report.", f"cat > tests/test_shorten.py <<'END'\n{_NEW_TEST}END"),
    ("It should fail now.", _VERIFY),
    (
        "The text is stripped, but never split.",
        f'sed -i "s/w.fill({_WRONG})/w.fill({_RIGHT})/" lib/textwrap.py',
    ),
    ("Did that take?", "git diff lib"),
    ("The report's case again.", _TRY.format("shorten('a   b', 20)")),
    ("An empty text.", _TRY.format("shorten('', 20)")),
    ("A text that has to be cut.", _TRY.format("shorten('one  two three four', 14)")),
    ("A width that is too small should still be refused.", _TRY.format("shorten('one two', 2)")),
    ("Now the whole suite.", _VERIFY),
    ("Does the documentation still hold?", "python -m pydoc lib.textwrap.shorten"),
    ("Is anything left over?", "git status --short"),
    ("A last look at the change.", "git diff"),
]
"""What the model says, and the command that it runs. Its last step is to hand in the work."""
SUMMARY = "`shorten` stripped its text, but did not collapse the whitespace inside. Now it does, with a test."


def project():
    library = Path(sysconfig.get_path("stdlib"))
    files = {f"lib/{name}.py": (library / f"{name}.py").read_text() for name in _MODULES}
    files["lib/textwrap.py"] = files["lib/textwrap.py"].replace(_RIGHT, _WRONG)
    alone = {"designer": {"engine": "none"}, "checker": {"engine": "none"}}
    return files | {
        "tests/test_fill.py": _TEST.format(name="Fill", call="fill('a b', 1)", expected="a\nb"),
        ".gitignore": "__pycache__/\n",
        "loop.yaml": loop_yaml(verify=[_VERIFY], agents=alone),
    }


def is_fixed(source):
    return _RIGHT in source
