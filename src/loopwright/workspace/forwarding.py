"""Carry connections from the sandbox's private loopback to one port of the machine's."""

import select
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from loopwright.errors import LoopError

# A socket stays in the network in which it was made, whichever process then holds it.
_LISTEN = """
import socket, sys
channel, port = socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2])
listeners = [socket.create_server(("127.0.0.1", port))]
try:
    listeners.append(socket.create_server(("::1", port), family=socket.AF_INET6))
except OSError:
    pass
socket.send_fds(channel, [b"."], [listener.fileno() for listener in listeners])
"""
_CONNECT_SECONDS = 10
_MOST_CONNECTIONS = 256


def answers(port: int) -> bool:
    """Whether anything listens on the machine's port."""
    with suppress(OSError), _connect(port):
        return True
    return False


@contextmanager
def forwarded(port: int, joining: Sequence[str]) -> Iterator[None]:
    """Forward the port while this lasts. `joining` runs a program in the sandbox's network."""
    with ExitStack() as stack:
        listeners = [stack.enter_context(listener) for listener in _listen(port, joining)]
        ended, ending = map(stack.enter_context, socket.socketpair())
        acceptor = threading.Thread(target=_accept, args=(listeners, ended, port), daemon=True)
        acceptor.start()
        stack.callback(acceptor.join)
        stack.callback(ending.close)
        yield


def _connect(port: int) -> socket.socket:
    connection = socket.create_connection(("localhost", port), _CONNECT_SECONDS)
    connection.settimeout(None)
    return connection


def _listen(port: int, joining: Sequence[str]) -> list[socket.socket]:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        argv = [*joining, sys.executable, "-I", "-S", "-c", _LISTEN, str(theirs.fileno()), str(port)]
        done = subprocess.run(argv, cwd="/", pass_fds=[theirs.fileno()], capture_output=True, text=True)
        if done.returncode:
            said = done.stderr.strip().rpartition("\n")[2]
            raise LoopError(
                f"Port {port} cannot be forwarded into the sandbox: {said}",
                "Give each entry of `services` in loop.yaml a port of its own.",
            )
        return [socket.socket(fileno=number) for number in socket.recv_fds(ours, 1, 2)[1]]


def _accept(listeners: Sequence[socket.socket], ended: socket.socket, port: int) -> None:
    # The threads are the job's own, so a command must not be able to start any number of them.
    relays: list[threading.Thread] = []
    while ended not in (ready := select.select([ended, *listeners], [], [])[0]):
        with suppress(OSError):
            inside = ready[0].accept()[0]
            relays = [relay for relay in relays if relay.is_alive()]
            if len(relays) == _MOST_CONNECTIONS:
                inside.close()
                continue
            relays.append(threading.Thread(target=_relay, args=(inside, port), daemon=True))
            relays[-1].start()


def _relay(inside: socket.socket, port: int) -> None:
    with suppress(OSError), inside, _connect(port) as outside:
        for end in (inside, outside):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        back = threading.Thread(target=_copy, args=(outside, inside), daemon=True)
        back.start()
        _copy(inside, outside)
        back.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(1 << 16):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
