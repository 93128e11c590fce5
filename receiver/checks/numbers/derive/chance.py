"""Keep chance out.

Among enough numbers, some sum equals anything. So each way of working a number out is judged by how
thickly its other results lie around the claim: that is how often it would excuse a wrong number.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from receiver.checks.numbers.figure import Amount
from receiver.checks.numbers.sources.tables import Term
from receiver.checks.numbers.support import THIS_ANSWER, Support
from receiver.run import Way

MOST_TERMS_SHOWN = 8

# A value, and its working: a format string, or a mark to put between the terms.
Result = tuple[float, str, Sequence[Term]]


class Target(NamedTuple):
    """The values that would round to a claim."""

    value: float
    low: float
    high: float

    @classmethod
    def around(cls, amount: Amount) -> "Target":
        half = max(amount.step * 0.500001, amount.value * 1e-15)
        return cls(amount.value, amount.value - half, amount.value + half)


class Results:
    """All that one way of working gives."""

    def __init__(self, results: Iterable[Result]) -> None:
        self.by_value: dict[float, Result] = {}
        for result in results:
            self.by_value.setdefault(round(abs(result[0]), 9), result)
        self.values = sorted(self.by_value)

    def hit(self, target: Target) -> Result | None:
        hits = self.values[bisect_left(self.values, target.low) : bisect_right(self.values, target.high)]
        return self.by_value[min(hits, key=lambda value: abs(value - target.value))] if hits else None

    def chance(self, target: Target, *, hits_are_one: bool = False) -> float:
        """The share of like numbers that other results would excuse: close to the claim, or within double."""
        width = target.high - target.low
        own = self._between(target.low, target.high) if hits_are_one else 1
        shares = []
        for spread, least in ((2, 3), (1.2, 12)):
            low = min(target.value / spread, target.value - least * width)
            high = max(target.value * spread, target.value + least * width)
            others = self._between(low, high) - own
            shares.append(max(0, others) * width / (high - low))
        return max(shares)

    def _between(self, low: float, high: float) -> int:
        return bisect_right(self.values, high) - bisect_left(self.values, low)


def worked_out(claimed: str, result: Result, way: Way = "arithmetic") -> Support:
    _, form, terms = result
    texts = [term.text[:40] for term in terms]
    if "{" in form:
        working = form.format(*texts)
    else:
        shown = texts if len(texts) <= MOST_TERMS_SHOWN else [*texts[: MOST_TERMS_SHOWN - 2], "…", texts[-1]]
        working = form.join(shown)
    place = next((term.place for term in terms if term.place != THIS_ANSWER), THIS_ANSWER)
    return Support(place, way, working=f"{claimed[:40]} = {working}")
