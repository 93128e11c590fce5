"""Stored values in words, for the pages, the commands and the alerts alike."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from receiver.run import Number

ERASED = "The text of this run was erased."
_KINDS = {
    "unsupported_number": "Number without a source",
    "unbacked_claim": "Action claimed but not taken",
    "injection_in_tool_result": "Instructions in a tool result",
    "required_tool_missing": "Required tool not called",
    "unsourced_input": "Tool input without a source",
    "steps_missing": "Steps not reported",
}
_SOURCES = {
    "question": "the question",
    "system_message": "the agent's instructions",
    "context": "the context",
    "answer": "the answer",
    "date": "the date of the run",
    "known_fact": "a known fact",
}
_WAYS = {"rounded": "Rounded from", "count": "Counted in", "arithmetic": "Worked out from"}


def kind(name: str) -> str:
    words = name.replace("_", " ")
    return _KINDS.get(name) or words[:1].upper() + words[1:]


def dollars(amount: Decimal | int | None) -> str:
    """Cents are too coarse for one model call, so a small amount keeps three digits."""
    if amount is None:
        return "unknown"
    places = max(2, 2 - Decimal(amount).adjusted()) if 0 < amount < 0.1 else 2
    whole, _, fraction = f"{amount:,.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def cost(run: Mapping[str, Any]) -> str:
    """A cost that is not the whole truth says so."""
    hedge = {"partial": "at least ", "estimated": "about "}.get(run["usage"], "")
    return "unknown" if run["total_cost"] is None else hedge + dollars(run["total_cost"])


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def provenance(number: Number, tools: list[str] | None) -> str:
    """Where a number came from. `tools` are those of the run that holds its source, if they are known."""
    if number.source is None:
        return "Not found in any source"
    place = _SOURCES.get(number.source)
    if place is None:
        tool = shorten(tools[number.step - 1], 60) if tools and number.step else "a tool"
        place = f"the result of {tool}" if number.source == "result" else f"the input to {tool}"
    return (
        f"{_WAYS.get(number.way or '', 'From')} {place}{', in an earlier turn' if number.earlier_run else ''}"
    )
