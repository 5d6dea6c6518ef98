"""Call the Messages API without ever passing an allowance."""

import math
import random
import re
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent import futures
from contextlib import suppress
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message

from loopwright.agents.engines.anthropic.sign_in import client_for
from loopwright.agents.keys import IN_ACTIONS, WORKSPACE_ID
from loopwright.agents.tool_loop import Exhausted, most_tokens
from loopwright.errors import Cancelled, LoopError
from loopwright.models.agents import Agent
from loopwright.models.reasons import AttemptCode
from loopwright.models.results import Tokens
from loopwright.policy.prices import Pricing

_MOST_OUTPUT_TOKENS = 16_000
_FEWEST_OUTPUT_TOKENS = 1024
_FRAMING_TOKENS = 1000
"""What the API adds around the text: the instructions for tool use, and each block's delimiters."""
_MOST_TRIES = 20
_MOST_PAID_FAILURES = 3
_MOST_UNREACHED = 4
"""Before a first answer, an address that cannot be reached is more likely wrong than down."""
_LONGEST_WAIT_SECONDS = 60
_WAIT_BUDGET_SECONDS = 300
"""How long one reply may wait in all for an API that refuses its calls, which costs nothing."""
_TOO_LONG = re.compile(r"(?i)(prompt|input) is too long|exceeds?\b[^.]{0,40} context")
"""Matches a full context. No error type sets it apart, and each server has its own words."""
_TRY_LATER = "No attempt was used, and the next run tries again."


class _TransientError(Exception):
    """A failure that may not happen again."""

    def __init__(self, what: str, wait: float | None = None, is_unreached: bool = False) -> None:
        super().__init__(what)
        self.wait = wait
        self.is_unreached = is_unreached


def retry_delay(failures: int, asked: float | None) -> float:
    """Doubles with each failure, from what the API asked for. Jitter keeps parallel tasks apart."""
    first = 1.0 if asked is None else max(asked, 0.0)
    return max(first, min(first * 2.0 ** (failures - 1), _LONGEST_WAIT_SECONDS)) * random.uniform(1, 1.25)


class MessagesClient:
    """One conversation's calls. Each is paid for at its worst case before it is made, and settled after."""

    def __init__(
        self,
        agent: Agent,
        pricing: Pricing,
        allowance: float,
        environ: Mapping[str, str],
        stop: threading.Event,
        headroom: float = 0.0,
    ) -> None:
        self.usd = 0.0
        self.tokens = Tokens()
        self.turns = 0
        self._agent = agent
        self._pricing = pricing
        self._allowance = allowance
        self._headroom = headroom
        self._stop = stop
        self._counted_tokens = self._counted_bytes = 0
        self._arriving: Message | None = None
        self._client = client_for(agent, environ)

    def close(self) -> None:
        self._client.close()

    def reply(self, system: str, tools: Sequence[Any], messages: Sequence[Any], deadline: float) -> Message:
        request = {"system": system, "tools": tools, "messages": messages}
        size = most_tokens(request)
        # The history only grows.
        bound = self._counted_tokens + size - self._counted_bytes + _FRAMING_TOKENS
        failures = paid = 0
        last_try = min(deadline, time.monotonic() + _WAIT_BUDGET_SECONDS)
        if not self._affordable(bound):
            code = AttemptCode.OUT_OF_MONEY if self.turns else AttemptCode.PROMPT_TOO_COSTLY
            raise Exhausted(code, usd=self._allowance)
        while True:
            before = self.usd
            try:
                message, tokens = self._paid_call(request, bound, self._affordable(bound), deadline)
                break
            except _TransientError as error:
                failures, paid = failures + 1, paid + (self.usd > before)
                wait = retry_delay(failures, error.wait)
                most = _MOST_UNREACHED if error.is_unreached and not self.turns else _MOST_TRIES
                may_retry = failures < most and paid < _MOST_PAID_FAILURES and self._affordable(bound)
                if not may_retry or time.monotonic() + wait > last_try:
                    raise LoopError(
                        f"The model API keeps failing: {error}", _TRY_LATER, is_transient=True
                    ) from None
                self._stop.wait(wait)
        if tokens.prompt:
            self._counted_tokens, self._counted_bytes = tokens.prompt + tokens.output, size
        return message

    def usd_left(self, added: object) -> float:
        bound = self._counted_tokens + most_tokens(added) + _FRAMING_TOKENS
        return self._room - self._pricing.worst_case(bound, _FEWEST_OUTPUT_TOKENS)

    @property
    def _room(self) -> float:
        """The most that the next call's worst case may be."""
        borrowed = min(self._headroom, self._pricing.cache_saving(self._counted_tokens))
        return self._allowance + borrowed - self.usd

    def _affordable(self, bound: int) -> int:
        """The most output tokens that the next call can pay for, or 0 if those are too few."""
        most = self._pricing.affordable_output(bound, self._room, _MOST_OUTPUT_TOKENS)
        return most if most >= _FEWEST_OUTPUT_TOKENS else 0

    def _paid_call(
        self, request: Mapping[str, Any], bound: int, most: int, deadline: float
    ) -> tuple[Message, Tokens]:
        self._arriving = None
        self._require_time(deadline)
        before = self.usd
        self.usd += self._pricing.worst_case(bound, most)
        try:
            message = self._streamed(request, most, deadline)
        except anthropic.APIStatusError as error:
            if error.status_code != 200:
                self.usd = before
            raise _meaning(error, self._agent.first_model, self.turns) from None
        except (anthropic.APIError, httpx2.HTTPError) as error:
            if isinstance(
                error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.LocalProtocolError
            ):
                self.usd = before
            what = f"no answer from {self._client.base_url.host} ({type(error).__name__})"
            raise _TransientError(what, is_unreached=self.usd == before) from None
        usage = message.usage
        tokens = Tokens(
            input=usage.input_tokens or 0,
            output=usage.output_tokens or 0,
            cache_write=usage.cache_creation_input_tokens or 0,
            cache_read=usage.cache_read_input_tokens or 0,
        )
        # A gateway that reports no usage has not made the call free.
        if tokens.prompt:
            self.usd = before + self._pricing.cost(tokens)
        self.tokens += tokens
        self.turns += 1
        return message, tokens

    def _require_time(self, deadline: float) -> None:
        if self._stop.is_set():
            raise Cancelled
        if time.monotonic() > deadline:
            code = AttemptCode.REPLY_TIMED_OUT if self._arriving else AttemptCode.OUT_OF_TIME
            raise Exhausted(code, self._arriving)

    def _streamed(self, request: Mapping[str, Any], most: int, deadline: float) -> Message:
        """Read a reply in another thread, so that deadlines hold while the API sends only pings."""
        answer = futures.Future[Message]()

        def read() -> None:
            try:
                answer.set_result(self._read(request, most, deadline))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=read, daemon=True).start()
        while not futures.wait([answer], 0.1).done:
            self._require_time(deadline)
        return answer.result()

    def _read(self, request: Mapping[str, Any], most: int, deadline: float) -> Message:
        agent = self._agent
        options: dict[str, Any] = {"output_config": {"effort": agent.effort}} if agent.effort else {}
        with self._client.messages.stream(
            model=agent.first_model,
            max_tokens=most,
            cache_control={"type": "ephemeral"},
            **request,
            **options,
        ) as stream:
            # The SDK does not validate events, so a corrupt or empty stream fails in any of these ways.
            try:
                for _ in stream:
                    self._arriving = stream.current_message_snapshot
                    self._require_time(deadline)
                message = stream.get_final_message()
            except (
                ValueError,
                AssertionError,
                RuntimeError,
                LookupError,
                AttributeError,
                TypeError,
            ) as error:
                raise _TransientError(f"its answer was malformed ({error!r:.200})", wait=0) from None
        if not message.stop_reason:
            raise _TransientError("its answer was cut off", wait=0)
        return message


def _meaning(error: anthropic.APIStatusError, model: str, turns: int) -> Exception:
    status = error.status_code
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    said = str(detail.get("message") if isinstance(detail, dict) else error.message)[:500]
    cause = f"The model API refused the call ({status}): {said}"
    if status == 413 or (status == 400 and _TOO_LONG.search(said)):
        return Exhausted(AttemptCode.CONTEXT_FULL)
    if status in (401, 403):
        return LoopError(
            cause, "Set ANTHROPIC_API_KEY to a valid key that may use this model, or fix your other sign-in."
        )
    if status == 400 and "anthropic-workspace-id" in said.lower():
        return LoopError(cause, f"Set {WORKSPACE_ID} to the workspace's id. {IN_ACTIONS}")
    if status == 400 and "retention" in said.lower():
        fix = f"Your organization's data retention rules out `{model}`. Set this role's `model` in loop.yaml"
        return LoopError(cause, f"{fix} to another, such as claude-opus-5-5.")
    if status == 404:
        return LoopError(cause, f"Check the model's name, `{model}`, in loop.yaml, and ANTHROPIC_BASE_URL.")
    out_of_money = isinstance(error, anthropic.EnforcedSpendLimitReachedError) or status == 402
    if out_of_money or any(sign in said.lower() for sign in ("credit balance", "usage limit", "spend limit")):
        return LoopError(cause, f"Add credit or raise the limit in the provider's console. {_TRY_LATER}")
    if status in (200, 408, 409, 429) or status >= 500:
        return _TransientError(
            f"{said} ({status})", _retry_after(error.response.headers.get("retry-after", ""))
        )
    # The settings have worked, so the fault is this conversation's. As trouble, each tick would pay for it.
    if turns:
        return Exhausted(AttemptCode.REQUEST_REFUSED, status=status, message=said.rstrip("."))
    return LoopError(cause, "Check this role's `model` and `effort` in loop.yaml.")


def _retry_after(header: str) -> float | None:
    with suppress(ValueError):
        if math.isfinite(seconds := float(header)):
            return seconds
    return None
