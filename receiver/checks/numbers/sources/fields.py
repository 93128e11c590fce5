"""What a JSON field's name says about its number."""

import re
from functools import lru_cache
from itertools import takewhile

from receiver.checks.numbers.figure import MONEY, PERCENT, QUANTITY, Unit
from receiver.checks.numbers.read.vocabulary import CELSIUS, FAHRENHEIT, vocabulary

WORD = re.compile(r"k?m2|[A-Z]?[a-zà-ÿ]+|[A-Z]+")
IDENTIFIERS = {"id", "ids", "uid", "zip", "phone", "year", "code", "sku", "four", "number", "version"}
SETTINGS = {"limit", "page", "offset", "top", "max", "size", "results", "timeout", "first", "take", "k", "n"}
PRICES = {"price", "prices", "amount", "cost", "fee", "balance", "fare", "paid", "preis", "prix", "precio"}
QUANTITIES = {"qty", "quantity", "units", "hours", "nights", "menge", "anzahl", "cantidad", "quantité"}
PERIODS = {"hour", "hourly", "day", "daily", "night", "nightly"}
RATES = {
    "percent",
    "percentage",
    "pct",
    "vat",
    "mwst",
    "tva",
    "iva",
    "btw",
    "rate",
    "discount",
    "tax",
    "rabatt",
    "descuento",
    "remise",
    "share",
    "ratio",
    "margin",
}
# The units that APIs use when the name gives only the dimension.
USUAL_UNITS = {
    **dict.fromkeys(("duration", "time", "elapsed", "uptime", "ttl", "latency", "eta"), ("ms", "s", "min")),
    **dict.fromkeys(("distance", "height", "width"), ("mm", "cm", "m")),
    "length": ("mm", "cm", "m", "s", "bytes"),
    **dict.fromkeys(("size", "storage", "quota", "memory", "disk", "used", "free"), ("bytes",)),
    **dict.fromkeys(("expires", "timeout", "interval", "delay", "retry", "wait", "idle"), ("ms", "s")),
    "weight": ("g", "kg"),
}


@lru_cache(maxsize=1024)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in WORD.findall(name))


@lru_cache(maxsize=1024)
def is_identifier(name: str) -> bool:
    words = words_of(name)
    is_named = not IDENTIFIERS.isdisjoint(words[-1:]) and "per" not in words  # but not fee_per_year
    return is_named or name.replace("_", "").lower().endswith("last4")


def is_setting(name: str) -> bool:
    """The agent is meant to choose these."""
    return not SETTINGS.isdisjoint(words_of(name))


def is_quantity(name: str) -> bool:
    return not QUANTITIES.isdisjoint(words_of(name[-60:]))


@lru_cache(maxsize=1024)
def kinds_of_field(name: str) -> tuple[Unit | None, ...]:
    """What it may hold as an operand. A discount may be a sum of money or a percentage."""
    words = words_of(name)
    if "rate" in words and not PERIODS.isdisjoint(words):
        return (MONEY,)
    if not RATES.isdisjoint(words):
        return (PERCENT,) if words[-1] in ("percent", "pct") or words[0] == "percent" else (None, PERCENT)
    if is_quantity(name):
        return (QUANTITY,)
    if not PRICES.isdisjoint(words):
        return (MONEY,)
    units = units_of_field(name)
    return (units[0] if len(units) == 1 else None,)


def units_of_field(name: str) -> list[Unit]:
    words, known = [*takewhile("per".__ne__, words_of(name))], vocabulary().units  # price_per_kg is no weight
    if any(word.startswith("temp") for word in words):
        return [CELSIUS, FAHRENHEIT]
    if named := [known[word] for word in words if word in known and known[word] != PERCENT]:
        return named[-1:]
    return [known[unit] for word in words for unit in USUAL_UNITS.get(word, ())]
