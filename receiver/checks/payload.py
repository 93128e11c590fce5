"""Open a tool's result, which may be JSON inside a string, several times over."""

import json

import msgspec

DEEPEST = 8


def decoded(value: object) -> object:
    """The object or array that a string holds; anything else as it is."""
    for _ in range(DEEPEST):
        if not isinstance(value, str) or not value[:20].lstrip().startswith(("{", "[", '"')):
            break
        try:
            value = _parsed(value)
        except (ValueError, RecursionError):
            break
    return value


def _parsed(text: str) -> object:
    try:
        return msgspec.json.decode(text)
    except (ValueError, msgspec.DecodeError):  # it is the quicker, but refuses NaN and lone surrogates
        return json.loads(text)
