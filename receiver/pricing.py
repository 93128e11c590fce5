"""Tokens to dollars, at the public prices in genai-prices. It works offline."""

from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import lru_cache

from genai_prices import Usage
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

from receiver.run import ModelCall

_KINDS = ("cache_read_tokens", "cache_write_tokens", "output_tokens", "output_reasoning_tokens")
_RESELLERS = ("openrouter", "vercel")  # they pass on the maker's price
# By a price's identity: the input size where each tier starts, and its rates. The catalogue bounds this.
_tiers: dict[int, list[tuple[int, tuple[Decimal, ...]]]] = {}


def model_name(model: str, provider: str | None = None) -> str:
    """One name for openai/gpt-4.1-mini, gpt-4.1-mini-2025-04-14 and GPT-4.1-mini."""
    found = _find(model, provider)
    return (found.id if found else model).strip().lower().rpartition("/")[2]


def listed_cost(call: ModelCall, at: datetime) -> Decimal | None:
    """None where the counts or the price are unknown."""
    if call.model is None or call.input_tokens is None or call.output_tokens is None:
        return None
    if (found := _find(call.model, call.provider)) is None:
        return None
    price = found.get_prices(at)
    if (tiers := _tiers.get(id(price))) is None:
        tiered = (rate for rate in vars(price).values() if isinstance(rate, TieredPrices))
        floors = sorted({0, *(tier.start + 1 for rate in tiered for tier in rate.tiers)}, reverse=True)
        tiers = _tiers[id(price)] = [(floor, _measure(price, floor)) for floor in floors]
    cost, *rates = next(rates for floor, rates in tiers if floor <= call.input_tokens)
    counts = (
        call.input_tokens,
        call.cached_tokens,
        call.cache_write_tokens,
        call.output_tokens,
        call.reasoning_tokens,
    )
    for rate, count in zip(rates, counts, strict=True):
        if count:
            cost += rate * count
    return cost


def _measure(price: ModelPrice, floor: int) -> tuple[Decimal, ...]:
    """What the library charges for a call, and for one more token of each kind.

    Within a tier its cost is linear, and it takes longer to work one out than all our checks take.
    """

    def cost(input_tokens: int, *kinds: str) -> Decimal:
        counts = dict.fromkeys(_KINDS, 0) | dict.fromkeys(kinds, 1)
        return price.calc_price(Usage(input_tokens=input_tokens, **counts))["total_price"]

    size = floor + 1
    plain, answered = cost(size), cost(size, "output_tokens")
    fresh = cost(size + 1) - plain
    return (
        plain - fresh * size,
        fresh,
        cost(size, "cache_read_tokens") - plain,
        cost(size, "cache_write_tokens") - plain,
        answered - plain,
        cost(size, "output_tokens", "output_reasoning_tokens") - answered,
    )


def _find(model: str, provider: str | None) -> ModelInfo | None:
    return _look_up(model, provider) if len(model) + len(provider or "") < 200 else None


@lru_cache(maxsize=1024)
def _look_up(model: str, provider: str | None) -> ModelInfo | None:
    model = model.strip().lower()
    maker, _, bare = model.rpartition("/")
    catalogue = get_snapshot()
    if provider:
        # A named provider's own list decides: a model served by Ollama must not get its maker's price.
        provider = provider.strip().lower()
        tries = [(model, provider), (bare, provider), (bare, provider.partition("-")[0])]
        if provider in _RESELLERS and maker:
            tries.append((bare, maker))
    else:
        tries = [(bare, maker), (model, "openrouter")] if maker not in ("", "models") else []
    for name, seller in tries:
        with suppress(LookupError):
            return catalogue.find_provider_model(name, None, seller, None)[1]
    if provider and provider not in _RESELLERS:
        return None
    with suppress(LookupError):
        return catalogue.find_provider_model(bare, None, None, None)[1]
    sold = [found for seller in catalogue.providers for found in seller.models if found.id.lower() == model]
    return sold[0] if len(sold) == 1 else None
