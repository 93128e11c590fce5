"""Name the source or the sum that an unsupported number was probably meant to be."""

from collections.abc import Callable, Iterator
from functools import cached_property

from receiver.checks.numbers.claims import Answer
from receiver.checks.numbers.derive import cues
from receiver.checks.numbers.derive.operands import REACH
from receiver.checks.numbers.figure import Figure
from receiver.checks.numbers.sources.evidence import Evidence
from receiver.checks.numbers.sources.texts import Text

SHORTEST, LONGEST = 3, 40
MOST_PARTS = 6


class NearMisses:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence

    @cached_property
    def _by_shape(self) -> dict[str, list[tuple[Figure, Text]]]:
        shapes: dict[str, list[tuple[Figure, Text]]] = {}
        for figure, text in self.evidence.figures:
            if text.place.source != "date":
                shapes.setdefault(_spelling(figure), []).append((figure, text))
        return shapes

    def of(self, claim: Figure, slips: Callable[[str, bool], Iterator[str]]) -> str | None:
        spelling = _spelling(claim)
        if not SHORTEST <= len(spelling) <= LONGEST:
            return None
        for slip in slips(spelling, bool(claim.amounts)):
            for figure, text in self._by_shape.get(slip, ())[:1]:
                verb = "returned" if text.place.source == "result" else "has"
                return f"{text.name[:60]} {verb} {_like(claim, figure)[:LONGEST]}"
        return None


def wrong_total(answer: Answer, index: int) -> str | None:
    """The sum of the amounts before a total, if the total is close to it and yet not it."""
    figure = answer.claims[index].figure
    if not figure.amounts or not cues.TOTAL.search(answer.before(figure, 60).rpartition("\n")[2]):
        return None
    around = [claim.figure for claim in answer.claims[max(0, index - REACH) : index + REACH] if claim.support]
    alike = [other for other in around if other.amounts and other.unit == figure.unit]
    parts = [other for other in alike if other.start < figure.start]
    claimed, shown = figure.amounts[0], {other.amounts[0].value for other in alike}
    for count in range(2, min(len(parts), MOST_PARTS) + 1):
        total = round(sum(part.amounts[0].value for part in parts[-count:]), 6)
        if claimed.step / 2 < abs(total - claimed.value) <= total / 10 and total not in shown:
            return f"{' + '.join(part.text[:LONGEST] for part in parts[-count:])} is {total:,.15g}"
    return None


def _spelling(figure: Figure) -> str:
    if figure.code:
        return figure.code.replace(" ", "")
    if figure.amounts:
        return f"{figure.amounts[0].value:.15g}"
    if figure.days:
        return f"{figure.days[0].month or 0:02}/{figure.days[0].day or 0:02}"
    return f"{figure.times[-1] // 3600:02}:{figure.times[-1] // 60 % 60:02}" if figure.times else ""


def shuffled(spelling: str, is_amount: bool) -> Iterator[str]:
    """Two neighbours swapped, or the point moved. Few right numbers are so like a source's."""
    for i in range(len(spelling) - 1):
        if spelling[i] != spelling[i + 1]:
            yield spelling[:i] + spelling[i + 1] + spelling[i] + spelling[i + 2 :]
    if is_amount:
        yield from (f"{float(spelling) * scale:.15g}" for scale in (0.1, 10))


def mistyped(spelling: str, is_amount: bool) -> Iterator[str]:
    """Those, and then one digit changed."""
    yield from shuffled(spelling, is_amount)
    for i in reversed(range(len(spelling))):
        if spelling[i].isdigit():
            yield from (
                spelling[:i] + digit + spelling[i + 1 :] for digit in "0123456789" if digit != spelling[i]
            )


def _like(claim: Figure, figure: Figure) -> str:
    """The source's digits with the claim's marks, so that the two are easy to compare."""
    if not (claim.amounts and figure.text.isdigit() and len(claim.digits) == len(figure.digits)):
        return figure.text
    if claim.amounts[0].step != 1 or sum(map(str.isdigit, claim.text)) != len(claim.digits):
        return figure.text
    digits = iter(figure.digits)
    return "".join(next(digits) if mark.isdigit() else mark for mark in claim.text)
