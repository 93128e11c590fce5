"""Open a tool's result, which may be JSON inside a string, several times over."""

import json

import msgspec

DEEPEST = 8
_decode = msgspec.json.Decoder().decode


def decoded(value: object, depth: int = DEEPEST) -> object:
    """The object or array that a string holds; anything else as it is."""
    while depth and isinstance(value, str) and value[:20].lstrip()[:1] in ("{", "[", '"'):
        try:
            value, depth = _decode(value), depth - 1
        except (ValueError, RecursionError):  # msgspec is the quicker, but refuses NaN and lone surrogates
            try:
                value, depth = json.loads(value), depth - 1
            except (ValueError, RecursionError):
                break
    return value
