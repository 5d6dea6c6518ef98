"""A server on loopback that speaks the Messages protocol and answers from the demo's script."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any

import yaml

_ROLE_BY_RESULT = {
    "plan": "designer",
    "summary": "maker",
    "checks": "checks",
    "approve": "checker",
    "is_true": "summary",
}
_BYTES_A_TOKEN = 4


def _calls(request: dict[str, Any]) -> list[dict[str, Any]]:
    script = yaml.safe_load(files(__package__).joinpath("script.yaml").read_bytes())
    roles = next(roles for title, roles in script.items() if title in request["messages"][0]["content"])
    submit = next(tool for tool in request["tools"] if tool["name"] == "submit")
    replies = roles[_ROLE_BY_RESULT[submit["input_schema"]["required"][0]]]
    return list(replies[min(len(request["messages"]) // 2, len(replies) - 1)])


def _events(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    calls = _calls(request)
    usage = {"input_tokens": len(json.dumps(request)) // _BYTES_A_TOKEN, "output_tokens": 0}
    message = {"id": "scripted", "type": "message", "role": "assistant", "model": request["model"]}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    for index, call in enumerate(calls):
        [(name, arguments)] = call.items()
        block = {
            "type": "tool_use",
            "id": f"call_{len(request['messages'])}_{index}",
            "name": name,
            "input": {},
        }
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    written = {"output_tokens": len(json.dumps(calls)) // _BYTES_A_TOKEN}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": written}
    yield {"type": "message_stop"}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in _events(request):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        """The stages tell the story."""


@contextmanager
def scripted_model() -> Iterator[str]:
    """Yields the server's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
