"""Read an amount: its digits and marks, then the scale and unit around it."""

import re
import sys

from receiver.checks.numbers.figure import MONEY, PERCENT, Amount, Figure, Unit
from receiver.checks.numbers.read.vocabulary import DAY, HOUR, MINUTE, SCALE_LETTERS, SECOND, vocabulary

NUMERAL = re.compile(
    r"""
      (?P<grouped> [1-9]\d{0,2}+ (?: (?:,\d\d){1,4},\d{3}             # 12,34,567
                                   | (?P<mark>[,.' ]|\{,\})\d{3} (?:(?P=mark)\d{3}){0,4} ) ) (?!\d)
      (?: (?!(?P=mark))[.,] (?P<decimals>\d+) )? (?!,\d)
    | (?P<whole>\d+) (?: (?: \. | ,(?<!,\d,)(?<!,\d\d,)(?<!,\d{3},)(?!\d+[.,]\d) ) (?P<fraction>\d+) )?
      (?P<exponent>[eE][+-]?\d\d?\b)?
    """,
    re.VERBOSE,
)
PLAIN_NUMERAL = re.compile(r"\d+(?:\.\d+)?")
LIST_GOES_ON = re.compile(r"\]|,[^\W\d]")
# Marks of Indic scripts are not letters to \w.
WORD = r"(?:[\u0900-\u0963]+|[^\W\d_]+)"
WORD_AFTER = re.compile(
    rf"\**[ -]?(?:de |business |working |calendar )?"
    rf"([$€£¥₹₽₩₺₴₪₫](?!\d)|[%¢円元원日天泊秒吨]|公[里斤]|時間|週間|小时|分钟?|[ヶか个]月|° ?[CF]|{WORD})"
)
CURRENCY_BEFORE = re.compile(r"(?:[$€£¥₹₽₩₺₴₪₱₦฿]|\b(?:[A-Z]{3}|Rs|Rp|kr)\.?)(?=[ (+-]{0,2}\Z)")
NEXT_IN_DURATION = re.compile(r"\.?,? ?(?:and |und |et |y |e |en )?(?=\d)")
# 55:22 and 3m 24s. A time of day has been read before this is tried.
STOPWATCH = re.compile(
    r"(?P<minutes>\d\d?)(?::(?P<after_colon>[0-5]\d)(?![:\d])|m ?(?P<after_m>[0-5]?\d)(?=s\b))"
)
ISO_DURATION = re.compile(
    r"P(?=T?\d)(?:(\d{1,4})D)?(?:T(?=\d)(?:(\d{1,4})H)?(?:(\d{1,4})M)?(?:(\d{1,6})S)?)?(?<=[DHMS])\b"
)
SIGNS = {"$": MONEY, "€": MONEY, "£": MONEY, "%": PERCENT}  # Turkish writes %15
FRACTIONS = {"½": 0.5, "¼": 0.25, "¾": 0.75}
PER_CENT = ("per cent", "pour cent", "por ciento", "por cento")
PAYMENT_TERMS = ("7", "10", "14", "15", "30", "45", "60", "90")
MOST_DIGITS = 15
STEPS = [1 / 10**places for places in range(21)]


def read_amount(text: str, at: int) -> Figure:
    figure = read_numeral(text, at)
    if text.startswith((":", "m"), figure.end) and (watch := STOPWATCH.match(text, at)):
        seconds = int(watch["minutes"]) * 60 + int(watch["after_colon"] or watch["after_m"])
        return Figure(*watch.span(), watch[0], str(seconds), (Amount(seconds, 1),), SECOND)
    if figure.amounts:
        read_surroundings(text, figure)
        if figure.unit and figure.unit.dimension == "time":
            return _whole_duration(text, figure)
    return figure


def read_numeral(text: str, at: int, stop: int = sys.maxsize) -> Figure:
    numeral = NUMERAL.match(text, at, stop)
    assert numeral, "every digit starts a numeral"
    grouped, mark, decimals, whole, fraction, exponent = numeral.groups("")
    start, end, before = at, numeral.end(), text[at - 1 : at]
    if grouped:
        whole, fraction = "".join(filter(str.isdigit, grouped)), decimals
    elif before == "." and not fraction and text[at - 2 : at - 1] in " $(\n\t:":
        start, whole, fraction = at - 1, "", whole  # .75
    written, digits = text[start:end], whole + fraction
    if len(whole) > MOST_DIGITS:
        return Figure(start, end, written, digits, code=f" {digits} ")
    step = STEPS[len(fraction[:20])] * (float(f"1{exponent}") if exponent else 1)
    amount = Amount(float(f"{whole}.{fraction}{exponent}"), step)
    figure = Figure(start, end, written, digits, (amount,))
    if mark in (",", ".") and not fraction and grouped.count(mark) == 1:
        other = Amount(float(grouped.replace(",", ".")), 0.001)
        if mark == ".":
            figure.amounts = other, amount
        elif before not in ("$", "£") and not grouped.endswith("000"):
            figure.amounts = amount, other
    elif text[end : end + 1] in FRACTIONS:
        figure.amounts = (Amount(amount.value + FRACTIONS[text[end]], 0.01),)
        extend(figure, text, end + 1)
    if mark == " " or ("," in written and (before in ("[", ",") or LIST_GOES_ON.match(text, end))):
        figure.parts = split(text, at, end)
    return figure


def split(text: str, start: int, end: int) -> list[Figure]:
    """Read each number of a run as an amount of its own."""
    return [read_numeral(text, *piece.span()) for piece in PLAIN_NUMERAL.finditer(text, start, end)]


def extend(figure: Figure, text: str, end: int) -> None:
    figure.end, figure.text = end, text[figure.start : end]


def read_surroundings(text: str, figure: Figure) -> None:
    """Take in the currency before an amount, and the scale and unit after it."""
    start = figure.start
    if unit := SIGNS.get(text[start - 1 : start]):
        figure.unit = unit
    elif text.endswith(("Net ", "NET ", "net-", "Net-"), 0, start) and figure.text in PAYMENT_TERMS:
        figure.unit = DAY
    elif currency := CURRENCY_BEFORE.search(text, max(0, start - 6), start):
        figure.unit = MONEY if vocabulary().units.get(currency[0].lower().rstrip(".")) == MONEY else None
    after = WORD_AFTER.match(text, figure.end)
    while after and (scale := _scale(after, figure)):
        # "495 million" may quote a table that is in millions, so the bare amount stays a reading.
        scaled = [Amount(round(each.value * scale, 6), each.step * scale) for each in figure.amounts]
        figure.amounts = (*scaled, *figure.amounts)
        figure.unit = figure.unit or _unit(after)
        extend(figure, text, after.end())
        after = WORD_AFTER.match(text, figure.end + (text[figure.end : figure.end + 2] == ". "))
    if after:
        spelled_out = text.startswith(PER_CENT, after.start(1))
        figure.unit = figure.unit or (PERCENT if spelled_out else _unit(after))
    if figure.unit == MONEY and figure.amounts[0].step == 0.001 and len(figure.amounts) == 2:
        figure.amounts = figure.amounts[::-1]  # 1.250 € is seldom a price to three decimals


def _scale(after: re.Match[str], figure: Figure) -> float | None:
    word = after[1]
    if len(figure.amounts) > 4:
        return None
    if word in SCALE_LETTERS:
        touches = after.start(1) == figure.end
        return SCALE_LETTERS[word] if touches or figure.unit == MONEY or word in "kM" else None
    return vocabulary().scales.get(word.lower())


def _unit(after: re.Match[str]) -> Unit | None:
    word = after[1].replace(" ", "")
    unit = vocabulary().units.get(word.lower())
    is_speed = unit != MONEY and after.string.startswith(("/h", "/s"), after.end())
    return None if is_speed or word in ("G", "M", "T", "D", "S") else unit


def read_iso_duration(text: str, start: int) -> Figure | None:
    """Read PT2H15M as an amount of its smallest unit."""
    if not (match := ISO_DURATION.match(text, start)):
        return None
    given = [
        (int(count), unit)
        for count, unit in zip(match.groups(), (DAY, HOUR, MINUTE, SECOND), strict=True)
        if count
    ]
    smallest = given[-1][1]
    value = sum(count * unit.size for count, unit in given) / smallest.size
    return Figure(*match.span(), match[0], f"{value:.0f}", (Amount(value, 1),), smallest)


def _whole_duration(text: str, first: Figure) -> Figure:
    """Join "1 h 30 min" into one amount of minutes."""
    word = WORD_AFTER.match(text, first.end)
    gap = word and NEXT_IN_DURATION.match(text, word.end())
    if not gap or not first.unit or not (rest := read_numeral(text, gap.end())).amounts:
        return first
    word = WORD_AFTER.match(text, rest.end)
    if word:
        rest.unit = MINUTE if word[1] == "m" and first.unit == HOUR else _unit(word)
    if not rest.unit or rest.unit.dimension != "time" or rest.unit.size >= first.unit.size:
        return first
    rest = _whole_duration(text, rest)
    assert rest.unit
    value = first.amounts[0].value * first.unit.size / rest.unit.size + rest.amounts[0].value
    amounts, parts = (Amount(value, rest.amounts[0].step),), (first, *(rest.parts or (rest,)))
    written = text[first.start : rest.end]
    return Figure(first.start, rest.end, written, f"{value:.0f}", amounts, rest.unit, parts=parts)
