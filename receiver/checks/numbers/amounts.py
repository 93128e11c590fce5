"""Read an amount: its digits and marks, then the scale and unit around it."""

import re

from receiver.checks.numbers.figure import MONEY, PERCENT, Amount, Figure, Unit
from receiver.checks.numbers.vocabulary import HOUR, MINUTE, SCALE_LETTERS, vocabulary

NUMERAL = re.compile(
    r"""
      (?P<grouped> [1-9]\d{0,2} (?: (?:,\d\d){1,4},\d{3}              # 12,34,567
                                  | (?P<mark>[,.' ]|\{,\})\d{3} (?:(?P=mark)\d{3}){0,4} ) ) (?!\d)
      (?: (?!(?P=mark))[.,] (?P<decimals>\d+) )? (?!,\d)
    | (?P<whole>\d+) (?: (?: \. | (?<!,\d)(?<!,\d\d)(?<!,\d{3}),(?!\d+[.,]\d) ) (?P<fraction>\d+) )?
      (?P<exponent>[eE][+-]?\d\d?\b)?
    """,
    re.VERBOSE,
)
# Marks of Indic scripts are not letters to \w.
WORD = r"(?:[^\W\d_]|[\u0900-\u0963])+"
WORD_AFTER = re.compile(
    rf"\**[ -]?(?:de |business |working |calendar )?"
    rf"([$€£¥₹₽₩₺₴₪₫](?!\d)|[%円元원日天泊秒]|時間|週間|小时|分钟?|[ヶか个]月|° ?[CF]|{WORD})"
)
CURRENCY_BEFORE = re.compile(r"(?:[$€£¥₹₽₩₺₴₪₱₦฿]|\b(?:[A-Z]{3}|Rs|Rp|kr)\.?)(?=[ (+-]{0,2}\Z)")
NEXT_IN_DURATION = re.compile(r"\.?,? ?(?:and |und |et |y |e |en )?(?=\d)")
FRACTIONS = {"½": 0.5, "¼": 0.25, "¾": 0.75}
PER_CENT = ("per cent", "pour cent", "por ciento", "por cento")
MOST_DIGITS = 15


def read_amount(text: str, at: int) -> Figure:
    numeral = NUMERAL.match(text, at)
    assert numeral, "every digit starts a numeral"
    figure = _bare_amount(numeral)
    if figure.amounts:
        read_surroundings(text, figure)
        if figure.unit and figure.unit.dimension == "time":
            return _whole_duration(text, figure)
    return figure


def _bare_amount(numeral: re.Match[str]) -> Figure:
    text, (start, end) = numeral.string, numeral.span()
    grouped, mark, decimals, whole, fraction, exponent = numeral.groups("")
    if grouped:
        whole, fraction = "".join(filter(str.isdigit, grouped)), decimals
    if text[start - 1 : start] == "." and text[start - 2 : start - 1] in " $(" and numeral[0].isdigit():
        start, whole, fraction = start - 1, "", whole  # .75
    figure = Figure(start, end, text[start:end], whole + fraction)
    if len(whole) > MOST_DIGITS:
        figure.code = f" {figure.digits} "
        return figure
    scale = float(f"1{exponent}") if exponent else 1.0
    amount = Amount(float(f"{whole}.{fraction}{exponent}"), scale * 10.0 ** -min(len(fraction), 20))
    figure.amounts = (amount,)
    if mark in (",", ".") and not fraction and grouped.count(mark) == 1:
        other = Amount(float(grouped.replace(",", ".")), 0.001)
        figure.amounts = (amount, other) if mark == "," else (other, amount)
    elif text[end : end + 1] in FRACTIONS:
        figure.amounts = (Amount(amount.value + FRACTIONS[text[end]], 0.01),)
        extend(figure, text, end + 1)
    in_a_list = text[start - 1 : start] in ("[", ",") or text[end : end + 1] == "]" or _csv_goes_on(text, end)
    if mark == " " or (in_a_list and "," in figure.text):
        figure.parts = split(text, start, end)
    return figure


def _csv_goes_on(text: str, end: int) -> bool:
    return text[end : end + 1] == "," and text[end + 1 : end + 2].isalpha()


def split(text: str, start: int, end: int) -> list[Figure]:
    """Read each number of a run as an amount of its own."""
    pieces = re.compile(r"\d+(?:\.\d+)?").finditer(text, start, end)
    return [_bare_amount(numeral) for piece in pieces if (numeral := NUMERAL.match(text, *piece.span()))]


def extend(figure: Figure, text: str, end: int) -> None:
    figure.end, figure.text = end, text[figure.start : end]


def read_surroundings(text: str, figure: Figure) -> None:
    """Take in the currency before an amount, and the scale and unit after it."""
    start = figure.start
    if text[start - 1 : start] == "%":  # as Turkish writes it
        figure.unit = PERCENT
    elif currency := CURRENCY_BEFORE.search(text, max(0, start - 6), start):
        figure.unit = MONEY if vocabulary().units.get(currency[0].lower().rstrip(".")) == MONEY else None
    after = WORD_AFTER.match(text, figure.end)
    while after and (scale := _scale(after, figure)):
        # "495 million" may quote a table that is in millions, so the bare amount stays a reading.
        scaled = [Amount(round(value * scale, 6), step * scale) for value, step in figure.amounts]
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
    return None if word in ("G", "M", "T", "D", "S") else vocabulary().units.get(word.lower())


def _whole_duration(text: str, first: Figure) -> Figure:
    """Join "1 h 30 min" into one amount of minutes."""
    word = WORD_AFTER.match(text, first.end)
    gap = word and NEXT_IN_DURATION.match(text, word.end())
    numeral = gap and NUMERAL.match(text, gap.end())
    if not numeral or not first.unit or not (rest := _bare_amount(numeral)).amounts:
        return first
    word = WORD_AFTER.match(text, rest.end)
    rest.unit = word and (MINUTE if word[1] == "m" and first.unit == HOUR else _unit(word))
    if not rest.unit or rest.unit.dimension != "time" or rest.unit.size >= first.unit.size:
        return first
    rest = _whole_duration(text, rest)
    assert rest.unit
    value = first.amounts[0].value * first.unit.size / rest.unit.size + rest.amounts[0].value
    amounts, parts = (Amount(value, rest.amounts[0].step),), (first, *(rest.parts or (rest,)))
    written = text[first.start : rest.end]
    return Figure(first.start, rest.end, written, f"{value:.0f}", amounts, rest.unit, parts=parts)
