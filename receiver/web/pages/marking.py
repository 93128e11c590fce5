"""Stored text as HTML: JSON laid out for reading, with places in it marked."""

import json
import re
from collections.abc import Iterable
from textwrap import dedent

from markupsafe import Markup, escape

from receiver.jsontext import is_json

Span = tuple[int, int]

# Stored text holds no lone surrogate, so those can stand for the marks while the text is laid out.
_FIRST_MARK, _END = 0xD800, "\udfff"
_MOST_MARKS = 2000
_MARK = re.compile("[\ud800-\udffe]")
_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|\{\s*\}|\[\s*\]|[^\s{}\[\],:"]+|\S', re.S)
_ESCAPE = re.compile(r"\\ud[89ab]\w\w\\ud[c-f]\w\w|\\u(?!d[89a-f])[0-9a-f]{4}|\\[\"\\/n]", re.I)
_ESCAPED_KEY = re.compile(r"^( *)(&#34;[^\n]{0,200}?&#34;): ", re.M)
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e]")
_DEEPEST = 20
_AROUND = 160  # characters each side of a mark in an excerpt


def visible(text: str) -> str:
    """Controls are spelled out: one that turns the writing around could make 4,250 read 052,4."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)


class Marked:
    """The first `limit` characters of a text. Each span in them becomes a <mark> whose id starts with `name`."""

    def __init__(
        self, text: str, name: str, spans: Iterable[Span], limit: int, *, lay_out: bool = True
    ) -> None:
        self.text, self.name, self.left_out = text, name, max(0, len(text) - limit)
        self._spans = _merged(span for span in spans if span[0] < span[1] <= min(limit, len(text)))
        pieces: list[str] = []
        done = 0
        for index, (start, end) in enumerate(self._spans):
            pieces += text[done:start], chr(_FIRST_MARK + index), text[start:end], _END
            done = end
        marked = "".join(pieces) + text[done:limit]
        self.is_json = lay_out and is_json(text)
        self._shown = visible(_indented(marked) if self.is_json else marked)

    def __html__(self) -> str:
        html = self._escaped(self._shown)
        if self._spans:
            html = _MARK.sub(lambda mark: f'<mark id="{self.name}-{ord(mark[0]) - _FIRST_MARK}">', html)
        return html.replace(_END, "</mark>")

    def anchor(self, span: Span) -> str | None:
        """The id of a span's mark, unless it is in the part that is left out."""
        index = self._index(span)
        return None if index is None else f"{self.name}-{index}"

    def excerpt(self, span: Span) -> Markup:
        """A few lines around one span."""
        index = self._index(span)
        if index is None:
            text, (start, end) = self.text, span
        else:
            text = self._shown
            start = text.index(chr(_FIRST_MARK + index))
            end = text.index(_END, start)
        first, last = max(0, start - _AROUND), end + _AROUND
        before, after = text[first:start].split("\n"), text[end:last].split("\n")
        lead = "…" if first and len(before) <= 3 else ""
        tail = "…" if last < len(text) and len(after) <= 3 else ""
        parts = (lead + "\n".join(before[-3:]), text[start:end][: 2 * _AROUND], "\n".join(after[:3]) + tail)
        joined = "\ud800".join(visible(_MARK.sub("", part).replace(_END, "")) for part in parts)
        return Markup(
            self._escaped(dedent(joined)).replace("\ud800", "<mark>", 1).replace("\ud800", "</mark>")
        )

    def _index(self, span: Span) -> int | None:
        return next(
            (i for i, (start, end) in enumerate(self._spans) if start <= span[0] < span[1] <= end), None
        )

    def _escaped(self, text: str) -> str:
        html = str(escape(text))
        return _ESCAPED_KEY.sub(r'\1<span class="key">\2</span>: ', html) if self.is_json else html


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged[:_MOST_MARKS]


def _indented(text: str) -> str:
    """Works on tokens, and not on values, so that digits and marks stay as they are and the text may be cut."""
    pieces, depth, indent = [], 0, "\n"
    for token in _TOKEN.findall(text):
        if token in ("{", "[", "}", "]"):
            depth += 1 if token in "{[" else -1
            indent = "\n" + "  " * min(depth, _DEEPEST)
            token = token + indent if token in "{[" else indent + token
        elif token == ",":
            token += indent
        elif token == ":":
            token += " "
        elif "\\" in token:
            token = _ESCAPE.sub(lambda found: json.loads(f'"{found[0]}"'), token).replace("\n", indent + "  ")
        pieces.append(token)
    return "".join(pieces)
