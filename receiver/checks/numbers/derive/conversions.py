"""Support a source's own value, rounded or in another unit."""

import re
from collections.abc import Iterator
from math import log10

from receiver.checks.numbers.claims import Answer
from receiver.checks.numbers.derive import cues
from receiver.checks.numbers.derive.chance import Result, Results, Target
from receiver.checks.numbers.figure import MONEY, PERCENT, Amount, Figure, Unit
from receiver.checks.numbers.matching import MINOR_UNITS
from receiver.checks.numbers.read.vocabulary import vocabulary
from receiver.checks.numbers.sources.evidence import Evidence
from receiver.checks.numbers.sources.fields import units_of_field
from receiver.checks.numbers.sources.tables import Term
from receiver.checks.numbers.sources.texts import Text
from receiver.checks.numbers.support import Support

CHANCE = 0.1
HEDGED_CHANCE = 0.5  # also where there is little to choose from
FEW = 5
IN_SCALE = re.compile(r"(?:\bin |\b[a-z]{3} |[$€£] ?)(thousand|million|billion)s\b")


class Roundings:
    def __init__(self, answer: Answer, evidence: Evidence) -> None:
        self.answer, self.evidence = answer, evidence
        self._by_unit: dict[Unit | None, Results] = {}

    def support(self, figure: Figure) -> Support | None:
        if figure.unit not in self._by_unit:
            self._by_unit[figure.unit] = Results(_in_unit(figure.unit, self.evidence))
        results, lead = self._by_unit[figure.unit], self.answer.before(figure, 18)
        hedge = next((cue for cue in (cues.UNDER, cues.ABOUT, cues.OVER) if cue.search(lead)), None)
        hedge = hedge or (cues.OVER if self.answer.after(figure, 1) == "+" else None)
        is_few = len(results.values) <= FEW and figure.unit != MONEY
        for amount in figure.amounts:
            for target in _targets(amount, hedge):
                hit = results.hit(target)
                is_exact = bool(hit and abs(abs(hit[0]) - amount.value) < amount.step * 1e-6)
                if hit and (
                    is_exact or results.chance(target) <= (HEDGED_CHANCE if hedge or is_few else CHANCE)
                ):
                    term = hit[2][0]
                    figure.amounts = (amount,)
                    working = f"{figure.text} {'=' if is_exact else '≈'} {term.text[:40]}"
                    return Support(term.place, "reformatted" if is_exact else "rounded", term.span, working)
        return None


def _targets(amount: Amount, hedge: cues.Cue | None) -> Iterator[Target]:
    """To its last digit, and then to its last digit that is not a nought."""
    value, step = amount.value, amount.step
    yield Target.around(amount)
    while value and value % (step * 10) == 0 and step >= 1 and value / step >= (50 if hedge else 100):
        step *= 10
    if hedge and 0 < value / step < 50 and value % (step * 10) == 0:
        step = max(step, value / 5)
    if hedge and value % 10 == 5 and value > 10 and step == 1:
        step = 5
    if hedge is cues.OVER:
        yield Target(value, value, value + step * 0.999)
    elif hedge is cues.UNDER:
        yield Target(value, value - step * 0.999, value)
    elif step > amount.step and (hedge or step >= 100):
        yield Target.around(Amount(value, step))


def _in_unit(unit: Unit | None, evidence: Evidence) -> Iterator[Result]:
    for text in evidence.readable:
        note = "ions" in text.text or "ands" in text.text
        scale = note and IN_SCALE.search(text.text[:5000].lower())  # a table "in thousands"
        for figure in text.figures():
            for value in _values(figure, text, unit) if figure.amounts and not figure.days else ():
                term = Term(value, figure.text, unit, text.place, text.span(figure))
                yield value, "{}", (term,)
                if scale and unit in (MONEY, None):
                    yield value * vocabulary().scales[scale[1]], "{}", (term,)


def _values(figure: Figure, text: Text, wanted: Unit | None) -> Iterator[float]:
    value = figure.amounts[0].value
    if wanted and wanted not in (MONEY, PERCENT):
        yield from _measures(figure, text, wanted)
    elif figure.unit in (None, wanted) or wanted is None:
        yield from (amount.value for amount in figure.amounts)
    if figure.unit is None and value % 1 and value < (10 if wanted == PERCENT else 0 if wanted else 1):
        yield value * 100
    elif wanted == PERCENT and text.text.startswith((" bp", "bp"), figure.end):
        yield value / 100
    elif figure.unit is None and wanted == MONEY and value >= 10_000:
        if "micros" in (field := text.field(figure)).lower():
            yield value / 1e6
        elif MINOR_UNITS.search(field):
            yield value / 100


def _measures(figure: Figure, text: Text, wanted: Unit) -> Iterator[float]:
    value = figure.amounts[0].value
    units = [figure.unit] if figure.unit else units_of_field(text.field(figure))
    alike = [unit for unit in units if unit.dimension == wanted.dimension]
    if not figure.unit and len(alike) != 1:  # nothing settles its unit, so it may be in the claim's
        yield value
    signed = -value if text.text[figure.start - 1 : figure.start] == "-" else value
    for unit in alike:
        yield (signed - unit.zero) * unit.size / wanted.size + wanted.zero
        if unit.dimension == "data":  # a kilobyte is as often 1,024 bytes
            yield value * 1024 ** round(log10(unit.size / wanted.size) / 3)
