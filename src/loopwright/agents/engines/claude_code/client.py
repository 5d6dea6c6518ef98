"""The `claude-code` engine: Claude Code calls the model, in the `anthropic` engine's conversation.

It runs outside the sandbox, and asks this process to run each tool. So commands see no key and no network,
and by holding a result back, this process can keep it from making a call that cannot be paid for.
"""

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any

from anthropic.types import Message

from loopwright import __version__
from loopwright.agents.assignment import EngineContext
from loopwright.agents.engines.claude_code.process import INSTALL, SERVER, Headless
from loopwright.agents.keys import IN_ACTIONS, OAUTH_TOKEN, WORKSPACE_ID
from loopwright.agents.tool_loop import Exhausted, most_tokens
from loopwright.errors import Cancelled, LoopError
from loopwright.models.agents import Agent
from loopwright.models.reasons import AttemptCode
from loopwright.models.results import Tokens
from loopwright.policy.prices import Pricing

_PREFIX = f"mcp__{SERVER}__"
_SUBMIT = "StructuredOutput"
_NAMES = f"Here `submit` is the tool `{_SUBMIT}`, and the other tools' names start with `{_PREFIX}`."
_MOST_OUTPUT_TOKENS, _FEWEST_OUTPUT_TOKENS = 16_000, 1024
_OUTPUT_SHARE = 0.25
"""The share of the allowance that one reply may use. Claude Code fixes the limit when it starts."""
_FRAMING_TOKENS = 3000
"""What Claude Code and the API add to what they are given."""


_MOST_OTHER_RETRIES = 2


class Meter:
    """Prices the calls that Claude Code's events tell of. One whose end is not seen costs its worst case."""

    def __init__(self, pricing: Pricing, allowance: float, headroom: float = 0.0) -> None:
        self.allowance, self.headroom = allowance, headroom
        affordable = pricing.affordable_output(0, allowance * _OUTPUT_SHARE, _MOST_OUTPUT_TOKENS)
        self.most_output = max(affordable, _FEWEST_OUTPUT_TOKENS)
        self.tokens = Tokens()
        self.turns = 0
        self._pricing = pricing
        self._bound = _FRAMING_TOKENS
        self._charged = self._asked = self._streaming = 0.0
        self._usage: dict[str, Any] = {}

    @property
    def usd(self) -> float:
        return self._charged + self._asked + self._streaming

    def has_room_for(self, added: object) -> bool:
        """Whether the next call's worst case fits, with this in its prompt."""
        fits = self.usd_left(added) >= 0
        self._bound += most_tokens(added)
        return fits

    def usd_left(self, added: object) -> float:
        borrowed = min(self.headroom, self._pricing.cache_saving(self._counted().prompt))
        worst_case = self._pricing.worst_case(self._bound + most_tokens(added), self.most_output)
        return self.allowance + borrowed - self.usd - worst_case

    def lose_track(self) -> None:
        if self.usd:
            self._charged, self._asked, self._streaming = (
                max(self.usd, self.allowance + self.headroom),
                0.0,
                0.0,
            )

    def see(self, event: Mapping[str, Any]) -> None:
        kind, inner = event.get("subtype"), event.get("event", {})
        if event.get("status") == "requesting":
            self._asked = self._worst_case()
        elif kind == "api_retry":
            # A call that was refused is free. One that got no answer may not be.
            self._charged += 0.0 if event.get("error_status") else self._asked
            self._asked = self._worst_case()
        elif event.get("type") == "result" and event.get("api_error_status"):
            self._asked = 0.0
        elif inner.get("type") == "message_start":
            self._usage = inner["message"]["usage"]
            prompt = self._counted().prompt
            self._charged += self._streaming
            self._asked, self._streaming = 0.0, self._pricing.worst_case(prompt, self.most_output)
            self._bound = prompt + self.most_output + _FRAMING_TOKENS
        elif inner.get("type") == "message_delta":
            self._usage = self._usage | {name: count for name, count in inner["usage"].items() if count}
            tokens = self._counted()
            self._charged, self._streaming = self._charged + self._pricing.cost(tokens), 0.0
            self._bound = tokens.prompt + tokens.output + _FRAMING_TOKENS
            self.tokens += tokens
            self.turns += 1

    def _worst_case(self) -> float:
        return self._pricing.worst_case(self._bound, self.most_output)

    def _counted(self) -> Tokens:
        usage = self._usage
        return Tokens(
            input=usage.get("input_tokens") or 0,
            output=usage.get("output_tokens") or 0,
            cache_write=usage.get("cache_creation_input_tokens") or 0,
            cache_read=usage.get("cache_read_input_tokens") or 0,
        )


class ClaudeCodeClient:
    """A `ModelClient` whose `reply` lets Claude Code go on until the model has answered once."""

    def __init__(self, agent: Agent, meter: Meter, context: EngineContext) -> None:
        self._agent = agent
        self._meter = meter
        self._context = context
        self._child: Headless | None = None
        self._requests: list[dict[str, Any]] = []

    @property
    def usd(self) -> float:
        return self._meter.usd

    @property
    def turns(self) -> int:
        return self._meter.turns

    @property
    def tokens(self) -> Tokens:
        return self._meter.tokens

    def usd_left(self, added: object) -> float:
        return self._meter.usd_left(added)

    def close(self) -> None:
        for event in self._child.end() if self._child else ():
            self._meter.see(event)

    def reply(self, system: str, tools: Sequence[Any], messages: Sequence[Any], deadline: float) -> Message:
        said = messages[-1]["content"]
        if not self._meter.has_room_for(said if self._child else [system, tools, said]):
            code = AttemptCode.OUT_OF_MONEY if self._child else AttemptCode.PROMPT_TOO_COSTLY
            raise Exhausted(code, usd=self._meter.allowance)
        if not self._child:
            self._child = self._start(system, tools)
            self._child.send(_from_user(said))
            said = []
        return self._await(self._child, tools, said, deadline)

    def _start(self, system: str, tools: Sequence[Any]) -> Headless:
        agent, meter, context = self._agent, self._meter, self._context
        submit = next(tool for tool in tools if tool["name"] == "submit")
        flags = [
            f"--model={agent.first_model}",
            f"--max-budget-usd={meter.allowance + meter.headroom:.6f}",
            f"--json-schema={json.dumps(submit['input_schema'])}",
            *([f"--effort={agent.effort}"] if agent.effort else []),
        ]
        private = context.checkout.shell.folders.private
        return Headless(flags, f"{system}\n\n{_NAMES}", meter.most_output, context.environ, private)

    def _next_event(self, child: Headless) -> dict[str, Any]:
        self._meter.see(event := child.next_event(0.1))
        if ending := _end_of_retries(event):
            self._meter.see(ending)
            raise meaning_of(ending)
        return event

    def _await(self, child: Headless, tools: Sequence[Any], said: Sequence[Any], deadline: float) -> Message:
        blocks: list[dict[str, Any]] = []
        # A stream that is cut gives no reason, and nothing in it may be run.
        stop_reason = "max_tokens"
        while True:
            self._serve(child, tools, said)
            if self._context.checkout.shell.stop.is_set():
                raise Cancelled
            if time.monotonic() > deadline:
                raise Exhausted(AttemptCode.OUT_OF_TIME)
            event = self._next_event(child)
            kind, inner = event.get("type"), event.get("event", {})
            if kind == "control_request":
                self._requests.append(event)
            elif kind == "assistant":
                blocks += map(_in_our_names, event["message"]["content"])
            elif kind in ("result", "exit"):
                self._carry_on(child, event, said)
            elif inner.get("type") == "message_start":
                blocks = []
            elif inner.get("type") == "message_delta":
                stop_reason = inner["delta"].get("stop_reason") or stop_reason
            elif inner.get("type") == "message_stop":
                return Message.construct(content=blocks, stop_reason=stop_reason)

    def _carry_on(self, child: Headless, ending: Mapping[str, Any], said: Sequence[Any]) -> None:
        """Continue after Claude Code has ended its turn, when the tool loop has more to say."""
        if ending["type"] == "exit":
            self._meter.lose_track()
            raise LoopError(
                f"Claude Code ended without a result. {child.error_output}".strip(),
                f"Try {INSTALL}.",
                is_transient=True,
            )
        if ending.get("is_error"):
            raise meaning_of(ending)
        remarks = [block.get("text") or block["content"] for block in said if block.get("is_error", True)]
        child.send(_from_user("\n\n".join(remarks) or "Carry on."))

    def _serve(self, child: Headless, tools: Sequence[Any], said: Sequence[Any]) -> None:
        """Answer tool requests. One that comes while the reply still streams waits for the next `reply`."""
        for request in list(self._requests):
            asked = request["request"].get("message", {})
            if (result := _mcp_result(asked, tools, said)) is not None:
                self._requests.remove(request)
                answer = {"mcp_response": {"jsonrpc": "2.0", "id": asked.get("id"), "result": result}}
                response = {"subtype": "success", "request_id": request["request_id"], "response": answer}
                child.send({"type": "control_response", "response": response})


def _end_of_retries(event: Mapping[str, Any]) -> dict[str, Any] | None:
    """The result to end on, unless the API is only overloaded. An unanswered call may have been paid for."""
    status = event.get("error_status") or 0
    is_overloaded = status == 429 or status >= 500
    if event.get("subtype") != "api_retry" or is_overloaded or event["attempt"] <= _MOST_OTHER_RETRIES:
        return None
    return {"type": "result", "result": f"{event.get('error')} ({status})", "api_error_status": status}


def _mcp_result(asked: Mapping[str, Any], tools: Sequence[Any], said: Sequence[Any]) -> dict[str, Any] | None:
    match asked.get("method"):
        case "initialize":
            return {
                "protocolVersion": asked["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": SERVER, "version": __version__},
            }
        case "tools/list":
            return {
                "tools": [
                    {
                        "name": tool["name"],
                        "description": tool["description"],
                        "inputSchema": tool["input_schema"],
                    }
                    for tool in tools
                    if tool["name"] != "submit"
                ]
            }
        case "tools/call":
            use = asked["params"]["_meta"]["claudecode/toolUseId"]
            if not (answer := next((block for block in said if block.get("tool_use_id") == use), None)):
                return None
            notes = [block for block in said if "text" in block]
            return {"content": [_as_mcp(answer["content"]), *notes], "isError": answer["is_error"]}
    return {}


def _as_mcp(result: str | Sequence[Mapping[str, Any]]) -> dict[str, str]:
    if isinstance(result, str):
        return {"type": "text", "text": result}
    image = result[0]["source"]
    return {"type": "image", "data": image["data"], "mimeType": image["media_type"]}


def _from_user(text: str) -> dict[str, object]:
    return {"type": "user", "message": {"role": "user", "content": text}}


def _in_our_names(block: dict[str, Any]) -> dict[str, Any]:
    """A block with our names for the tools. A name that Claude Code does not know stays unknown."""
    if block["type"] != "tool_use":
        return block
    name = block["name"]
    ours = name.removeprefix(_PREFIX) if name.startswith(_PREFIX) else f"unknown {name}"
    return {**block, "name": "submit" if name == _SUBMIT else ours}


def meaning_of(ending: Mapping[str, Any]) -> Exception:
    said = " ".join(str(ending.get("result") or ending.get("errors") or ending.get("subtype")).split())[:500]
    if "prompt is too long" in said.lower():
        return Exhausted(AttemptCode.CONTEXT_FULL)
    if str(ending.get("subtype")).startswith("error_max_") or "output token maximum" in said:
        return Exhausted(AttemptCode.CLAUDE_CODE_LIMIT, message=said.rstrip("."))
    status = ending.get("api_error_status") or 0
    if status in (401, 403):
        fix = f"Set ANTHROPIC_API_KEY or {OAUTH_TOKEN} to a valid one that may use this model."
    elif "anthropic-workspace-id" in said:
        fix = f"Set {WORKSPACE_ID} to the workspace's id. {IN_ACTIONS}"
    else:
        fix = "Check this role's `model` and the account's limits. No attempt was used."
    return LoopError(
        f"Claude Code could not call the model: {said}", fix, is_transient=status in (0, 429) or status >= 500
    )
