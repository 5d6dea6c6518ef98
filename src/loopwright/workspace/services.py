"""Start the `services` of loop.yaml, and wait until they answer."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from loopwright.errors import Cancelled, LoopError
from loopwright.models.config import Service
from loopwright.models.values import duration
from loopwright.text.console import cut, printable
from loopwright.workspace.forwarding import answers
from loopwright.workspace.shell import Shell

_SHOWN_CHARACTERS = 1500


@contextmanager
def running(shell: Shell, services: Sequence[str | Service]) -> Iterator[None]:
    with ExitStack() as stack:
        if services and shell.sandbox:
            stack.enter_context(shell.sandbox.shared_loopback())
        for entry in services:
            service = Service(run=entry) if isinstance(entry, str) else entry
            if service.run:
                _start(service, service.run, shell, stack)
            elif service.forward:
                _forward(service, service.forward, shell, stack)
        yield


def _start(service: Service, command: str, shell: Shell, stack: ExitStack) -> None:
    process = shell.start(command)
    stack.callback(process.end)
    if not _gets_ready(service, shell, has_ended=lambda: not process.running):
        ending = f"was not ready in {service.timeout}" if process.running else "ended"
        said = cut(printable(process.end().output).strip(), _SHOWN_CHARACTERS)
        raise LoopError(
            f"The service `{command}` {ending}.\n{said}",
            "Correct `services` in loop.yaml. A service stays in the foreground and listens on loopback.",
        )


def _forward(service: Service, port: int, shell: Shell, stack: ExitStack) -> None:
    if shell.sandbox:
        stack.enter_context(shell.sandbox.forwarding(port))
    if not _gets_ready(service, shell, is_listening=lambda: answers(port)):
        raise LoopError(
            f"`services` forwards port {port}, where nothing was ready on this machine in {service.timeout}.",
            f"Start the server on localhost:{port} first, in a workflow as an earlier step of the same job.",
        )


def _gets_ready(
    service: Service,
    shell: Shell,
    is_listening: Callable[[], bool] = lambda: True,
    has_ended: Callable[[], bool] = lambda: False,
) -> bool:
    deadline = time.monotonic() + duration(service.timeout).total_seconds()
    while True:
        if is_listening() and (not service.ready or shell.run(service.ready, deadline - time.monotonic()).ok):
            return True
        if has_ended() or time.monotonic() > deadline:
            return False
        if shell.stop.wait(0.2):
            raise Cancelled
