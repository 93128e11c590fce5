"""Make text ready to read: one kind of digit, space and dash, and nothing that only looks numeric."""

import re
import string
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from operator import itemgetter

from receiver.checks.numbers.figure import Figure
from receiver.checks.numbers.read.grids import grids

MARKS = {
    **dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " "),
    **dict.fromkeys("‐‑‒−－", "-"),
    **dict(zip("，．：％／＋＝（）￥＄٫٬٪’", ",.:%/+=()¥$.,%'", strict=True)),
}
FOREIGN = re.compile(rf"[^\x00-\x7f](?<=[\d{''.join(MARKS)}])")

BLOB = b"\1" * 76  # one line of base64 in an email
BLOB_ALPHABET = bytes(chr(byte) in string.ascii_letters + string.digits + "+/_-" for byte in range(256))
ESCAPE = re.compile(r"\\\\{0,7}u([0-9a-fA-F]{4})")
MESSAGE_LOG = re.compile(r'messageLog(\\*)"\s*:.*?(?=(?<!\\)\1"observation\1"|\Z)', re.DOTALL)

Shifts = Sequence[tuple[int, int]]  # from this offset on, the stored text is this much further along


def clean(text: str) -> str:
    """Keep the length, so that offsets hold."""
    if not text.isascii():
        text = FOREIGN.sub(lambda mark: MARKS.get(mark[0]) or str(unicodedata.decimal(mark[0])), text)
    if "&" in text:
        text = text.replace("&nbsp;", "      ")
    if "\n" in text and "," in text:
        text = _with_tabs(text)
    # Searching a mask of the text is some fifty times quicker than a regular expression.
    if len(text) >= len(BLOB) and BLOB in (mask := text.encode("ascii", "replace").translate(BLOB_ALPHABET)):
        return _without_blobs(text, mask + b"\0")
    return text


def clean_source(stored: str) -> tuple[str, Shifts]:
    """Also undo JSON's escapes, however many times over they were made."""
    if "messageLog" in stored:
        # An agent used as a tool reports its own model messages, full of token counts and ids.
        stored = MESSAGE_LOG.sub(lambda log: " " * len(log[0]), stored)
    if "\\" not in stored:
        return clean(stored), ()
    text = stored.replace("\\n", " \n").replace("\\r", "  ").replace("\\t", " \t")
    if "\\u" not in text:
        return clean(text), ()
    shifts = [(0, 0)]

    def unescape(escape: re.Match[str]) -> str:
        shift = shifts[-1][1] + len(escape[0]) - 1
        shifts.append((escape.end() - shift, shift))
        return "\ufffd" if 0xD800 <= (point := int(escape[1], 16)) < 0xE000 else chr(point)

    return clean(ESCAPE.sub(unescape, text)), shifts


def stored_span(figure: Figure, shifts: Shifts) -> tuple[int, int]:
    start, end = figure.start, figure.end
    if not shifts:
        return start, end
    first, last = (bisect_right(shifts, offset, key=itemgetter(0)) - 1 for offset in (start, end))
    return start + shifts[first][1], end + shifts[last][1]


def _with_tabs(text: str) -> str:
    """The commas of a CSV table are no decimal marks."""
    kept, done = [], 0
    for grid in grids(text):
        if grid.mark == ",":
            kept += [text[done : grid.start], grid.with_tabs()]
            done = grid.end
    return "".join([*kept, text[done:]])


def _without_blobs(text: str, mask: bytes) -> str:
    kept, done, end = [], 0, 0
    while (start := mask.find(BLOB, end)) >= 0:
        end = mask.find(b"\0", start)
        is_path = sum(text.count(mark, start, end) for mark in "/-_") > (end - start) / 10
        if not is_path or end - start > 1000:
            kept += [text[done:start], " " * (end - start)]
            done = end
    return "".join([*kept, text[done:]])
