"""Keep messages short, whatever went into them."""

from collections.abc import Iterable

from receiver.jsontext import storable

NAME = 60
MESSAGE = 300


def clipped(text: str, most: int = NAME) -> str:
    """On one line."""
    # Undoing a result's JSON escapes can bring back what Postgres refuses.
    line = storable(" ".join(text[: 4 * most].split()))
    return line if len(line) <= most and len(text) <= 4 * most else line[: most - 1] + "…"


def listed(items: Iterable[str], most: int = 5) -> str:
    distinct = list(dict.fromkeys(items))
    shown = ", ".join(distinct[:most])
    return shown if len(distinct) <= most else f"{shown} and {len(distinct) - most} more"
