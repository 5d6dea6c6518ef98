import gzip
import json

import pytest

from tests.rig import loopwright

LOG = b"building\n\n##[error]cart.c:3: no such type\n"


def test_each_log_gets_a_line_that_the_runner_will_not_obey(tmp_path):
    for name, content in {"a.log": LOG, "b.gz": gzip.compress(LOG), "empty": b""}.items():
        (tmp_path / name).write_bytes(content)
    ran = loopwright("excerpt", "a.log", "b.gz", "empty", "--lines", 1, cwd=tmp_path)
    plain, packed, empty = map(json.loads, ran.out.splitlines())
    assert (plain["line_numbers"], plain["lines"]) == ([3], ["##[error]cart.c:3: no such type"])
    assert packed == plain | {"file": "b.gz"}
    assert empty["line_numbers"] == []
    assert "##[" not in ran.out


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.gz", gzip.compress(LOG)[:20], "cannot be unpacked"),
        ("logs.zip", b"PK\x03\x04", "is a zip archive"),
        ("wide.log", "error".encode("utf-16"), "is UTF-16"),
    ],
    ids=["gzip", "zip", "utf-16"],
)
def test_what_is_no_log_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    ran = loopwright("excerpt", name, cwd=tmp_path)
    assert (ran.code, ran.out) == (1, "")
    assert f"{name} {cause}" in ran.err
