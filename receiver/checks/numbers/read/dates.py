"""Read dates: in digits, and with the month's name in any language of the vocabulary."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from receiver.checks.numbers.figure import Amount, Day, Figure
from receiver.checks.numbers.read.amounts import WORD, split
from receiver.checks.numbers.read.vocabulary import vocabulary

TIMESTAMP = re.compile(
    r"""(?: (?:19|20)\d\d ([-/.]) \d\d? \1 \d\d? | (?:19|20)\d{6}(?=T\d{6}) ) (?![\d]|-\d{3})
        (?: (?:T|[ ](?=\d\d:\d\d))
            (?P<time> \d\d:?\d\d (?::?\d\d(?:\.\d+)?)? (?:Z|[+-]\d\d:?\d\d)? ) (?![ ]?[AaPp][Mm]) )?""",
    re.VERBOSE,
)
IN_DIGITS = re.compile(
    r"""(?: (?P<a>\d\d?) (?P<mark>[./-]|\.[ ](?=\d\d?\.[ ]\d{4})) (?P<b>\d\d?)
            (?P=mark) (?P<year>(?:19|20)?\d\d) (?![./-]\d)
          | (?P<c>\d\d?) / (?P<d>(?:20)?\d\d?) (?!/)
          | (?P<day>\d\d)\.(?P<month>\d\d)\.(?=[ ][a-z]|[,)])
          | (?P<y>(?:19|20)\d\d)-(?P<m>0\d|1[0-2])(?!-)
        ) (?!\d|[.,]\d)
      | (?:(?P<nen>\d{4})[年년][ ]?)? (?P<gatsu>\d\d?)[月월] (?:[ ]?(?P<nichi>\d\d?)[日号일])?""",
    re.VERBOSE,
)
ORDINAL = r"(?:st|nd|rd|th|er|º|°)"
LINK = r"(?: ?[-–—&] ?| (?:to|and|or|through|until|bis|und|bis zum|au|et|al|y|a|e|tot|en|t/m) (?:the )?)"
YEAR = r"(?:(?:,? |-| del? )(?P<year>(?:19|20|')\d\d)(?![.,:]?\d))?"
DAY_FIRST = re.compile(
    rf"(?P<day>\d\d?)(?:{ORDINAL}|\.)?(?P<range>{LINK}\d\d?(?:{ORDINAL}|\.)?)?"
    rf"(?P<of> de | of |[ -]?)(?P<month>{WORD})(?P<stop>\.?){YEAR}"
)
AFTER_MONTH = re.compile(
    rf"(?P<only>(?:19|20)\d\d)(?![.,]?\d)|(?P<day>\d\d?){ORDINAL}?(?![\w%]|[.:]\d|,\d{{3}}\b){YEAR}"
)
LAST_WORD = re.compile(rf"[.,]?{WORD}")
LINKED = re.compile(LINK)


def read_date(text: str, at: int, length: int, previous: Figure | None) -> list[Figure]:
    """`length` counts the digits that stand together at `at`."""
    if length in (4, 8) and text.startswith(("19", "20"), at):
        if stamp := TIMESTAMP.match(text, at):
            return _timestamp(stamp)
    elif length > 2:
        return []
    if digits := IN_DIGITS.match(text, at):
        return _in_digits(digits)
    return _day_first(text, at) or _month_first(text, at) or _end_of_range(text, at, previous)


def _date(text: str, start: int, end: int, readings: Iterable[Day]) -> list[Figure]:
    days = [day for day in readings if 0 < (day.month or 0) < 13 and (day.day is None or 0 < day.day < 32)]
    return [Figure(start, end, text[start:end], days=days)] if days else []


def _number(digits: str | None) -> int | None:
    return int(digits.replace("'", "20")) if digits else None


def _timestamp(stamp: re.Match[str]) -> list[Figure]:
    text, time = stamp.string, stamp["time"]
    end = stamp.start("time") - 1 if time else stamp.end()
    written = text[stamp.start() : end]
    year, month, day = map(
        int, written.split(stamp[1]) if stamp[1] else (written[:4], written[4:6], written[6:])
    )
    figures = _date(text, stamp.start(), end, [Day(year, month, day)])
    if time and figures:
        with suppress(ValueError):
            instant = datetime.fromisoformat(f"{year}-{month:02}-{day:02}T{time}")
            seconds = instant.hour * 3600 + instant.minute * 60 + instant.second
            figures.append(Figure(*stamp.span("time"), time, times=(seconds,), instant=instant))
    return figures


def _in_digits(match: re.Match[str]) -> list[Figure]:
    text, (start, end) = match.string, match.span()
    if match["a"]:
        a, b, year = int(match["a"]), int(match["b"]), int(match["year"])
        if year < 100 and match["mark"] == "." and len(match[0]) < 8:
            return []  # 1.10.22 is a version
        years = (year,) if year > 99 else (2000 + year, 1900 + year)
        return _date(text, start, end, [Day(y, *order) for y in years for order in ((a, b), (b, a))])
    if match["c"]:
        a, b = int(match["c"]), int(match["d"])
        expiry = [Day(2000 + b % 100, a, None)] if len(match["d"]) > 1 else []
        figures = _date(text, start, end, [Day(None, a, b), Day(None, b, a), *expiry])
        for figure in figures:
            figure.parts = split(text, start, end)  # or a score, a fraction, or a card's two fields
            if a < b and b in (2, 3, 4, 8, 16):
                figure.amounts = (Amount(a / b, 0.01),)
            if match["c"][0] == "0" or b > 12:
                figure.parts[1].amounts = (Amount(b, 1), Amount(2000 + b % 100, 1))
        return figures
    year_given, month = match["y"] or match["nen"], match["month"] or match["m"] or match["gatsu"]
    return _date(text, start, end, [Day(*map(_number, (year_given, month, match["day"] or match["nichi"])))])


def _month(word: str, *, certain: bool) -> int | None:
    known, word = vocabulary(), word.lower()
    return known.months.get(word) or (known.doubtful_months.get(word) if certain else None)


def _day_first(text: str, at: int) -> list[Figure]:
    match = DAY_FIRST.match(text, at)
    if not match:
        return []
    certain = bool(match["year"] or match["of"] == " de " or (match["stop"] and match["month"] != "out"))
    month = _month(match["month"], certain=certain)
    if not month or (match["month"] == "may" and not certain):
        return []
    end = match.end("day" if match["range"] else "year" if match["year"] else "month")
    return _date(text, at, end, [Day(_number(match["year"]), month, int(match["day"]))])


def _month_first(text: str, at: int) -> list[Figure]:
    if text[at - 1 : at] != " ":
        return []
    lead = (
        text[max(0, at - 20) : at].rstrip(" ").removesuffix(" de").removesuffix(" del").removesuffix(" the")
    )
    backwards = LAST_WORD.match(lead[::-1])  # a search from the front costs ten times as much
    word = backwards[0][::-1] if backwards else ""
    month = _month(word.rstrip(".,"), certain=False)
    if not month or not (match := AFTER_MONTH.match(text, at)):
        return []
    if match["day"] and word.endswith(","):
        return []  # "In May, 20 orders came."
    day = Day(_number(match["year"] or match["only"]), month, _number(match["day"]))
    return _date(text, text.rindex(word, 0, at), match.end(), [day])


def _end_of_range(text: str, at: int, previous: Figure | None) -> list[Figure]:
    """Read the 24 of "October 21–24"."""
    if not previous or not previous.days or not previous.text[0].isalpha() or previous.days[0].year:
        return []
    match, first = AFTER_MONTH.match(text, at), previous.days[0]
    if (
        not match
        or not LINKED.fullmatch(text, previous.end, at)
        or int(match["day"] or 0) <= (first.day or 31)
    ):
        return []
    return _date(text, at, match.end(), [Day(_number(match["year"]), first.month, int(match["day"]))])
