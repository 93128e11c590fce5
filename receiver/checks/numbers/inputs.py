"""Follow an answer's numbers back through the tools, to the figures that the agent passed in."""

import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import lru_cache

from receiver.checks.numbers.claims import Answer, Claim
from receiver.checks.numbers.derive.equations import CONSTANTS
from receiver.checks.numbers.figure import Amount, Figure
from receiver.checks.numbers.matching import by_spelling
from receiver.checks.numbers.read import read_digits
from receiver.checks.numbers.sources.evidence import Evidence
from receiver.checks.numbers.sources.fields import is_setting, kinds_of_field
from receiver.checks.numbers.sources.texts import Text
from receiver.checks.numbers.support import Place
from receiver.checks.numbers.tracing import Tracer
from receiver.run import ToolCall

FORMULA = re.compile(r'"[-\d\s.,()%]*[\d)%] ?(?:[*+/^×]| - )[-\d\s.,()%*+/^×]*\d[\s)%]*"')  # in quotes
CALCULATING = re.compile(r"calc|math|rechner")
NAME = re.compile(r'(\w(?<!\w\w)\w{0,39}+)\\*"?\s?[:=]')
LONGEST_INPUT = 5000
MOST_STEPS = 30
FEW_ARGUMENTS = 3  # among more, there is no telling which of them a result depends on


def made_up(
    calls: Sequence[ToolCall], answer: Answer, evidence: Evidence, remembered: Callable[[], Sequence[Text]]
) -> Iterator[tuple[int, str]]:
    used: dict[int, list[Claim]] = {}  # by step, the claims that rest on it
    for claim in answer.claims:
        if claim.support and (place := claim.support.place).step and not place.earlier_run:
            used.setdefault(place.step, []).append(claim)
    for _ in range(MOST_STEPS):
        if not used:
            return
        step = max(used)
        claims, call = used.pop(step), calls[step - 1]
        text = Text(call.input[:LONGEST_INPUT], Place("input", step), call.tool)
        if not (passed := [*map(Claim, _carried(text, claims))]):
            continue
        known = Evidence([t for t in evidence.texts if (t.place.step or 0) < step], evidence.now)
        _trace(passed, text, answer, claims, known, remembered)
        for claim in passed:
            if claim.support is None:
                yield step, claim.figure.text
            elif (place := claim.support.place).step and not place.earlier_run and place.step < step:
                used.setdefault(place.step, []).append(claim)


def _carried(text: Text, claims: Sequence[Claim]) -> Iterator[Figure]:
    """The figures of an input that reach the claims: all of a formula's, a price or weight, or one that is echoed."""
    is_formula = _calculates(text.name[:100]) or FORMULA.search(f'"{text.text}"')
    has_result, echoed = False, set()
    for claim in claims:
        has_result = has_result or bool(claim.support and claim.support.place.source == "result")
        if support := by_spelling(claim.figure, (text,)):
            echoed.add(support.span[0])
    if not (echoed or is_formula or (has_result and any(map(_is_measured, NAME.findall(text.text))))):
        return
    figures = read_digits(text.text, 0, len(text.text))
    is_telling = has_result and len(figures) <= FEW_ARGUMENTS
    for figure in figures:
        field = text.field(figure)
        # The agent is meant to choose settings, and to work dates out from "next Friday".
        if figure.days or figure.times or is_setting(field) or figure.text in ("0", "1"):
            continue
        if text.span(figure)[0] in echoed or (is_telling and figure.amounts and _is_measured(field)):
            yield figure
        elif is_formula and has_result and figure.amounts and figure.amounts[0].value not in CONSTANTS:
            yield _as_operand(figure)


@lru_cache(maxsize=1024)
def _calculates(tool: str) -> bool:
    return bool(CALCULATING.search(tool.lower()))


@lru_cache(maxsize=1024)
def _is_measured(field: str) -> bool:
    return any(
        kind and kind.dimension in ("money", "mass", "length", "volume") for kind in kinds_of_field(field)
    )


def _as_operand(figure: Figure) -> Figure:
    """A formula holds 20% as 0.2, 1.2 or 0.8, and 13:00 as 13."""
    value = figure.amounts[0].value
    if value < 2:
        readings = (value, abs(1 - value), value * 100, abs(1 - value) * 100)
        figure.amounts = [Amount(round(reading, 9), 1e-9) for reading in readings]
    elif value < 24 and figure.text.isdigit():
        figure.times = (int(value) * 3600,)
    return figure


def _trace(
    passed: list[Claim],
    text: Text,
    answer: Answer,
    resting: Sequence[Claim],
    known: Evidence,
    remembered: Callable[[], Sequence[Text]],
) -> None:
    """On what the agent knew before the call; and failing that, on the working that its answer gives."""
    Tracer(Answer(text.text, passed), known, remembered, list).run()
    if all(claim.support for claim in passed):
        return
    claims = [Claim(copy(claim.figure)) if claim in resting else copy(claim) for claim in answer.claims]
    Tracer(Answer(answer.text, claims, answer.has_money), known, remembered, list).run()
    explained = {c.figure.amounts[0].value: c.support for c in claims if c.support and c.figure.amounts}
    for claim in passed:
        if claim.figure.amounts:
            claim.support = claim.support or explained.get(claim.figure.amounts[0].value)
