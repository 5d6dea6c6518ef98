import json

import pytest

from tests.rig import loopwright

FIRST = b'{"id": 1, "title": "Crash on save", "body": null}\n'
BOTH = FIRST + b'{"id": "b", "title": "Saving crashes", "state": "open"}\n'


def run(folder, content):
    (folder / "r.jsonl").write_bytes(content)
    return loopwright("duplicates", "--from", "r.jsonl", cwd=folder)


@pytest.mark.parametrize("content", [BOTH, b"\xef\xbb\xbf" + BOTH.replace(b"\n", b"\r\n\r\n")])
def test_each_report_gets_a_line(tmp_path, content):
    rows = map(json.loads, run(tmp_path, content).out.splitlines())
    assert [(row["id"], row["candidates"]) for row in rows] == [(1, []), ("b", [1])]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{oops", "this is not JSON"),
        (b"[]", "this is not a JSON object"),
        (b'{"id": true, "title": ""}', "`id` must be"),
        (b'{"id": 2}', "`title` must be"),
        (b'{"id": 2, "title": "", "body": 3}', "`body` must be"),
        (b'{"id": 2, "title": "caf\xe9"}', "this line is not UTF-8"),
        (FIRST, "the id 1 is also on line 1"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    ran = run(tmp_path, FIRST + line)
    assert (ran.code, ran.out) == (1, "")
    assert f"r.jsonl:2: {cause}" in ran.err
