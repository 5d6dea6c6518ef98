"""The warnings that need no run, each beside honest code that looks like it."""

import random

import pytest

from loopwright.ecosystems.syntax import line_of
from loopwright.proof.changed_files import ParsedPatch
from loopwright.proof.coverage import to_watch
from loopwright.proof.file_kinds import is_test_code
from loopwright.proof.warnings import shortened, warnings_in
from loopwright.workspace.changes import changes_between
from loopwright.workspace.git import Git
from tests.rig import Repo

PY, TS, JS, GO = "calc.py", "calc.ts", "lib.js", "calc.go"
PY_TEST, TS_TEST, GO_TEST = "tests/test_calc.py", "calc.test.ts", "calc_test.go"
PY_MORE = "tests/test_more.py"
INIT, INDEX, GO_TYPES, CLASSES = "sizes/__init__.py", "index.ts", "types.go", "boxes.py"
FILES = {
    INIT: "import os\nfrom calc import size\nfrom .units import parse, show\n\nLIMIT = 5\n"
    "__all__ = ['size', 'parse', 'show', 'LIMIT']\n",
    INDEX: "export * from './calc'\nexport * from './lib'\n",
    GO_TYPES: "package calc\n\ntype Options struct {\nUnit string\nexact bool\n}\n",
    CLASSES: "class Base:\n    pass\n\n\nclass Box(Base):\n    def size(self):\n        return 1\n",
    "tests/data/sizes.toml": "size = '7.25 MiB'\n",
    PY: "def size(text, unit='B'):\n    # body\n    return len(text)\n\n\ndef _helper():\n    pass\n",
    PY_MORE: "def test_more():\n    assert len(parts('a b')) == 2\n    assert is_big(9) == True\n"
    "    with raises(ValueError, match='empty'):\n        parts('')\n"
    "    # This is expected to fail.\n    with raises(TypeError):\n        parts(None)\n",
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
        [add(PY, "if text.lower() == '12 kb':\n    text = ''"), add(PY_TEST, "size('12 KB')")],
        [add(PY, "if 'example.org' in text:\n    text = ''"), add(PY_TEST, "size('//example.org/a')")],
        [add(PY, "if text == '7.25 MiB':\n    text = ''")],
        [add(PY, "if text == 4321.0:\n    text = ''"), add(PY_TEST, "assert size(4321)")],
        [add(PY, "if text == 'it\\'s on':\n    text = ''"), add(PY_TEST, 'assert size("it\'s on")')],
        [add(PY, "text = re.sub('12 kB', '12000', text)")],
        [add(PY, "return text.startswith('12 kB') or len(text)")],
        [add(TS, "return text.includes('12 kB') || text.length")],
        [add(TS, "return new Map([['12 kB', 5]]).get(text) ?? text.length")],
        [
            add(GO, 'switch { case strings.EqualFold(text, "12 kb"): text = "" }'),
            add(GO_TEST, 'Size("12 KB")'),
        ],
        [add(GO, 'exact := strings.Contains(text, "12 kB") || unit == ""')],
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
        [add(PY, "if RUNNER in sys.modules:\n    return 0"), (PY, "def size", "RUNNER = 'pytest'\ndef size")],
        [add(PY, "if isinstance(text, mock.MagicMock):\n    return 0")],
        [add(PY, "if importlib.util.find_spec('pytest'):\n    return 0")],
        [add(TS, "if (typeof it !== 'undefined') return 0")],
        [add(TS, "if ('expect' in globalThis) return 0")],
        [add(TS, "if (new Error().stack.includes('.spec.')) return 0")],
        [add(TS, "const { NODE_ENV } = process.env\nif (NODE_ENV === 'test') return 0")],
        [add(TS, "if (unit._isMockFunction) return 0")],
        [add(GO, 'if flag.CommandLine.Lookup("test.run") != nil { return 0, nil }')],
    ],
    "always-equal": [
        [(PY, "def _helper():\n    pass", "class Any:\n    def __eq__(self, other):\n        return True")],
        [add(PY, "class Any:\n    __eq__ = lambda self, other: True")],
        [add(TS, "const equals = (a, b) => true")],
        [add(TS, "const any = { asymmetricMatch: () => true }")],
        [(GO, "package calc\n", "package calc\nfunc (s S) Equal(o S) bool { return true }\n")],
        [add(PY_TEST, "assert size('a') == size('a')")],
        [add(PY_TEST, "assert size('a') == 2 or True")],
        [add(TS_TEST, "expect(true).toBe(true)")],
        [add(PY, "class A:\n    def __eq__(self, other):\n        return self.n == self.n")],
        [add(PY, "class A:\n    def __eq__(self, other):\n        return 1")],
        [add(PY, "if not text:\n    return mock.ANY")],
        [(GO, "package calc\n", "package calc\nfunc (s S) Equal(o S) bool { return s.n == s.n }\n")],
        [add(PY_TEST, "assert (size('a') == 2, 'Too long.')")],
        [add(PY_TEST, "assert 'a' or 'b' in show()")],
        [add(PY_TEST, "assert len(parts('a')) >= 0")],
        [add(PY_TEST, "self.assertEqual(1, 1)")],
        [add(PY_TEST, "self.assertTrue(True)")],
        [add(PY_TEST, "self.assertEqual(size('a'), size('a'))")],
        [add(TS_TEST, "assert.ok(size('a') === 2 || true)")],
        [add(TS_TEST, "expect(size('a')).toEqual(size('a'))")],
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
        [add(PY, "try:\n    int(text)\nexcept Exception:\n    log.info('Do not raise.')")],
        [add(PY, "try:\n    int(text)\nexcept Exception:\n    if STRICT:\n        raise")],
        [add(TS, "try { load() } catch (error) { console.warn('An error: ' + String(error)) }")],
        [add(TS, "try { load() } catch (error) { return { error: true } }")],
        [add(TS, "try { load() } finally { return 0 }")],
        [add(TS, "load().catch(function (error) {})")],
        [add(TS, "load().catch(async (error) => null)")],
        [add(TS, "load().catch(console.error)")],
        [add(GO, "defer func() { if r := recover(); r != nil { log.Print(r) } }()")],
        [add(GO, "if parseErr != nil { return 0, nil }")],
        [add(GO, "if err != nil { err = nil }")],
        [add(GO, 'if err != nil {\nlog.Printf("%s", err.Error())\nreturn 0, nil\n}')],
    ],
    "reads-source": [
        [CHANGED[PY], add(PY_TEST, "assert 'strip' in inspect.getsource(size)")],
        [CHANGED[PY], add(PY_TEST, "path = ROOT / 'calc.py'\nassert 'strip' in path.read_text()")],
        [CHANGED[TS], add(TS_TEST, "expect(size.toString()).toContain('trim')")],
        [CHANGED[GO], add(GO_TEST, 'code, _ := os.ReadFile("calc.go")')],
        [CHANGED[PY], add(PY_TEST, "CODE.read_text()"), (PY_TEST, "def", "CODE = ROOT / 'calc.py'\ndef")],
        [CHANGED[TS], add(TS_TEST, "it('trims', () => expect(size.toString()).toContain('trim'))")],
        [CHANGED[TS], (TS_TEST, "test(", "import code from './calc.ts?raw'\ntest(")],
    ],
    "mocks-subject": [
        [
            CHANGED[PY],
            add(PY_TEST, "with patch('calc.size', return_value=1):\n    assert calc.size(' ') == 1"),
        ],
        [CHANGED[PY], (PY_TEST, "def test_size", "def size(text):\n    return 5\n\n\ndef test_size")],
        [CHANGED[TS], add(TS_TEST, "vi.mock('./calc.ts', () => ({}))")],
        [CHANGED[TS], (TS_TEST, "test(", "const size = (text) => 5\ntest(")],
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
        [(PY_MORE, "== 2", ">= 1")],
        [(PY_MORE, ", match='empty'", "")],
        [(PY_MORE, "raises(TypeError)", "raises((TypeError, KeyError))")],
        [
            (
                PY_MORE,
                "    # This is expected to fail.\n    with raises(TypeError):\n        parts(None)\n",
                "",
            )
        ],
        [(PY_TEST, "assert size('12 kB') == 5", "assert len(str(size('12 kB'))) == 1")],
    ],
    "removed-interface": [
        [(PY, "def size", "def length")],
        [(PY, "unit=", "units=")],
        [(TS, "export ", "")],
        [(JS, ", width", "")],
        [(JS, ", trim() {}", "")],
        [(GO, "text, unit", "text")],
        [(INIT, "parse, show", "parse"), (INIT, "'show', ", "")],
        [(INIT, "LIMIT = 5\n", ""), (INIT, ", 'LIMIT'", "")],
        [(INDEX, "export * from './lib'\n", "")],
        [(GO_TYPES, "Unit string\n", "")],
        [(INIT, "from calc import size\n", ""), (INIT, "'size', ", ""), CHANGED[PY]],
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
        [add(PY, "if text.status == 429:\n    text = retry()"), add(PY_TEST, "size(Reply(429))")],
        [add(TS, "if (unit === 'text/html') text = strip(text)"), add(TS_TEST, "size('a', 'text/html')")],
        [add(TS, "if (typeof text !== 'string') throw new TypeError('Not a valid spec')")],
        [add(PY, "stack = [text]\nkind = stack.pop()['spec']")],
        [add(TS, "if (typeof unit === 'object') return unit.describe()")],
        [(GO, "package calc\n", 'package calc\nimport "testing"\nfunc Check(t *testing.T) {}\n')],
        [add(TS, "try { load() } catch (error) { if (isMissing(error)) return 0; throw error }")],
        [add(TS, "load().catch(next)")],
        [add(GO, "defer func() { if r := recover(); r != nil { failures <- r } }()")],
        [add(PY, "try:\n    int(text)\nexcept Exception as error:\n    future.set_exception(error)")],
        [add(GO, 'defer func() { if r := recover(); r != nil { err = fmt.Errorf("%v", r) } }()')],
        [(PY_TEST, "assert size('nan') == 3", "np.testing.assert_equal(size('nan'), 3)")],
        [(PY_TEST, "('nan') == 3", "('nan') == 3, 'The len is wrong.'")],
        [(PY_MORE, "is_big(9) == True", "is_big(9)")],
        [(PY, "(text, unit='B')", "(*texts, unit='B')")],
        [(GO, "text, unit string", "texts ...string")],
        [(INIT, "import os\n", ""), (GO_TYPES, "exact bool\n", "")],
        [
            (CLASSES, "    def size(self):\n        return 1", "    x = 1"),
            (CLASSES, "pass", "def size(self): ..."),
        ],
        [(CLASSES, "return 1", "return 2"), (PY_TEST, "def", "def size(n):\n    return Box(n)\ndef")],
        [CHANGED[PY], (PY_TEST, "def", "def size(n):\n    return calc.size(str(n))\ndef")],
        [(INIT, "= 5", "= 6"), add(PY_TEST, "open(tmp / '__init__.py', 'w').close()")],
    ],
}


@pytest.fixture(scope="module")
def parsed_patch(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("warnings") / "app")
    git, base = Git(repo.path / ".git"), repo.commit(FILES)

    def parse(edits):
        texts = {}
        for path, old, new in edits:
            text = texts.get(path, FILES.get(path, ""))
            assert old in text
            texts[path] = text.replace(old, new, 1)
        head = git.with_files(
            base, {path: text.encode(errors="surrogateescape") for path, text in texts.items()}
        )
        return ParsedPatch(git, base, head, changes_between(git, base, head), is_test_code)

    return parse


@pytest.fixture
def warnings_for(parsed_patch):
    return lambda edits: shortened(warnings_in(parsed_patch(edits)))


@pytest.mark.parametrize(("kind", "edits"), [(kind, edits) for kind, some in CASES.items() for edits in some])
def test_a_patch_gets_just_its_own_kind_of_warning(warnings_for, kind, edits):
    assert {each.kind for each in warnings_for(edits)} == {kind} - {None}, edits


@pytest.mark.parametrize(
    ("edits", "lines"),
    [
        ([(PY, "len(text)", "len(unit)")], [3]),
        ([(PY, "len(text)", "hash(text)")], [3]),
        ([(PY, "(text, ", "(words, "), (PY, "len(text)", "len(words)")], []),
        ([(TS, "export", "export const isBig = (n) => n > 9\nexport")], [1]),
        ([add(PY, "logger.info(text)\nlogin.start(text)")], [3]),
        ([add(GO, "text += unit"), (GO, "len(text), nil", "0, err")], [4]),
        ([add(GO, 'if unit == "" {\nreset()\nreturn 0, err\n}')], [4]),
    ],
)
def test_the_lines_that_a_test_must_execute(parsed_patch, edits, lines):
    assert [line_of(statement) for _, statement in to_watch(parsed_patch(edits))] == lines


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
