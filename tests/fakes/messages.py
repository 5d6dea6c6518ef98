"""A strict Messages API: it refuses what the real one does, models the prompt cache, and keeps its own bill.

`model.script` is a function from a `Turn` to a reply: a tool call, a text, a list of those, or a fault.
"""

import hashlib
import itertools
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.fakes.loopback import QuietHandler, serving

KEY = "dummy-model-key"
BYTES_A_TOKEN = 3
FRAMING_TOKENS_A_BLOCK = 5
SHORTEST_CACHED_TOKENS = 512
PRICES = {
    "claude-sonnet-5-6": {"input": 2, "output": 10, "cache_write": 2.5, "cache_read": 0.1},
    "claude-opus-5-6": {"input": 4, "output": 20, "cache_write": 5, "cache_read": 0.2},
}
_FIELDS = {"model", "max_tokens", "messages", "system", "tools", "stream", "cache_control", "output_config"}
_BLOCK_FIELDS = {
    "text": {"text"},
    "thinking": {"thinking", "signature"},
    "tool_use": {"id", "name", "input"},
    "tool_result": {"tool_use_id", "content", "is_error"},
}
_MARK = "cache_control"
_ROLE_BY_RESULT = {
    "plan": "designer",
    "summary": "maker",
    "checks": "checks",
    "approve": "checker",
    "is_true": "summary",
    "comments": "reader",
    "result": "reproducer",
}
"""The checker has three conversations: it writes checks, reviews the patch, and rules on the summary."""


def call(tool, /, **arguments):
    return {"type": "tool_use", "name": tool, "input": arguments}


def garbled(tool, written):
    """A call whose input is streamed as written, JSON or not."""
    return {**call(tool), "written": written}


def bash(command):
    return call("bash", command=command)


@dataclass
class Refusal:
    """An HTTP error, which costs nothing."""

    status: int
    message: str = "refused"
    kind: str = "api_error"
    headers: dict = field(default_factory=lambda: {"retry-after": "0"})


@dataclass
class Reply:
    """A reply with more than its blocks chosen."""

    blocks: list
    stop_reason: str | None = None
    output_tokens: int | None = None
    """Capped by the request's max_tokens."""
    cut: bool = False
    """The stream ends early, and is billed all the same."""
    stop_details: dict | None = None


@dataclass
class Turn:
    request: dict

    @property
    def role(self):
        submit = next((tool for tool in self.request.get("tools", []) if tool["name"] == "submit"), None)
        return next(
            (role for key, role in _ROLE_BY_RESULT.items() if key in submit["input_schema"]["properties"]),
            None,
        )

    @property
    def number(self):
        """Counted from 0."""
        return sum(message["role"] == "assistant" for message in self.request["messages"])

    @property
    def prompt(self):
        return _blocks(self.request["messages"][0])[0]["text"]

    @property
    def heard(self):
        """The text of the latest tool results."""
        blocks = _blocks(self.request["messages"][-1])
        return "\n".join(block.get("content") or block.get("text", "") for block in blocks)


_APPROVAL = call("submit", approve=True, reasons="It holds.", look_at=[])


CHANGE, NOTHING = {"asks_for_a_change": True}, {"asks_for_a_change": False}


def reading(*comments):
    """What the reader makes of each comment. Unless it is scripted, each asks for a change."""
    return call("submit", comments=[{"comment": number, **each} for number, each in enumerate(comments, 1)])


def in_turn(**replies_by_role):
    """A script from each role's replies, of which the last repeats. Designer and checker agree by default."""
    replies = {
        "designer": [call("submit", plan="Do as the task says.", criteria=[])],
        "checks": [call("submit", checks=[], nothing_to_run="This is a script.")],
        "checker": [bash("git diff --stat"), _APPROVAL],
        "summary": [call("submit", is_true=True)],
        **replies_by_role,
    }

    def script(turn):
        if turn.role == "reader" and "reader" not in replies:
            count = turn.prompt.count("<comment>")
            return reading(*[CHANGE] * count)
        reply = replies[turn.role][min(turn.number, len(replies[turn.role]) - 1)]
        return approving(turn) if reply is _APPROVAL else reply

    return script


def approving(turn):
    """A checker's approval, which also takes every numbered comment as a request that is met."""
    comments = turn.prompt.partition("<comments>")[2]
    settled = [int(number) for number in re.findall(r"(?m)^(\d+)\. ", comments)]
    return call("submit", **_APPROVAL["input"], **({"settled": settled} if settled else {}))


def making(command, **others):
    """A script whose maker runs one command and submits."""
    return in_turn(maker=[bash(command), call("submit", summary="Changed as asked.")], **others)


def _blocks(message):
    """The same however a client spells them, and wherever it has moved its mark for the cache."""
    content = message["content"]
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [
        {name: _words(part) if name == "content" else part for name, part in block.items() if name != _MARK}
        for block in blocks
    ]


def _words(content):
    """What a model would read or write: text as it is, and a tool's input as JSON."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "".join(map(_words, content))
    if content["type"] == "image":
        return f"[{content['source']['media_type']}]"
    if content["type"] == "tool_use":
        return content["name"] + json.dumps(content["input"], ensure_ascii=False)
    return _words(content.get("text") or content.get("content") or "")


def _tokens(text):
    return len(text.encode()) // BYTES_A_TOKEN


def _prefixes(request):
    """The digest and the tokens of the prompt up to the end of each message."""
    head = json.dumps(request.get("tools"), ensure_ascii=False) + _words(request.get("system", ""))
    digest, size = hashlib.sha256((request["model"] + head).encode()), _tokens(head)
    for message in request["messages"]:
        blocks = _blocks(message)
        digest.update(json.dumps([message["role"], blocks], sort_keys=True).encode())
        size += _tokens(_words(blocks)) + FRAMING_TOKENS_A_BLOCK * len(blocks)
        yield digest.hexdigest(), size


def _asks_for_caching(request):
    last = request["messages"][-1]["content"]
    blocks = last if isinstance(last, list) else []
    inner = [part for block in blocks if isinstance(block.get("content"), list) for part in block["content"]]
    return any(_MARK in each for each in (request, *blocks, *inner))


def _faults_in(request):
    yield from (f"{name}: extra inputs are not permitted" for name in request.keys() - _FIELDS)
    if not 0 < request.get("max_tokens", 0) <= 128_000:
        yield "max_tokens must be from 1 to 128000"
    if request["messages"][0]["role"] != "user" or request["messages"][-1]["role"] != "user":
        yield "the conversation must start and end with a user message"
    asked, earlier = [], None
    for message, (digest, _) in zip(request["messages"], _prefixes(request), strict=True):
        blocks = _blocks(message)
        if not blocks or any(block.get("text", "x").strip() == "" for block in blocks):
            yield "content must not be empty"
        if blocks and blocks[-1]["type"] == "thinking":
            yield "the final block in an assistant message cannot be `thinking`"
        for block in blocks:
            yield from (
                f"{name}: extra inputs" for name in block.keys() - _BLOCK_FIELDS[block["type"]] - {"type"}
            )
            if block["type"] == "thinking" and block["signature"] != earlier:
                yield "a thinking block does not fit what precedes it"
        answered = [block.get("tool_use_id") for block in blocks[: len(asked)]]
        if answered != asked or any(block["type"] == "tool_result" for block in blocks[len(asked) :]):
            yield "each tool_use needs its tool_result at the start of the next message"
        asked, earlier = [block["id"] for block in blocks if block["type"] == "tool_use"], digest


class FakeModel:
    def __init__(self):
        self.url = None
        self.script = in_turn()
        self.turns = []
        self.usages = []
        self.violations = []
        self.bill = 0.0
        self._cached = set()
        self._ids = itertools.count()
        self._lock = threading.Lock()

    @property
    def environ(self):
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}

    def forget_cache(self):
        self._cached.clear()

    def turns_of(self, role):
        return [turn for turn in self.turns if turn.role == role]

    def respond(self, request, key):
        """A refusal, or the events of a stream."""
        if key != KEY:
            return Refusal(401, "invalid API key", "authentication_error")
        if request["model"] not in PRICES:
            return Refusal(404, f"model: {request['model']}", "not_found_error")
        if fault := next(_faults_in(request), None):
            self.violations.append(fault)
            return Refusal(400, fault, "invalid_request_error")
        self.turns.append(turn := Turn(request))
        reply = self.script(turn)
        if isinstance(reply, Refusal):
            return reply
        if not isinstance(reply, Reply):
            reply = Reply(reply if isinstance(reply, list) else [reply])
        return self._stream(request, reply)

    def _charge(self, request, reply):
        prefixes = list(_prefixes(request))
        digest, size = prefixes[-1]
        written = reply.output_tokens or _tokens(_words(reply.blocks)) + FRAMING_TOKENS_A_BLOCK
        tokens = {
            "input": size,
            "output": min(written, request["max_tokens"]),
            "cache_write": 0,
            "cache_read": 0,
        }
        with self._lock:
            if _asks_for_caching(request) and size >= SHORTEST_CACHED_TOKENS:
                read = max((size for digest, size in prefixes if digest in self._cached), default=0)
                tokens |= {"input": 0, "cache_write": size - read, "cache_read": read}
                self._cached.add(digest)
            self.bill += sum(count * PRICES[request["model"]][kind] for kind, count in tokens.items()) / 1e6
            self.usages.append(tokens)
        return digest, tokens

    def _stream(self, request, reply):
        digest, tokens = self._charge(request, reply)
        usage = {
            "input_tokens": tokens["input"],
            "cache_creation_input_tokens": tokens["cache_write"],
            "cache_read_input_tokens": tokens["cache_read"],
            "output_tokens": 1,
        }
        message = {"id": "msg_fake", "type": "message", "role": "assistant", "model": request["model"]}
        events = [{"type": "message_start", "message": {**message, "content": [], "usage": usage}}]
        thinking = {"type": "thinking", "thinking": "", "signature": ""}
        parts = [(thinking, {"type": "signature_delta", "signature": digest})]
        for block in reply.blocks:
            if isinstance(block, str):
                parts.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": block}))
            else:
                start = {**block, "id": f"toolu_{next(self._ids)}", "input": {}}
                written = start.pop("written", None) or json.dumps(block["input"])
                parts.append((start, {"type": "input_json_delta", "partial_json": written}))
        for index, (start, delta) in enumerate(parts):
            events.append({"type": "content_block_start", "index": index, "content_block": start})
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
            events.append({"type": "content_block_stop", "index": index})
        if reply.cut:
            return events[:-2]
        uses_tools = any(isinstance(block, dict) for block in reply.blocks)
        delta = {"stop_reason": reply.stop_reason or ("tool_use" if uses_tools else "end_turn")}
        delta["stop_details"] = reply.stop_details
        ending = {"type": "message_delta", "delta": delta, "usage": {"output_tokens": tokens["output"]}}
        return [*events, ending, {"type": "message_stop"}]


def _whole(events):
    """The message that a stream amounts to, for a client that asks for no stream."""
    message, *parts, ending, _ = events
    content = []
    for start, change in zip(parts[::3], parts[1::3], strict=True):
        fields = {name: value for name, value in change["delta"].items() if name != "type"}
        if "partial_json" in fields:
            fields = {"input": json.loads(fields["partial_json"])}
        content.append(start["content_block"] | fields)
    usage = message["message"]["usage"] | ending["usage"]
    return {**message["message"], **ending["delta"], "content": content, "usage": usage}


@contextmanager
def fake_model():
    model = FakeModel()

    class Handler(QuietHandler):
        def do_POST(self):
            request = json.loads(self.body())
            key = self.headers["x-api-key"] or self.headers.get("Authorization", "").removeprefix("Bearer ")
            answer = model.respond(request, key)
            if isinstance(answer, Refusal):
                error = {"type": "error", "error": {"type": answer.kind, "message": answer.message}}
                headers = {"Content-Type": "application/json", **answer.headers}
                self.answer(answer.status, json.dumps(error).encode(), headers)
            elif not request.get("stream"):
                self.answer(200, json.dumps(_whole(answer)).encode(), {"Content-Type": "application/json"})
            else:
                stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in answer)
                self.answer(200, stream.encode(), {"Content-Type": "text/event-stream"})

    with serving(Handler) as model.url:
        yield model
