"""Read numbers that are spelled out."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from text_to_num import alpha2digit, find_numbers  # type: ignore[import-untyped, unused-ignore]

from receiver.checks.language import WORDS, language_of, words_in
from receiver.checks.numbers.figure import MOST_FIGURES, Amount, Day, Figure
from receiver.checks.numbers.read.amounts import read_surroundings
from receiver.checks.numbers.read.times import spoken_times
from receiver.checks.numbers.read.vocabulary import MINUTE, vocabulary

CLAUSE = re.compile(r'[^\n.,;:!?"()\d]{3,}')
WORD = re.compile(r"\w+(?:-\w+)*")
SHORT = 2000  # characters
AND_A_HALF = " and a half"
NAMED_TIMES = {"noon": 12 * 3600, "midnight": 0}
HOURS = re.compile(r"(?:(?P<half>half)|(?P<quarter>quarter of)) an hour|an hour and a half")
A_DOZEN = re.compile(r"\b(half )?a dozen\b", re.IGNORECASE)
MYRIADS = "万萬億亿兆만억"
HAN = re.compile(
    rf"(?:\d[\d,.]{{0,15}}[十百千천{MYRIADS}]+(?:(?<=[만억]) (?=\d))?){{1,4}}(?:\d[\d,]{{0,4}}(?<!,))?"
    rf"|[〇零一二两三四五六七八九十百千{MYRIADS}]{{1,20}}(?=[円元個个件人名日天泊枚冊台本回週周つ])"
)
HAN_PIECE = re.compile(r"\d[\d,]*(?:\.\d+)?|[^,. ]")
KOREAN = {"천": 1e3, "만": 1e4, "억": 1e8, "两": 2.0}


class Word(NamedTuple):
    """A token, as text2num wants it."""

    match: re.Match[str]

    def text(self) -> str:
        return self.match[0]

    def nt_separated(self, previous: "Word") -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return False


def read_words(text: str) -> list[Figure]:
    # Words recur from run to run, so it is quicker to ask about each than about the whole of a short text.
    languages = "".join(map(_numeral_in, words_in(text))) if len(text) < SHORT else " ".join(WORDS)
    is_likely = languages and (language := language_of(text)) in languages
    figures = list(islice(_spelled(text, language), MOST_FIGURES)) if is_likely else []
    for word, time in NAMED_TIMES.items():
        if word in text:
            named = re.finditer(rf"(?:(?<=at )|(?<=by )|(?<=until )){word}\b", text)
            figures += [Figure(*found.span(), word, times=(time,)) for found in named]
    for hours in islice(HOURS.finditer(text), MOST_FIGURES) if "an hour" in text else ():
        minutes = 60 * (0.5 if hours["half"] else 0.25 if hours["quarter"] else 1.5)
        figures.append(Figure(*hours.span(), hours[0], f"{minutes:.0f}", (Amount(minutes, 1),), MINUTE))
    if "dozen" in text:
        figures += [_figure(text, *found.span(), 6 if found[1] else 12) for found in A_DOZEN.finditer(text)]
    if not text.isascii() and max(text) > "\u3000":
        spelled = (found for found in HAN.finditer(text) if not found[0][0].isdecimal())
        figures += [
            _han(found) for found in spelled if not text[found.start() - 1 : found.start()].isdecimal()
        ]
    return figures


def read_myriads(text: str, at: int) -> Figure | None:
    """Read digits that Chinese, Japanese or Korean scales join: 5万8000."""
    found = HAN.match(text, at)
    return _han(found) if found else None


def _figure(text: str, start: int, end: int, value: float, step: float = 1.0) -> Figure:
    digits = f"{value:.15g}".replace(".", "")
    figure = Figure(start, end, text[start:end], digits, (Amount(value, step),))
    read_surroundings(text, figure)
    return figure


@lru_cache(maxsize=8192)
def _numeral_in(word: str) -> str:
    """The languages in which it may be part of a figure. Alone, "one" and "first" are none."""
    if word in ("one", "first", "second", "half"):
        return "en " * (word == "half")
    word = word.replace("-", " ")
    return "".join(f"{language} " for language in WORDS if alpha2digit(word, language, 0) != word)


def _has_numeral(text: str, language: str) -> bool:
    """In pieces that overlap, as alpha2digit takes quadratic time over a text with many numbers."""
    pieces = (text[at : at + SHORT + 100].replace("-", " ") for at in range(0, len(text), SHORT))
    return any(alpha2digit(piece, language, 2) != piece for piece in pieces)


def _spelled(text: str, language: str) -> Iterator[Figure]:
    # text2num gives places only for tokens made in Python, so first let it say where it sees a number.
    if not _has_numeral(text, language):
        return
    for clause in CLAUSE.finditer(text):
        if _has_numeral(clause[0], language):
            yield from _in_clause(text, [*_words(text, *clause.span())], language)


def _words(text: str, start: int, end: int) -> Iterator[Word]:
    for word in WORD.finditer(text, start, end):
        head, _, tail = word[0].rpartition("-")
        # The fifteen of "fifteen-year" is a word, and the twenty of "twenty-five" is not.
        is_two = head and (last := tail.lower()) in vocabulary().units and last != "second"
        parts = WORD.finditer(text, word.start(), word.start() + len(head)) if is_two else (word,)
        yield from map(Word, parts)


def _in_clause(text: str, words: list[Word], language: str) -> Iterator[Figure]:
    done = 0
    for found in find_numbers(words, language, 0):
        start, end = words[found.start].match.start(), words[found.end - 1].match.end()
        value, step = (
            found.value,
            10.0 ** -len(f"{found.value:g}".partition(".")[2]) if found.value % 1 else 1.0,
        )
        if text.startswith(AND_A_HALF, end):
            value, step, end = value + 0.5, 0.1, end + len(AND_A_HALF)
        elif text.endswith("half a ", 0, start):
            value /= 2
        if start < done or value in range(
            11 if found.is_ordinal else 2
        ):  # "one" and "third" are seldom figures
            continue
        figure = _figure(text, start, end, value, step)
        if value in range(1, 13) and not found.is_ordinal:
            figure.times = spoken_times(text, start, figure.end, int(value))
        elif found.is_ordinal and value <= 31:
            figure.days = (Day(None, None, int(value)),)
        done = figure.end
        yield figure


def _han(found: re.Match[str]) -> Figure:
    total = section = digit = 0.0
    step = 1.0
    for piece in HAN_PIECE.findall(found[0]):
        if piece[0].isdecimal():
            digit, step = float(piece.replace(",", "")), 10.0 ** -len(piece.partition(".")[2])
            continue
        value = KOREAN.get(piece) or unicodedata.numeric(piece, 0.0)
        if value < 10:
            digit, step = digit * 10 + value, 1.0
        elif piece in MYRIADS:
            step *= value
            total, section, digit = total + ((section + digit) or 1) * value, 0.0, 0.0
        else:
            step *= value
            section, digit = section + (digit or 1) * value, 0.0
    value = round(total + section + digit, 6)
    return _figure(found.string, *found.span(), value, step if value > 100 else 1.0)
