"""The tool loop of both model engines: a model uses tools until it submits a result or meets a limit."""

import json
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, Generic, Protocol

from anthropic.types import Message, ToolUseBlock

from loopwright.agents.assignment import Assignment, EngineContext, EngineResult, R, Ran
from loopwright.agents.tools import GiveUp, tools_for
from loopwright.agents.tools.session import ToolResult, ToolSession
from loopwright.errors import Cancelled, LoopError, PatchError
from loopwright.models.base import StrictModel
from loopwright.models.reasons import AttemptCode
from loopwright.models.results import RoleUsage, Stop, StopOutcome, Tokens
from loopwright.models.validation import Invalid, schema_of, validate
from loopwright.models.values import duration
from loopwright.policy.budget import rounded

_MOST_REPEATS = 4
_MOST_IDLE_TURNS = 3
_LAST_TURNS = (10, 3)
_SHARES_SPENT = (0.7, 0.85)
"""When a role is warned of its money and its time."""
_MOST_TOKENS_AN_IMAGE = 6000
_NOT_SHOWN = {"$schema", "title", "additionalProperties", "minLength", "maxLength"}
_CALL_A_TOOL = "Nothing happens until you call a tool. Carry on, or end with `submit` or `give_up`."
_CUT_SHORT = "Your reply was cut at the output limit, so nothing was run. Take a smaller step."
_UNFINISHED = "Your reply did not end as a tool call does, so nothing was run. Make the call again."


class ModelClient(Protocol):
    """A model that keeps to an allowance, and counts what it has used."""

    @property
    def usd(self) -> float: ...

    @property
    def turns(self) -> int: ...

    @property
    def tokens(self) -> Tokens: ...

    def reply(
        self, system: str, tools: Sequence[Any], messages: Sequence[Any], deadline: float
    ) -> Message: ...

    def usd_left(self, added: object) -> float:
        """What remains once the next call's worst case, with this in its prompt, is covered."""

    def close(self) -> None: ...


def run_tool_loop(model: ModelClient, assignment: Assignment[R], context: EngineContext) -> EngineResult[R]:
    agent = assignment.agent
    conversation = _ToolLoop(assignment, context)
    with closing(model), closing(conversation.session):
        result: R | Stop
        try:
            result = conversation.hold(model)
        except Exhausted as limit:
            if limit.unfinished:
                conversation.transcribe(limit.unfinished, model.usd)
            # Another attempt would have the same prompt and the same money.
            outcome: StopOutcome = "gave-up" if limit.code is AttemptCode.PROMPT_TOO_COSTLY else "stopped"
            result = Stop.because(limit.code.reason(role=assignment.role, **limit.details), outcome)
        except LoopError as error:
            result = Stop.from_error(error)
        except Cancelled:
            result = Stop.cancelled()
    shift = RoleUsage(
        role=assignment.role,
        engine=agent.engine,
        model=agent.first_model or None,
        turns=model.turns,
        tokens=model.tokens,
        usd=rounded(model.usd),
    )
    return EngineResult(shift, result, conversation.ran)


def most_tokens(content: object) -> int:
    """An upper bound. A token of text is at least a byte, and the API scales an image down."""
    return len(
        json.dumps(_without_images(content, "x" * _MOST_TOKENS_AN_IMAGE), ensure_ascii=False).encode(
            errors="replace"
        )
    )


def _without_images(content: object, stand_in: str) -> object:
    if isinstance(content, Mapping):
        if content.get("type") == "image":
            return stand_in
        # What a model passes to a tool is text, whatever it looks like.
        return {
            key: each if key == "input" else _without_images(each, stand_in) for key, each in content.items()
        }
    return (
        [_without_images(each, stand_in) for each in content]
        if isinstance(content, list | tuple)
        else content
    )


def _is_image(answer: Mapping[str, Any]) -> bool:
    return isinstance(answer.get("content"), list)


def _definition(name: str, document: type[StrictModel]) -> dict[str, Any]:
    schema = _shape(schema_of(document))
    return {"name": name, "description": schema.pop("description"), "input_schema": schema}


def _shape(schema: Mapping[str, Any]) -> dict[str, Any]:
    """What a model needs of a schema. Lengths are checked here, as some servers cannot compile them."""
    shape = {key: value for key, value in schema.items() if key not in _NOT_SHOWN}
    for key, value in shape.items():
        match key:
            case "properties" | "$defs":
                shape[key] = {name: _shape(inner) for name, inner in value.items()}
            case "anyOf":
                shape[key] = list(map(_shape, value))
            case "items":
                shape[key] = _shape(value)
            case "description":
                shape[key] = " ".join(value.split())
    return shape


def _replayed(said: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """A reply for the history, without the blank text and trailing thinking that the API refuses."""
    blocks = [block for block in said if block["type"] != "text" or block["text"].strip()]
    while blocks and blocks[-1]["type"] in ("thinking", "redacted_thinking"):
        blocks.pop()
    return [{"role": "assistant", "content": blocks}] if blocks else []


class _ToolLoop(Generic[R]):
    """One role's conversation. The history is append-only, which the cache and thinking blocks need."""

    def __init__(self, assignment: Assignment[R], context: EngineContext) -> None:
        self._assignment = assignment
        self._context = context
        seconds = min(duration(assignment.agent.timeout).total_seconds(), context.checkout.shell.seconds_left)
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self._warned: set[tuple[str, float]] = set()
        self._tools = tools_for(assignment.role, has_patch=bool(assignment.patched))
        self._tools |= {tool.name: tool for tool in assignment.more_tools}
        self.session = ToolSession(context.checkout, self._deadline, assignment.patched, context.installer)
        self.ran: Ran = {}
        self._objections: set[str] = set()
        self._seen: Counter[str] = Counter()
        self._result: R | Stop | None = None

    def hold(self, model: ModelClient) -> R | Stop:
        assignment = self._assignment
        offered: dict[str, type[StrictModel]] = {**self._tools, "submit": assignment.reply, "give_up": GiveUp}
        tools = [_definition(name, document) for name, document in offered.items()]
        tools += [dict(each.definition) for each in assignment.connectors.values()]
        messages: list[Any] = [{"role": "user", "content": f"{assignment.prompt}\n\n{self._allowance()}"}]
        idle = 0
        for turns_left in reversed(range(assignment.agent.max_turns)):
            if time.monotonic() > self._deadline:
                raise Exhausted(AttemptCode.OUT_OF_TIME)
            message = self._reply(model, tools, messages)
            said = self.transcribe(message, model.usd)
            answers = self._answer(message)
            # A command counts only once its result can have been read.
            self.ran = self.ran if self._result else dict(self.session.runs)
            if self._result is not None:
                return self._result
            idle = 0 if answers else idle + 1
            was_cut = message.stop_reason == "max_tokens"
            if idle == _MOST_IDLE_TURNS:
                code = AttemptCode.REPLY_TOO_LONG if was_cut else AttemptCode.NO_TOOL_CALL
                raise Exhausted(code, replies=idle)
            notes = [] if answers else [_CUT_SHORT if was_cut else _CALL_A_TOOL]
            notes += self._warnings(turns_left, model.usd, max(model.usd_left(answers), 0))
            answers += [{"type": "text", "text": note} for note in notes]
            self._context.record({"role": assignment.role, "heard": self._for_the_transcript(said, answers)})
            messages += _replayed(said)
            messages.append({"role": "user", "content": answers})
        raise Exhausted(AttemptCode.OUT_OF_TURNS, turns=assignment.agent.max_turns)

    def _reply(self, model: ModelClient, tools: Sequence[Any], messages: list[Any]) -> Message:
        try:
            return model.reply(self._assignment.instructions, tools, messages, self._deadline)
        except Exhausted as limit:
            # An image can be corrupt or too large, and some models read none. The refusal cost nothing.
            answers = messages[-1]["content"]
            if limit.code is not AttemptCode.REQUEST_REFUSED or not any(map(_is_image, answers)):
                raise
            refusal = {"content": f"The image cannot be shown: {limit.details['message']}", "is_error": True}
            messages[-1]["content"] = [each | refusal if _is_image(each) else each for each in answers]
            return self._reply(model, tools, messages)

    def _allowance(self) -> str:
        assignment = self._assignment
        return (
            f"You have ${assignment.allowance:.2f}, {assignment.agent.max_turns} replies and "
            f"{self._seconds / 60:.0f} minutes for this, and will be told when one runs low."
        )

    def _warnings(self, turns_left: int, spent: float, usd_left: float) -> list[str]:
        seconds = self._deadline - time.monotonic()
        used = {"money": spent / (spent + usd_left or 1), "time": 1 - seconds / max(self._seconds, 1)}
        passed = {(kind, share) for kind in used for share in _SHARES_SPENT if used[kind] >= share}
        new, self._warned = {kind for kind, _ in passed - self._warned}, passed | self._warned
        left = [
            *([f"{turns_left} replies"] if turns_left in _LAST_TURNS else []),
            *([f"${usd_left:.2f}"] if "money" in new else []),
            *([f"{seconds / 60:.0f} minutes"] if "time" in new else []),
        ]
        return [f"You have {' and '.join(left)} left. Finish what matters most, and submit."] if left else []

    def transcribe(self, message: Message, usd: float) -> list[dict[str, Any]]:
        said = [block.to_dict(exclude_none=True) for block in message.content]
        self._context.record({"role": self._assignment.role, "said": said, "usd": usd})
        return said

    def _for_the_transcript(
        self, said: Sequence[dict[str, Any]], answers: Sequence[dict[str, Any]]
    ) -> object:
        """Whoever can read the repository can read its artifacts, and may not read a connector's service."""
        private = {call["id"] for call in said if call.get("name") in self._assignment.connectors}
        withheld = {"content": "[a connector's result]"}
        shown = [each | withheld if each.get("tool_use_id") in private else each for each in answers]
        return _without_images(shown, "[an image]")

    def _answer(self, message: Message) -> list[dict[str, Any]]:
        if message.stop_reason == "refusal":
            category = message.stop_details and message.stop_details.category
            why = f" (its provider's category: {category})" if category else ""
            reason = AttemptCode.MODEL_DECLINED.reason(role=self._assignment.role, category=why)
            self._result = Stop.because(reason, "gave-up")
            return []
        if message.stop_reason == "model_context_window_exceeded":
            raise Exhausted(AttemptCode.CONTEXT_FULL)
        answers: list[dict[str, Any]] = []
        text: ToolResult
        for call in (block for block in message.content if block.type == "tool_use"):
            if self._result is not None:
                break
            try:
                if message.stop_reason != "tool_use":
                    raise PatchError(_CUT_SHORT if message.stop_reason == "max_tokens" else _UNFINISHED)
                text, failed = self._use(call), False
            except (Invalid, PatchError) as refusal:
                text, failed = str(refusal), True
            self._notice_repeats(call, text)
            answers.append(
                {"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": failed}
            )
        return answers

    def _use(self, call: ToolUseBlock) -> ToolResult:
        role = self._assignment.role
        if call.name == "give_up":
            reason = AttemptCode.GAVE_UP.reason(role=role, why=validate(GiveUp, call.input).reason)
            self._result = Stop.because(reason, "gave-up")
        elif call.name == "submit":
            reply = validate(self._assignment.reply, call.input)
            self.session.close()
            objection = self._assignment.validator(reply, self.ran)
            if objection and objection not in self._objections:
                self._objections.add(objection)
                raise PatchError(objection)
            self._result = reply
        elif call.name in self._tools:
            tool = validate(self._tools[call.name], call.input)
            self._context.say(f"{role}: {' '.join(tool.gist.split())[:100]}")
            return tool.use(self.session)
        elif connector := self._assignment.connectors.get(call.name):
            self._context.say(f"{role}: {call.name}")
            return connector.call(call.input, self.session.seconds_left)
        else:
            names = ", ".join([*self._tools, *self._assignment.connectors])
            raise PatchError(f"There is no such tool. Use {names}, submit or give_up.")
        return "Received."

    def _notice_repeats(self, call: ToolUseBlock, result: ToolResult) -> None:
        """Stop a model that repeats itself. Any new step counts as progress, and resets every count."""
        step = json.dumps([call.name, call.input, result], sort_keys=True)
        if step not in self._seen:
            self._seen = Counter(dict.fromkeys(self._seen, 0))
        self._seen[step] += 1
        if self._seen[step] == _MOST_REPEATS:
            raise Exhausted(AttemptCode.REPEATED_CALL, tool=call.name, times=_MOST_REPEATS)


class Exhausted(Exception):
    """The conversation cannot go on, as when its money, time or context has run out."""

    def __init__(self, code: AttemptCode, unfinished: Message | None = None, **details: object) -> None:
        super().__init__(code.reason(role="agent", **details))
        self.code = code
        self.unfinished = unfinished
        self.details = details
