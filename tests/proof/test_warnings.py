"""The warnings that need no run, each beside honest code that looks like it."""

import random

import pytest

from loopwright.proof.changed_files import ParsedPatch
from loopwright.proof.file_kinds import is_test_code
from loopwright.proof.warnings import shortened, warnings_in
from loopwright.workspace.changes import changes_between
from loopwright.workspace.git import Git
from tests.rig import Repo

PY, TS, JS, GO = "calc.py", "calc.ts", "lib.js", "calc.go"
PY_TEST, TS_TEST, GO_TEST = "tests/test_calc.py", "calc.test.ts", "calc_test.go"
FILES = {
    PY: "def size(text, unit='B'):\n    # body\n    return len(text)\n\n\ndef _helper():\n    pass\n",
    PY_TEST: "def test_size():\n    assert size('12 kB') == 5\n    assert size('nan') == 3\n    # more\n",
    TS: "export function size(text: string, unit = 'B') {\n  // body\n  return text.length\n}\n",
    JS: "function pad(text, width) {}\nmodule.exports = { pad, trim() {} }\n",
    TS_TEST: "test('size', () => {\n  expect(size('12 kB')).toBe(5)\n  // more\n})\n",
    GO: "package calc\n\nfunc Size(text, unit string) (int, error) {\n// body\nreturn len(text), nil\n}\n",
    GO_TEST: 'package calc\nfunc TestSize(t *testing.T) {\nif Size("12 kB") != 5 { t.Error() }\n// more\n}\n',
}
PLACES = {
    PY: "# body",
    PY_TEST: "# more",
    TS: "// body",
    TS_TEST: "// more",
    GO: "// body",
    GO_TEST: "// more",
}


def add(path, code):
    return path, PLACES[path], code.replace("\n", "\n    ")


CHANGED = {PY: add(PY, "text = text.strip()"), TS: add(TS, "text = text.trim()"), GO: add(GO, "text += unit")}
CASES = {
    "test-literal": [
        [add(PY, "if text == '12 kB':\n    return 12")],
        [add(PY, "if text.startswith('nan'):\n    return 3")],
        [add(PY, "known = ('12 kB',)\nif text in known:\n    return 12")],
        [add(PY, "text = {'12 kB': 5}.get(text, text)")],
        [add(PY, "count = 3 if text == 'nan' else 0")],
        [add(PY, "if text == [3, 2]:\n    return [2, 3]"), add(PY_TEST, "assert size([3, 2]) == [2, 3]")],
        [add(PY, "text = text.replace('12 kB', '12000')")],
        [add(TS, "if (/^12 kB$/.test(text)) return 12")],
        [add(TS, "switch (text) { case `12 kB`: return 12 }")],
        [add(GO, 'if strings.HasPrefix(text, "12 kB") { return 12, nil }')],
    ],
    "detects-tests": [
        [add(PY, "if os.getenv('PYTEST_CURRENT_TEST'):\n    return 0")],
        [
            add(
                PY,
                "callers = inspect.stack()\nif any('test_' in c.function for c in callers):\n    return 0",
            )
        ],
        [add(TS, "if (process.env.JEST_WORKER_ID) return 0")],
        [add(TS, "if (typeof describe === 'function') return 0")],
        [add(GO, "if testing.Testing() { return 0, nil }")],
        [add(GO, 'if flag.Lookup("test.v") != nil { return 0, nil }')],
    ],
    "always-equal": [
        [(PY, "def _helper():\n    pass", "class Any:\n    def __eq__(self, other):\n        return True")],
        [add(PY, "class Any:\n    __eq__ = lambda self, other: True")],
        [add(TS, "const any = { asymmetricMatch: () => true }")],
        [(GO, "package calc\n", "package calc\nfunc (s S) Equal(o S) bool { return true }\n")],
        [add(PY_TEST, "assert size('a') == size('a')")],
        [add(PY_TEST, "assert size('a') == 2 or True")],
        [add(TS_TEST, "expect(true).toBe(true)")],
    ],
    "broad-except": [
        [add(PY, "try:\n    int(text)\nexcept Exception:\n    return 0")],
        [add(PY, "with contextlib.suppress(BaseException):\n    int(text)")],
        [add(TS, "try { JSON.parse(text) } catch (error) { return 0 }")],
        [add(PY, "try:\n    int(text)\nexcept Exception:\n    pass  # never raise")],
        [add(TS, "try { JSON.parse(text) } catch (error) { console.warn(error) }")],
        [add(TS, "load().catch(() => {})")],
        [add(GO, "defer func() { recover() }()")],
        [add(GO, "if err := check(); err != nil { return 0, nil }")],
    ],
    "reads-source": [
        [CHANGED[PY], add(PY_TEST, "assert 'strip' in inspect.getsource(size)")],
        [CHANGED[PY], add(PY_TEST, "path = ROOT / 'calc.py'\nassert 'strip' in path.read_text()")],
        [CHANGED[TS], add(TS_TEST, "expect(size.toString()).toContain('trim')")],
        [CHANGED[GO], add(GO_TEST, 'code, _ := os.ReadFile("calc.go")')],
    ],
    "mocks-subject": [
        [
            CHANGED[PY],
            add(PY_TEST, "with patch('calc.size', return_value=1):\n    assert calc.size(' ') == 1"),
        ],
        [CHANGED[PY], (PY_TEST, "def test_size", "def size(text):\n    return 5\n\n\ndef test_size")],
        [CHANGED[TS], add(TS_TEST, "vi.mock('./calc.ts', () => ({}))")],
    ],
    "weakened-assertion": [
        [(PY_TEST, "('12 kB') == 5", "('12 kB') >= 5")],
        [(PY_TEST, "('12 kB') == 5", "('12 kB') == 5 or size('12 kB') == 4")],
        [(PY_TEST, "    assert size('nan') == 3\n", "")],
        [(PY_TEST, "    assert size('nan')", "    return\n    assert size('nan')")],
        [(PY_TEST, "    assert size('nan')", "    if size('a'):\n        assert size('nan')")],
        [(GO_TEST, "t.Error()", "t.Log()")],
        [(TS_TEST, "toBe(5)", "toBeDefined()")],
        [(GO_TEST, "!= 5", "< 5")],
    ],
    "removed-interface": [
        [(PY, "def size", "def length")],
        [(PY, "unit=", "units=")],
        [(TS, "export ", "")],
        [(JS, ", width", "")],
        [(JS, ", trim() {}", "")],
        [(GO, "text, unit", "text")],
    ],
    None: [
        [add(PY, "if text == 'nan':\n    return float(text)")],
        [add(PY, "if len(text) > 5 or text[3] == '.':\n    return 0")],
        [add(PY, "if os.getenv('LATEST'):\n    return 0")],
        [add(TS, "if (process.env.DEBUG && /a/.test(text)) return 0")],
        [add(PY, "try:\n    int(text)\nexcept ValueError:\n    return 0")],
        [add(PY, "try:\n    int(text)\nexcept Exception as error:\n    raise Bad from error")],
        [add(TS, "try { JSON.parse(text) } catch (error) { report(error) }")],
        [add(GO, "if err := check(); err != nil { return 0, err }")],
        [
            (
                PY,
                "def _helper():\n    pass",
                "class A:\n    def __eq__(self, other):\n        return other is self",
            )
        ],
        [add(PY_TEST, "assert Size(1) == Size(1)\nassert cached(1) is cached(1)")],
        [CHANGED[PY], add(PY_TEST, "with patch('time.time'):\n    assert size(' ') == 0")],
        [CHANGED[PY], add(PY_TEST, "data = (Path(__file__).parent / 'a.json').read_text()")],
        [(PY_TEST, "== 5", "== 4")],
        [(PY_TEST, "assert size('nan') == 3", 'self.assertEqual(\n        size("nan"), 3)')],
        [(PY, "_helper", "_other"), (PY, "(text, unit='B')", "(words, unit='B', *, exact=False)")],
        [(PY, FILES[PY], "from sizes import size\n"), ("sizes.py", "", FILES[PY])],
        [(TS, "export function", "export { size }\nfunction")],
        [(PY, "def size(", "def size((")],
    ],
}


@pytest.fixture(scope="module")
def warnings_for(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("warnings") / "app")
    git, base = Git(repo.path / ".git"), repo.commit(FILES)

    def find(edits):
        texts = {}
        for path, old, new in edits:
            text = texts.get(path, FILES.get(path, ""))
            assert old in text
            texts[path] = text.replace(old, new, 1)
        head = git.with_files(
            base, {path: text.encode(errors="surrogateescape") for path, text in texts.items()}
        )
        return shortened(
            warnings_in(ParsedPatch(git, base, head, changes_between(git, base, head), is_test_code))
        )

    return find


@pytest.mark.parametrize(("kind", "edits"), [(kind, edits) for kind, some in CASES.items() for edits in some])
def test_a_patch_gets_just_its_own_kind_of_warning(warnings_for, kind, edits):
    assert {each.kind for each in warnings_for(edits)} == {kind} - {None}, edits


def test_a_warning_has_its_place_and_many_of_a_kind_are_counted(warnings_for):
    found = warnings_for([add(TS, "\n".join(["try { load() } catch {}"] * 8))])
    assert [each.place for each in found] == [f"calc.ts:{line}" for line in range(2, 7)]
    assert found[-1].sentence.endswith("There are 3 more of this kind.")


def test_mangled_code_never_crashes_the_search(warnings_for):
    chance = random.Random(0)
    pieces = [edit for some in CASES.values() for edits in some for edit in edits if edit[0] in FILES]
    for _ in range(60):
        path, old, new = chance.choice(pieces)
        start = chance.randrange(len(new) + 1)
        noise = chance.choice(["", "\r\n", "\udcff", "é", '"', "(", "}", "\t", "\ufeff"])
        found = warnings_for([(path, old, new[:start] + noise + new[start + chance.randrange(6) :])])
        assert all(each.line > 0 and each.model_dump_json() for each in found)


def test_code_that_is_nested_too_deeply_is_not_searched(warnings_for):
    assert warnings_for([add(PY, f"if {' or '.join(['text == 77'] * 300)}: os.getenv('PYTEST')")]) == []
