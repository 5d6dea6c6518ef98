"""act dials a public address whenever it starts, so a test that uses it runs where there is only loopback."""

import fcntl
import os
import socket
import struct
import subprocess
import sys

import pytest

from tests.rig import PATH, ROOT, need

_INSIDE = "LOOPWRIGHT_TEST_IN_NAMESPACE"
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def require_isolation():
    assert os.environ.get(_INSIDE), "decorate this test with @isolated"
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", _IFF_UP))


def isolated(test):
    """Run the test, fixtures and all, in a second pytest with its own network and processes."""
    if os.environ.get(_INSIDE):
        return test

    def outside(request, tmp_path):
        need("act")
        as_user = ["--map-root-user"] if os.getuid() else []
        unshare = [need("unshare"), *as_user, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        if (trial := subprocess.run([*unshare, "true"], capture_output=True, text=True)).returncode:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no namespaces here: {trial.stderr}")
        # The shell stays as the first process, to reap orphans.
        inner = ["bash", "-c", '"$@"; exit', "-", sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider"]
        env = {_INSIDE: "1", "CI": "true", "PATH": f"{PATH}:{os.environ['PATH']}", "PYTHONPATH": ROOT / "src"}
        done = subprocess.run(
            [*unshare, *inner, f"--basetemp={tmp_path / 'inside'}", request.node.nodeid],
            cwd=ROOT,
            env={**env, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            capture_output=True,
            text=True,
            timeout=900,
        )
        if done.returncode:
            pytest.fail(done.stdout + done.stderr, pytrace=False)

    return outside
