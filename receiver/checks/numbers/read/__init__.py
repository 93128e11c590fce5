"""Clean text to figures. Answers and sources are read alike."""

import re

from receiver.checks.numbers.figure import MONEY, MOST_FIGURES, Amount, Figure
from receiver.checks.numbers.read.amounts import SIGNS, read_amount, read_numeral
from receiver.checks.numbers.read.codes import read_code
from receiver.checks.numbers.read.dates import read_date
from receiver.checks.numbers.read.times import add_calendar_readings, read_time
from receiver.checks.numbers.read.vocabulary import CENTS
from receiver.checks.numbers.read.words import read_myriads, read_words

DIGITS = re.compile(
    r"""[0-9]
        (?P<closed>  # it is a whole JSON value, and so nothing but a numeral
            (?: (?<=[":][0-9]) | (?<=":[ ][0-9]) ) (?= \d* (?:\.\d+)? (?: ["\\}] | ,[ ]?\\*" ) ) )?
        \d{0,8}""",
    re.VERBOSE,
)
LOOK_AHEAD = 40
RANGE = re.compile(r" ?[-–~] ?[$€£]?| (?:to|bis|à|a|tot) [$€£]?")
BY = re.compile(r" ?[×x] ?| by ")
DOTTED_TIME = re.compile(r"([01]?\d|2[0-3])\.([0-5]\d)")
AND = re.compile(r" \w+ (?:(?:and|und|et|y|con|e|en) )?")
COUNTED = re.compile(r" (?!on |daily|every |from )\w")


def read(text: str) -> list[Figure]:
    """Read every figure, in order."""
    figures = read_digits(text, 0, len(text))
    if spelled := read_words(text):
        both, figures = sorted(figures + spelled, key=lambda figure: figure.start), []
        for figure in both:
            if not figures or figure.start >= figures[-1].end:  # the "million" of "3 million" is taken
                figures.append(figure)
    return _with_cents(figures, text)


def _with_cents(figures: list[Figure], text: str) -> list[Figure]:
    """Join "18 dollars and 60 cents" into one amount."""
    joined = figures[:1]
    for figure in figures[1:]:
        whole = joined[-1]
        if (
            whole.unit == MONEY
            and figure.amounts
            and figure.text.lower().endswith(CENTS)
            and AND.fullmatch(text, whole.end, figure.start)
        ):
            value = round(whole.amounts[0].value + figure.amounts[0].value, 2)
            written, digits = text[whole.start : figure.end], f"{value * 100:.0f}"
            joined[-1] = Figure(whole.start, figure.end, written, digits, (Amount(value, 0.01),), MONEY)
        else:
            joined.append(figure)
    return joined


def read_digits(text: str, start: int, stop: int) -> list[Figure]:
    """Read the figures whose first digit lies between `start` and `stop`."""
    figures: list[Figure] = []
    ranges, last = [], None
    while start < stop and (digits := DIGITS.search(text, start, stop + LOOK_AHEAD)):
        at, is_closed = digits.start(), digits.lastindex
        if at >= stop or len(figures) >= MOST_FIGURES:
            break
        if (
            not is_closed
            and text[at - 1 : at] not in SIGNS
            and (others := _other_than_amounts(text, digits, last))
        ):
            figures += others
            figure = others[-1]
        else:
            figure = read_numeral(text, at) if is_closed else read_amount(text, at)
            figures.append(figure)
            if figure.amounts:
                add_calendar_readings(text, figure)
        if last and figure.start - last.end < 8 and last.amounts and figure.amounts:
            ranges.append((last, figure))
        last, start = figure, figure.end
    for low, high in reversed(ranges):
        _as_range(low, high, text)
    return figures


def _other_than_amounts(text: str, digits: re.Match[str], previous: Figure | None) -> list[Figure]:
    at, length = digits.start(), digits.end() - digits.start()
    before = text[at - 1 : at]
    if not (before.isalpha() and before.isascii()):
        if dates := read_date(text, at, length, previous):
            return dates
        if figure := (length < 3 and read_time(text, at)) or (not text.isascii() and read_myriads(text, at)):
            return [figure]
    floor = previous.end if previous else 0
    if previous and previous.amounts and at - floor < 5 and text[floor:at].rstrip("-").isalpha():
        floor = at  # the x of 160x80 starts no code
    code = read_code(text, at, floor)
    return [code] if code else []


def _as_range(low: Figure, high: Figure, text: str) -> None:
    """The two ends share what is written once: $40–55k, 10-15%. With nothing, 9 to 5 may be hours."""
    if high.unit and high.unit.dimension == "length" and BY.fullmatch(text, low.end, high.start):
        low.unit = low.unit or high.unit  # 42 × 30 cm
    if not RANGE.fullmatch(text, low.end, high.start):
        return
    if low.times and not high.unit and (time := DOTTED_TIME.fullmatch(high.text)):
        high.times = (int(time[1]) * 3600 + int(time[2]) * 60,)
    first, last = low.amounts[0], high.amounts[-1]
    if high.text[-1].isalpha() and low.text[-1].isdigit() and 0 < first.value < last.value:
        scale = high.amounts[0].value / last.value
        low.amounts = (*low.amounts, Amount(round(first.value * scale, 6), first.step * scale))
    if first.value <= last.value or high.unit != MONEY:
        low.unit, high.unit = low.unit or high.unit, high.unit or low.unit
    are_hours = low.is_bare_integer and high.is_bare_integer and 5 < first.value < 13 and last.value < 24
    if are_hours and not COUNTED.match(text, high.end):
        low.times = (int(first.value) * 3600,)
        high.times = (int(last.value + 12 * (last.value <= first.value)) * 3600,)
