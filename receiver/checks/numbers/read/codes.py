"""Read what is matched character by character: ids, phone numbers, versions and addresses."""

import re
import string

from receiver.checks.numbers.figure import Figure
from receiver.checks.numbers.read.amounts import read_iso_duration, split
from receiver.checks.numbers.read.vocabulary import SCALE_LETTERS, vocabulary

TOKEN_CHARACTERS = string.ascii_letters + "_-"
TOKEN = re.compile(
    r"[A-Z]{2}\d\d(?: [A-Z\d]{4}){2,7}(?: \d{1,3})?\b"  # an IBAN, in groups of four
    r"|[A-Za-z0-9]++(?:[-_][A-Za-z0-9]++){0,20}"
)
# Letters that leave a number an amount: 160x80cm, 3rd, 2GB, 5-7-day, 1h30m, 2e5, 9am-5pm, top-10, EUR12.
MEASURE = re.compile(
    r"""(?: (?P<currency>[A-Z]{3}|Rs|Rp) | [a-z]+-(?=\d{1,4}\b) | (?:[xX]+-?){1,4} )?
        (?: \d+ (?: [xXhdm] | min | [ap]m- | [a-z]{0,3}- ) ){0,6}
        \d+ (?: e\d\d? | (?P<suffix>[A-Za-z]*) ) (?: -[A-Za-z]?[a-z]+ )*""",
    re.VERBOSE,
)
DIGIT_GROUPS = re.compile(
    r"""(?: (?<=\+) (?=(?:[ ()-]{0,2}\d){9}) \d+ (?: [ -]\d+ | [ ]?\(\d+\)[ ]?\d+ ){0,6}  # +44 20 7946 0958
          | (?<=\() \d{2,5}\)[ ]?\d{3,5}[ -]?\d{4}                                        # (415) 555-0137
          | (?=(?:[ /-]?\d){7}) (?: 0\d{1,4} (?:[ /-]\d{2,8}){1,5} | \d+ (?:-\d+){2,8} )  # 020 7946 0958
          | (?P<loose> (?:\d{3}[ ]){2}\d{4} | \d{4}(?:[ ]\d{4}){2,7}(?:[ ]\d{1,3})? | \d{3}-\d{3}[1-9] ) # 4242 4242 4242
          | (?![1-9]\d{0,2}(?:\.\d{3})+(?!\.?\d)) \d+ (?:\.\d+){2,8}                      # 192.0.2.45
        ) (?![.,]?\d|[A-Za-z])""",
    re.VERBOSE,
)
VERSION = re.compile(r"(?<=[vV])(?<![A-Za-z][vV])\d+\.\d|(?<=[-_])\d+\.\d+\.\d")
RUNS = re.compile(r"[a-z]+|\d+")


def read_code(text: str, at: int, floor: int) -> Figure | None:
    """Read the code around the digit at `at`, looking back no further than `floor`."""
    start = at
    if at > floor and text[at - 1] in TOKEN_CHARACTERS:
        before = text[max(floor, at - 60) : at]
        letters = before[len(before.rstrip(TOKEN_CHARACTERS)) :].rpartition("--")[2]
        start -= len(letters.lstrip("_-"))
    if start < at and VERSION.match(text, at):
        start = at
    if start == at and (groups := DIGIT_GROUPS.match(text, at)):
        figure = _code(text, at - (text[at - 1 : at] in ("+", "(")), groups.end())
        figure.parts = split(text, *groups.span()) if groups["loose"] else ()
        return figure
    token = TOKEN.match(text, start)
    if not token or token.end() <= at or token[0].isdigit() or _is_measure(token[0]):
        return None
    return (text[start] == "P" and read_iso_duration(text, start)) or _code(text, start, token.end())


def _is_measure(token: str) -> bool:
    measure = MEASURE.fullmatch(token)
    if not measure:
        return False
    currency, suffix = measure.groups("")
    if currency and currency.lower() not in vocabulary().units:
        return False
    if len(suffix) == 1 and suffix.isupper():  # seat 14C and 5G, but $3M
        return suffix in SCALE_LETTERS or suffix in "LWVX"
    return not suffix.isupper() or suffix.lower() in vocabulary().units or suffix in SCALE_LETTERS


def _code(text: str, start: int, end: int) -> Figure:
    written = text[start:end]
    runs = RUNS.findall(written.lower().replace("(0)", ""))
    return Figure(start, end, written, "".join(filter(str.isdigit, runs)), code=f" {' '.join(runs)} ")
