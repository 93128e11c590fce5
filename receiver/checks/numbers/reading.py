"""Clean text to figures. Answers and sources are read alike."""

import re

from receiver.checks.numbers.amounts import read_amount
from receiver.checks.numbers.codes import read_code
from receiver.checks.numbers.dates import read_date
from receiver.checks.numbers.figure import Figure
from receiver.checks.numbers.times import add_calendar_readings, read_time
from receiver.checks.numbers.words import read_myriads, read_words

# The group is set where a number ends a JSON value: it can then be nothing but an amount.
NEXT_DIGIT = re.compile(r'[0-9](?:(?<![A-Za-z_+-][0-9])(?<![^:,] [0-9])\d*(?:\.\d+)?(["\\}]|, ?\\*"))?')


def read(text: str) -> list[Figure]:
    """Read every figure, in order."""
    figures = read_digits(text, 0, len(text))
    if spelled := read_words(text):
        both, figures = sorted(figures + spelled, key=lambda figure: figure.start), []
        for figure in both:
            if not figures or figure.start >= figures[-1].end:  # the "million" of "3 million" is taken
                figures.append(figure)
    return figures


def read_digits(text: str, start: int, stop: int) -> list[Figure]:
    """Read the figures whose first digit lies between `start` and `stop`."""
    figures: list[Figure] = []
    done = start
    while (digit := NEXT_DIGIT.search(text, done)) and (at := digit.start()) < stop:
        previous = figures[-1] if figures else None
        found = [] if digit[1] else _other_than_amount(text, at, previous)
        if not found:
            found = [read_amount(text, at)]
            if found[0].amounts:
                add_calendar_readings(text, found[0])
        figures += found
        done = found[-1].end
    return figures


def _other_than_amount(text: str, at: int, previous: Figure | None) -> list[Figure]:
    floor = previous.end if previous else 0
    before = text[at - 1 : at]
    if not (before.isascii() and before.isalpha()):
        if dates := read_date(text, at, previous):
            return dates
        if figure := read_time(text, at) or read_myriads(text, at):
            return [figure]
    if previous and previous.amounts and at - floor < 5 and text[floor:at].rstrip("-").isalpha():
        floor = at  # the x of 160x80 starts no code
    code = read_code(text, at, floor)
    return [code] if code else []
