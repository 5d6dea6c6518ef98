"""A port of the machine, forwarded into the sandbox."""

import pytest

from loopwright.errors import LoopError
from loopwright.loops.config import load_config
from tests.fakes.loopback import QuietHandler, serving
from tests.rig import loop_yaml

POST = "import urllib.request as u; print(len(u.urlopen('{}', b'x' * 3_000_000).read()))"


class Doubling(QuietHandler):
    def do_POST(self):
        self.answer(200, self.body() * 2)


def port_of(url):
    return int(url.rpartition(":")[2])


def test_only_the_named_port_is_reached(checkout_of):
    with serving(Doubling) as named, serving(Doubling) as other:
        shell = checkout_of(services=[{"forward": port_of(named)}]).shell
        reached, refused = (
            shell.run("python -S", 60, stdin=POST.format(url).encode()) for url in (named, other)
        )

    assert reached.output == "6000000\n"
    assert "Connection refused" in refused.output


def test_a_port_at_which_nothing_listens_is_named(checkout_of):
    with serving(Doubling) as url:
        port = port_of(url)
    with pytest.raises(LoopError, match=f"forwards port {port}, where nothing was ready"):
        checkout_of(services=[{"forward": port, "timeout": "1s"}])


def test_a_port_is_forwarded_once(checkout_of):
    with serving(Doubling) as url, pytest.raises(LoopError, match="already in use"):
        checkout_of(services=[{"forward": port_of(url)}] * 2)


@pytest.mark.parametrize("service", [{"ready": "true"}, {"run": "serve", "forward": 80}])
def test_a_service_either_runs_or_forwards(service):
    with pytest.raises(LoopError, match="either `run`, a command, or `forward`"):
        load_config(loop_yaml(services=[service]).encode())
