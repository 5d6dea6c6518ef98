"""The tools, in the real sandbox."""

import struct
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from loopwright.agents.tool_loop import most_tokens
from loopwright.agents.tools import tools_for
from loopwright.agents.tools.commands import CompareTool
from loopwright.agents.tools.files import EditTool, ViewTool
from loopwright.agents.tools.session import ToolSession
from loopwright.errors import PatchError
from loopwright.loops.config import load_config
from loopwright.workspace.git import Git
from loopwright.workspace.preparation import prepared
from tests.rig import PATH, loop_yaml, need

CODE = "def add(a, b):\r\n    total = a - b\r\n    return total\r\n"


def png(width, size=100):
    return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, 1) + b"\0" * size


@pytest.fixture(params=[{}, "none"], ids=["sandbox", "none"])
def use(repo, request):
    need("bwrap")
    base = repo.commit({"calc.py": CODE, "shot.png": png(9, 900_000), "wide.png": png(9000), "a.bin": b"\0"})
    config = load_config(loop_yaml(sandbox=request.param).encode())
    with (
        prepared(Git(repo.path / ".git"), base, config, {"PATH": PATH}, threading.Event()) as checkout,
        closing(ToolSession(checkout, time.monotonic() + 600)) as session,
    ):

        def use(name, **arguments):
            try:
                return tools_for("maker", has_patch=False)[name](**arguments).use(session)
            except PatchError as refusal:
                return f"Refused: {refusal}"

        use.is_sandboxed, use.session = request.param != "none", session
        yield use


def test_view_numbers_lines_and_shows_images(use):
    assert use("view", path="calc.py", first=2, last=2) == "2\t    total = a - b"
    use("bash", command="seq 100000 > long")
    assert use("view", path="long").endswith("[The file has 100000 lines. Go on from line 1422.]")
    [image] = use("view", path="shot.png")
    assert (image["source"]["media_type"], most_tokens([image]) < 7000) == ("image/png", True)
    assert most_tokens({"input": image}) > 900_000
    assert all(use("view", path=path).startswith("Refused") for path in ("wide.png", "a.bin", "/etc/passwd"))


def test_edit_shows_its_result_or_where_to_look(use):
    assert "The nearest passage, at line 2:\n2\t    total = a - b" in use(
        "edit", path="calc.py", old="total = a-b", new=""
    )
    assert "first at lines 2, 3" in use("edit", path="calc.py", old="total", new="n")
    assert "3\t    return n" in use("edit", path="calc.py", old="total", new="n", replace_all=True)
    assert use.session.checkout.read("calc.py").decode() == CODE.replace("total", "n")


def test_scratch_files_stay_out_of_the_patch(use):
    for path in ("$TMPDIR/a/x", "${TMPDIR}/y", use("bash", command="echo $TMPDIR/z")):
        use("write", path=path, content="text")
    assert use("bash", command="cat $TMPDIR/{a/x,y,z}; git status --short") == "text" * 3
    use("bash", command="ln -s /etc $TMPDIR/link")
    for path in ("$HOME/x", "~/x", "$TMPDIR/../x", "$TMPDIR/link/x"):
        assert "outside the working tree" in use("write", path=path, content="")


def test_long_output_is_saved_whole_and_endings_are_explained(use):
    saved = use("bash", command="seq 50000").rpartition(" is in ")[2].rstrip(".]")
    assert use("bash", command=f"sed -n 25000p {saved}") == "25000"
    assert "timed out after 1 s" in use("bash", command="sleep 60", timeout=1)
    assert ("cannot stage" in use("bash", command="echo >> calc.py; git add calc.py")) == use.is_sandboxed
    assert ("cannot stage" in use("bash", command="git stash -q; echo tested")) == use.is_sandboxed


def test_a_server_outlives_its_call_and_ends_when_told(use):
    serve = "import socket; s = socket.create_server(('127.0.0.1', 0)); print(s.getsockname()[1], flush=True)"
    assert "is running" in use(
        "background", label="web", command=f'python -c "{serve}; s.accept(); s.accept()"'
    )
    connect = (
        "until test -s $TMPDIR/web.log; do sleep 0.1; done; : > /dev/tcp/127.0.0.1/$(cat $TMPDIR/web.log)"
    )
    assert use("bash", command=connect) == "[exited 0]"
    use("background", label="web")
    assert "refused" in use("bash", command=f"while ({connect}); do sleep 0.1; done")
    assert "exited 3" in use("background", label="bad", command="exit 3")
    assert "is running" in use("background", label="detached", command="sleep 600 &")


@pytest.mark.parametrize(
    ("content", "old", "new", "edited"),
    [
        (b"a\r\nb\nc\n", "b\nc", "x\ny", b"a\r\nx\ny\n"),
        (b"a\nb\r\nc\r\n", "b\nc", "x\ny", b"a\nx\r\ny\r\n"),
        (b"a\r\nb\r\n", "\nb", "\nx\ny", b"a\r\nx\r\ny\r\n"),
        (b"a\r\nb", "b", "x\n\\1", b"a\r\nx\r\n\\1"),
        (b"a\r\nb\r\n", "a\r\n", "a\n", b"a\nb\r\n"),
        (b"caf\xe9 = (1)\n", "= (1)", "= 2", b"caf\xe9 = 2\n"),
    ],
)
def test_an_edit_keeps_the_line_endings_and_the_bytes_around_it(content, old, new, edited):
    files = {"f": content}
    session = SimpleNamespace(checkout=SimpleNamespace(read=files.get, write=files.__setitem__))
    EditTool(path="f", old=old, new=new).use(session)
    assert files["f"] == edited


def test_view_hides_nothing_that_is_in_the_file():
    def view(content):
        return ViewTool(path="f").use(SimpleNamespace(checkout=SimpleNamespace(read=lambda _: content)))

    *lines, note = view(b"caf\xe9\r\n\x1b[31m" + "é\u202e".encode()).split("\n")
    assert (lines, "use bash" in note) == (["1\tcaf<0xE9>", "2\t<U+001B>[31mé<U+202E>"], True)
    assert view(b"") == "The file has 0 lines."
    assert view(b"word " * 300) == "1\t" + "word " * 300


def test_a_refused_comparison_leaves_the_patch_in_place():
    shown = []
    session = ToolSession(SimpleNamespace(base="base", switch=shown.append), 0, patched="patch")
    with pytest.raises(PatchError, match="NUL"):
        CompareTool(command="echo \0").use(session)
    assert shown == []
