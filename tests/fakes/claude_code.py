"""The real Claude Code, and the fake Messages API made to take its requests."""

import itertools
import json
import os
import sys
from contextlib import contextmanager

import pytest

from tests.fakes.loopback import QuietHandler, serving
from tests.fakes.messages import KEY, FakeModel, Refusal, Reply, Turn
from tests.rig import PATH, ROOT, TOOLS

OAUTH_TOKEN = "dummy-oauth-token"


def path_with_claude(folder):
    """A PATH whose `claude` is the pinned one, never the machine's, and whose `loopwright` is this tree's."""
    binary = next((TOOLS / "claude-code/node_modules/@anthropic-ai").glob("claude-code-*/claude"), None)
    if not binary:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Claude Code is missing: run `make test`")
    folder.mkdir()
    (folder / "claude").symlink_to(binary.resolve())
    script = f'#!/bin/sh\nPYTHONPATH="{ROOT / "src"}" exec "{sys.executable}" -m loopwright "$@"\n'
    (folder / "loopwright").write_text(script)
    (folder / "loopwright").chmod(0o755)
    return f"{folder}{os.pathsep}{PATH}"


def text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(text_of(block.get("text") or block.get("content") or "") for block in content)


class ClaudeTurn(Turn):
    @property
    def system(self):
        return text_of(self.request["system"])

    @property
    def tools(self):
        return [tool["name"] for tool in self.request.get("tools", [])]

    @property
    def prompt(self):
        return text_of(self.request["messages"][0]["content"])

    @property
    def heard(self):
        """All that was said to the model since its last reply."""
        since = itertools.takewhile(lambda m: m["role"] != "assistant", reversed(self.request["messages"]))
        return "\n".join(text_of(message["content"]) for message in since)


@contextmanager
def lenient_model(exchange=None):
    """For clients that send their own paths, headers and beta fields. The bill is kept as ever.

    `exchange` answers a request for a token, with a status and a body.
    """
    model, ids = FakeModel(), itertools.count()
    model.callers, model.workspaces = [], set()

    def respond(request, key):
        if key not in (KEY, OAUTH_TOKEN):
            return Refusal(401, "invalid API key", "authentication_error")
        model.turns.append(turn := ClaudeTurn(request))
        reply = model.script(turn)
        if isinstance(reply, Refusal):
            return reply
        if not isinstance(reply, Reply):
            reply = Reply(reply if isinstance(reply, list) else [reply])
        events = model._stream({**request, "cache_control": {}}, reply)
        # Claude Code tells replies apart by their ids.
        events[0]["message"]["id"] = f"msg_{next(ids)}"
        return events

    class Handler(QuietHandler):
        def do_POST(self):
            if self.path == "/v1/oauth/token":
                status, token = exchange(json.loads(self.body()))
                self.answer(status, json.dumps(token).encode())
            else:
                self.converse()

        def converse(self):
            key = self.headers["x-api-key"] or self.headers.get("Authorization", "").removeprefix("Bearer ")
            model.callers.append((self.path.partition("?")[0], key))
            model.workspaces.add(self.headers["anthropic-workspace-id"])
            # Vertex names the model in the path.
            answer = respond({"model": "claude-sonnet-5-6", **json.loads(self.body())}, key)
            if isinstance(answer, Refusal):
                error = {"type": "error", "error": {"type": answer.kind, "message": answer.message}}
                self.answer(answer.status, json.dumps(error).encode(), answer.headers)
            else:
                stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in answer)
                self.answer(200, stream.encode(), {"Content-Type": "text/event-stream"})

    with serving(Handler) as model.url:
        yield model
