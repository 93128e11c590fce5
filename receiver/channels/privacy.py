"""What may leave the log for a chat: a few words, without e-mail addresses, phone numbers or card numbers."""

import re
from collections.abc import Iterator

AROUND = 40  # characters quoted on each side of a number
_MARGIN = 300  # read past a cut, so that what is cut in two is still recognised

_GAP = r"[\s.\-/\u2010-\u2015()]"
_PRIVATE = re.compile(
    r"(?P<email>[\w.%+'-]{1,64}(?:@|%40)[\w-]+(?:\.[\w-]+)+)"
    rf"|(?<!\d)(?:\(?\+ ?|\()?\d++(?>(?:{_GAP}{{1,3}}\d++)*)"
)
_DAY = r"\d{4}[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d"
_DATES = re.compile(rf"\(?(?:{_DAY})(?:{_GAP}{{1,3}}(?:{_DAY}))?(?:\s[0-2]?\d)?")
_DECIMAL = re.compile(r"\(?(?:\d{1,12}|\d{1,3}(?:\s\d{3})+)\.\d{1,2}|\(?\d{1,2}\.\d+")
_AMOUNT = re.compile(r"\d{1,12}|\d{1,3}(?:[.\s]\d{3}){1,3}")
_MONEY_BEFORE = re.compile(r"(?:[$€£¥₹]|\b(?:USD|EUR|GBP|JPY|INR|IDR|Rp))\s?\Z")
_MONEY_AFTER = re.compile(r",\d\d\b|\s?(?:[$€£¥₹]|(?:USD|EUR|GBP|JPY|INR|IDR)\b)")
_ID = re.compile(r"[1-9][\d-]{6,12}")
_ID_PREFIX = re.compile(r"[A-Z](?<!TEL)(?<!FAX)-?\Z")
_SHORT_PHONE = re.compile(r"[+(0].*|\d{3}[-\s]\d{4}|\d{4}\s\d{4}|(?!19|20)\d{4}-\d{4}|\d\d(?:[\s.]\d\d){3}")
_UNSEEN = re.compile("[\\s\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def brief(text: str, limit: int) -> str:
    """One masked line of at most `limit` characters."""
    line = _UNSEEN.sub(" ", _masked(text[: limit + _MARGIN], 0, limit)).strip()
    return line if max(len(text), len(line)) <= limit else f"{line[: limit - 1]}…"


def around(text: str, start: int, end: int) -> str:
    """The few words around text[start:end], masked."""
    first, last = max(0, start - AROUND), min(len(text), end + AROUND, start + 3 * AROUND)
    if first > 0 and (space := text.find(" ", first, start)) >= 0:
        first = space + 1
    if last < len(text) and (space := text.rfind(" ", end, last)) >= 0:
        last = space
    words = _UNSEEN.sub(" ", _masked(text, first, last)).strip()
    return f"{'…' if first > 0 else ''}{words}{'…' if last < len(text) else ''}"


def mask_at(text: str, start: int, end: int) -> str | None:
    """The mask that covers any of text[start:end]."""
    return next((mask for first, last, mask in _spans(text) if first < end and last > start), None)


def _masked(text: str, first: int, last: int) -> str:
    pieces = []
    for start, end, mask in _spans(text):
        if start < last and end > first:
            pieces += [text[first:start], mask]
            first = end
    return "".join([*pieces, text[first:last]])


def _spans(text: str) -> Iterator[tuple[int, int, str]]:
    for match in _PRIVATE.finditer(text):
        if mask := "[e-mail]" if match["email"] else _number_mask(match):
            yield *match.span(), mask


def _number_mask(match: re.Match[str]) -> str | None:
    """In doubt it masks: the run's page, one click away, has the number whole."""
    text, number = match.string, match[0]
    digits = [int(character) for character in number if character.isdecimal()]
    if len(digits) < 7 or _DATES.fullmatch(number) or _DECIMAL.fullmatch(number):
        return None
    before = text[max(0, match.start() - 5) : match.start()]
    if _AMOUNT.fullmatch(number) and (_MONEY_BEFORE.search(before) or _MONEY_AFTER.match(text, match.end())):
        return None
    if len(digits) < 13 and _ID.fullmatch(number) and _ID_PREFIX.search(before):
        return None
    if len(digits) < 9:
        return "[phone]" if _SHORT_PHONE.fullmatch(number) else None
    if number[0] in "+0" or len(digits) < 13:
        return "[phone]"
    if len(digits) <= 19 and _passes_luhn(digits):
        return "[card]"
    if number.isdecimal():  # a long id, unless it is as short as a phone number with its country
        return "[phone]" if len(digits) == 13 else None
    return "[number]"


def _passes_luhn(digits: list[int]) -> bool:
    return (sum(digits[-1::-2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])) % 10 == 0
