"""Find a claim's own value in the sources, in the same spelling or another."""

import re
from collections.abc import Iterable, Sequence
from itertools import product, starmap
from math import isclose

from msgspec.structs import replace

from receiver.checks.numbers.claims import Answer
from receiver.checks.numbers.figure import MONEY, PERCENT, Amount, Day, Figure, Unit
from receiver.checks.numbers.read.vocabulary import vocabulary
from receiver.checks.numbers.sources.fields import is_identifier, is_quantity
from receiver.checks.numbers.sources.texts import Text, keys_of
from receiver.checks.numbers.support import Support

MINOR_UNITS = re.compile(r"cent|pence|minor|amount|total|price|balance|cost|fee|due|paid|refund|value", re.I)
LAST_DIGITS = 4
PHONE_DIGITS, CARD_DIGITS = 7, 8
PADDING = re.compile(r" 0+(?=\d)")
NAMED_UNIT = re.compile(r"(\d+) ([a-z]+)")
GROUPED = re.compile(r"(?<![\d.,])\d{2,6}+(?:[ ./-]\d{2,6}+){1,7}")
RUN_ON_TIME = re.compile(r'(?:(?<=")|(?=0))\d{4}')
SHORT_HASH = re.compile(r"[0-9a-f]{7,12}")
DOTTED_PHONE = re.compile(r"(?:\d\.)?\d{3}\.\d{3}\.\d{4}|0\d(?:\.\d\d){4}")


def by_spelling(claim: Figure, texts: Sequence[Text]) -> Support | None:
    """Look only where a likely spelling stands, which leaves most of each source unread."""
    spellings = claim.spellings = claim.spellings or _spellings(claim)
    for text in texts:
        for spelling in text.narrowed(spellings) if text.is_long else spellings:
            if spelling in text.text and (support := _first(claim, text.spelled(spelling), text)):
                return support
    return None


def by_value(claim: Figure, texts: Sequence[Text]) -> Support | None:
    keys = keys_of(claim)
    for text in texts:
        if (figures := text.having(keys)) and (support := _first(claim, figures, text)):
            return support
    return None


def regrouped(answer: Answer, texts: Sequence[Text]) -> None:
    """Support an id that the answer writes in groups of its own: 864 2091 7735."""
    for group in GROUPED.finditer(answer.text):
        start, end = group.span()
        digits = "".join(filter(str.isdigit, group[0]))
        if len(digits) > (8 if "." in group[0] else 5) and (
            claims := [claim for claim in answer.within(start, end) if not claim.support]
        ):
            support = by_spelling(Figure(start, end, digits, digits, code=f" {digits} "), texts)
            for claim in claims:
                claim.support = support and replace(support, way="reformatted")


def _spellings(claim: Figure) -> list[str]:
    """As written, and as a program would write it."""
    spellings = []
    for amount in claim.amounts:
        value = amount.value
        spellings.append(f"{value:.15g}")
        if claim.unit == MONEY:
            spellings.append(f"{value * 100:.15g}")
        elif claim.unit == PERCENT:
            spellings.append(f"{value / 100:.15g}")
    if claim.text not in spellings:
        spellings.append(claim.text)
    for day in claim.days:
        if day.month and day.day:
            spellings.append(f"-{day.month:02}-{day.day:02}")
    for time in claim.times:
        spellings += f"{time // 3600:02}:{time // 60 % 60:02}", _run_on_time(time)
    if claim.code:
        spellings.append(claim.digits[-LAST_DIGITS:])
    return spellings


def _first(claim: Figure, figures: Iterable[Figure], text: Text) -> Support | None:
    for figure in figures:
        if (amount := _same_amount(claim, figure, text)) or _same_otherwise(claim, figure, text):
            if amount:
                claim.amounts = (amount,)  # the source settles how to read it
            elif len(claim.times) > 1 and len(figure.times) == 1 and not claim.amounts:
                claim.times = figure.times
            return Support(
                text.place, "exact" if claim.text == figure.text else "reformatted", text.span(figure)
            )
    return None


def _same_amount(claim: Figure, figure: Figure, text: Text) -> Amount | None:
    for amount in claim.amounts:
        for given in figure.amounts:
            value = given.value
            if (
                amount.value == value
                or (claim.unit == PERCENT and figure.unit is None and _hundredth(value, amount.value))
                or (figure.unit == PERCENT and claim.unit is None and _hundredth(amount.value, value))
                or (
                    _hundredth(amount.value, value)
                    and amount.step >= 0.01
                    and _may_be_cents(claim, figure, text)
                )
            ):
                return amount
    return None


def _hundredth(small: float, large: float) -> bool:
    return isclose(small * 100, large, rel_tol=1e-14)


def _may_be_cents(claim: Figure, figure: Figure, text: Text) -> bool:
    if claim.unit != MONEY and (claim.unit or claim.amounts[0].step != 0.01):
        return False
    if figure.unit or not figure.text.isdigit():
        return False
    field = text.field(figure)
    if field and claim.unit == MONEY and claim.amounts[0].step == 0.01:  # written to the cent
        return not is_identifier(field) and not is_quantity(field)
    return bool(MINOR_UNITS.search(field + text.text[figure.end : figure.end + 6]))


def _same_otherwise(claim: Figure, figure: Figure, text: Text) -> bool:
    if claim.code and claim.code == figure.code:
        return True
    if claim.days and any(starmap(same_day, product(claim.days, figure.days))):
        return True
    if claim.times and any(a in (b, b - b % 60) for a in claim.times for b in figure.times):
        return True
    if claim.times and len(figure.text) in (4, 6) and RUN_ON_TIME.match(text.text, figure.start):
        return figure.text[:4] in map(_run_on_time, claim.times)
    if claim.unit and figure.code:  # the 24 hours of change_24h
        named = NAMED_UNIT.findall(_unpadded(figure.code))
        return any(digits == claim.digits and claim.unit in _units_named(word) for digits, word in named)
    return bool(claim.digits and figure.digits) and _same_code(claim, figure, text)


def _run_on_time(time: int) -> str:
    return f"{time // 3600:02}{time // 60 % 60:02}"


def _units_named(word: str) -> list[Unit | None]:
    """A name or a listing may shorten a unit to one letter: 30Y, 58G."""
    return [vocabulary().units.get(name) for name in (word, f"{word}b", f"{word}r", f"{word}k", f"°{word}")]


def same_day(claimed: Day, given: Day) -> bool:
    """Either may leave out the year, and the claim may leave out more."""
    if claimed.month is None and claimed.day is None:
        return claimed.year == given.year
    return (
        (claimed.year == given.year or None in (claimed.year, given.year))
        and claimed.month in (None, given.month)
        and claimed.day in (None, given.day)
    )


def _same_code(claim: Figure, figure: Figure, text: Text) -> bool:
    ours, theirs = _whole_digits(claim), _whole_digits(figure)
    if ours and theirs:
        return _same_digits(ours, theirs, is_dialled=bool(claim.code or figure.code))
    if figure.text.count(".") == 2 and figure.code and claim.text.count(".") == 1:
        return claim.unit is None and figure.text.startswith(f"{claim.text}.")  # version 8.2, for 8.2.27
    if len(figure.text) in (40, 64) and SHORT_HASH.fullmatch(claim.text):
        return figure.text.startswith(claim.text)
    if claim.code and figure.code:
        if _run_on(claim).isdigit():  # letters may be left off, but 1.10.2 is not 1.10.2.1
            return claim.code in figure.code and claim.digits == figure.digits
        return _unpadded(claim.code) in _unpadded(figure.code) or _run_on(claim) == _run_on(figure)
    if ours and figure.code:  # 1002, for ORD-001002
        is_a_run = len(ours) >= 3 and _unpadded(f" {ours} ") in _unpadded(figure.code)
        return is_a_run or (len(ours) == LAST_DIGITS and figure.code.endswith(f"{ours} "))
    if theirs and claim.code and claim.digits.lstrip("0") == theirs.lstrip("0"):  # ORD-1002, for 1002
        word_before = text.text[max(0, figure.start - 10) : figure.start].rstrip().lower()
        return len(theirs) >= LAST_DIGITS or word_before.endswith(claim.code.split()[0])
    return False


def _same_digits(ours: str, theirs: str, is_dialled: bool) -> bool:
    if len(ours) == LAST_DIGITS and len(theirs) >= CARD_DIGITS:
        return theirs.endswith(ours)
    # A phone number, with or without its country and trunk codes.
    short, long = sorted((ours.lstrip("0"), theirs.lstrip("0")), key=len)
    is_dialled = is_dialled and len(short) >= PHONE_DIGITS and len(long) - len(short) <= 4
    return short == long or (is_dialled and long.endswith(short))


def _run_on(figure: Figure) -> str:
    return figure.code.replace(" ", "")


def _unpadded(code: str) -> str:
    return PADDING.sub(" ", code)


def _whole_digits(figure: Figure) -> str:
    """Its digits, if it could be an id that has no letters."""
    if not figure.code:
        return figure.digits if figure.unit is None and figure.text.replace(" ", "").isdigit() else ""
    is_dotted = "." in figure.text and not DOTTED_PHONE.fullmatch(figure.text)  # a version, or an address
    return figure.digits if _run_on(figure).isdigit() and not is_dotted else ""
