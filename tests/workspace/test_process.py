import threading
import tracemalloc

import pytest

from loopwright.errors import Cancelled
from loopwright.workspace.process import MAX_OUTPUT_BYTES, Process
from tests.rig import PATH


def start(script, folder, stdin=b""):
    return Process(["/bin/sh", "-c", script], {"PATH": PATH}, folder, stdin)


def test_a_flood_keeps_its_start_and_its_end(tmp_path):
    flood = 25 * MAX_OUTPUT_BYTES
    tracemalloc.start()
    try:
        done = start(f"echo first; head -c {flood} /dev/zero; echo last", tmp_path).wait(
            60, threading.Event()
        )
        held = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert done.raw.startswith(b"first\n")
    assert done.raw.endswith(b"last\n")
    assert b"bytes cut]" in done.raw
    assert held < flood / 4


def test_endless_output_does_not_put_off_the_time_limit(tmp_path):
    done = start("yes", tmp_path).wait(0.2, threading.Event())
    assert done.ending == "timed out"
    assert len(done.raw) < MAX_OUTPUT_BYTES + 100


def test_input_that_is_never_read_blocks_nothing(tmp_path):
    assert start("exit 3", tmp_path, b"x" * 1_000_000).wait(60, threading.Event()).ending == "exited 3"


def test_a_stop_ends_the_program(tmp_path):
    process, stop = start("sleep 600", tmp_path), threading.Event()
    stop.set()
    with pytest.raises(Cancelled):
        process.wait(600, stop)
    assert not process.running
