"""What model calls cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from loopwright.errors import LoopError
from loopwright.models.agents import Price
from loopwright.models.results import Tokens

PRICES_AS_OF = "2026-12-25"
_LONG_PROMPT_TOKENS = 100_000
_MILLION = 1_000_000


@dataclass(frozen=True)
class Pricing:
    usual: Price
    long_prompt: Price | None = None

    def _price(self, prompt_tokens: int) -> Price:
        return self.long_prompt if self.long_prompt and prompt_tokens > _LONG_PROMPT_TOKENS else self.usual

    def cost(self, tokens: Tokens) -> float:
        price = self._price(tokens.prompt)
        return float(sum(count * getattr(price, kind) for kind, count in tokens)) / _MILLION

    def worst_case(self, prompt_tokens: int, output_tokens: int) -> float:
        price = self._price(prompt_tokens)
        highest_price = max(price.input, price.cache_write, price.cache_read)
        return (prompt_tokens * highest_price + output_tokens * price.output) / _MILLION

    def cache_saving(self, cached_tokens: int) -> float:
        """How far under its worst case a call stays if the cache holds that much of its prompt."""
        return self.worst_case(cached_tokens, 0) - self.cost(Tokens(cache_read=cached_tokens))

    def affordable_output(self, prompt_tokens: int, usd: float, wanted: int) -> int:
        """The most output tokens, up to `wanted`, whose worst case stays within `usd`."""
        if self.worst_case(prompt_tokens, wanted) <= usd:
            return wanted
        left = usd - self.worst_case(prompt_tokens, 0)
        return int(left * _MILLION / self._price(prompt_tokens).output) if left > 0 else 0


def _price(prompt: float, output: float, cache_write: float, cache_read: float) -> Price:
    return Price(input=prompt, output=output, cache_write=cache_write, cache_read=cache_read)


PACKAGED = {
    f"claude-{model}": pricing
    for models, pricing in (
        (("sonnet-5-6", "sonnet-5-5"), Pricing(_price(2, 10, 2.5, 0.1))),
        (("sonnet-5",), Pricing(_price(2, 10, 2.5, 0.2))),
        (("sonnet-4-6",), Pricing(_price(3, 15, 3.75, 0.3))),
        (("opus-5-6", "opus-5-5"), Pricing(_price(4, 20, 5, 0.2))),
        (("opus-5", "opus-4-8", "opus-4-7", "opus-4-6", "opus-4-5"), Pricing(_price(5, 25, 6.25, 0.5))),
        (("haiku-5-5",), Pricing(_price(0.1, 0.5, 0.125, 0.01), _price(0.5, 2.5, 0.625, 0.05))),
        (("haiku-4-5",), Pricing(_price(1, 5, 1.25, 0.1))),
        (("fable-5-2",), Pricing(_price(8, 40, 10, 0.2))),
        (("fable-5-1",), Pricing(_price(10, 50, 12.5, 0.25))),
        (("fable-5",), Pricing(_price(10, 50, 12.5, 1))),
    )
    for model in models
}


def _known(model: str, stated: Mapping[str, Price]) -> Pricing | None:
    return Pricing(stated[model]) if model in stated else PACKAGED.get(re.sub(r"-\d{8}$", "", model))


def is_priced(model: str, stated: Mapping[str, Price]) -> bool:
    return _known(model, stated) is not None


def pricing_of(model: str, stated: Mapping[str, Price]) -> Pricing:
    if pricing := _known(model, stated):
        return pricing
    raise LoopError(
        f"The model `{model}` is not in the price table of {PRICES_AS_OF}, so its spend cannot be capped.",
        f"Correct its name, or add `prices: {{{model}: {{input: N, output: N, cache_write: N, "
        "cache_read: N}}` to loop.yaml, in dollars a million tokens.",
    )


def pricing_or_highest(model: str, stated: Mapping[str, Price]) -> Pricing:
    """For calls that are already made. An unknown model's cost the highest known price of each kind."""
    prices = [*stated.values(), *(each.long_prompt or each.usual for each in PACKAGED.values())]
    highest = Price(**{kind: max(getattr(price, kind) for price in prices) for kind in Price.model_fields})
    return _known(model, stated) or Pricing(highest)
