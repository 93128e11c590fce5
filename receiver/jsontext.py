"""JSON from outside: read with its digits kept as sent, and with nothing in it that Postgres refuses."""

import json
import re
from functools import lru_cache
from itertools import accumulate
from typing import Any

import msgspec

MAX_DEPTH = 100

# Every JSON number is read as Digits, so 1.10, 1e131071 and a 5,000-digit id are written back as they came.
Digits = msgspec.Raw
_digits = lru_cache(maxsize=4096)(Digits)
_decoder = json.JSONDecoder(parse_int=_digits, parse_float=_digits, parse_constant=str, strict=False)

_UP_OR_DOWN = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[{]}"'))
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(u0000|ud[89a-f][0-9a-f]{2}))", re.IGNORECASE)


class TooDeep(ValueError):
    def __init__(self) -> None:
        super().__init__(f"it is nested more than {MAX_DEPTH} levels deep")


def storable(text: str) -> str:
    """NUL and each lone surrogate become U+FFFD."""
    return text.replace("\0", "\ufffd") if text.isascii() else _UNSTORABLE.sub("\ufffd", text)


def parse(text: str) -> Any:
    """Raises ValueError for what is not JSON, and TooDeep past the limit."""
    if "\\u" in text:
        text = _ESCAPE.sub(lambda escape: "\ufffd" if escape[1] else escape[0], text)
    if text.count("{") + text.count("[") > MAX_DEPTH and _is_too_deep(text):
        raise TooDeep
    return _decoder.decode(text.replace("\0", "\ufffd"))


def is_json(text: str) -> bool:
    """Whether it is an object, an array or a string. No values are built."""
    if not text.lstrip().startswith(("{", "[", '"')):
        return False
    try:
        json.loads(text, parse_int=len, parse_float=len, object_pairs_hook=len, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def dump(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else dump(value)


def _is_too_deep(text: str) -> bool:
    """Counts brackets outside strings, which is far quicker than parsing, and cannot overflow the stack."""
    unescaped = text.encode("ascii", "ignore").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = unescaped.translate(_UP_OR_DOWN, _NOT_STRUCTURE).replace(b'""', b"")
    # Most brackets are innermost pairs. Without those there is little to add up, and one level less.
    steps = b"".join(marks.split(b'"')[::2]).replace(b"\x01\xff", b"")
    return MAX_DEPTH in accumulate(memoryview(steps).cast("b"))
