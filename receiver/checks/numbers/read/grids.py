"""Find the tables in a text: CSV with commas, semicolons or tabs, and Markdown. One may stand in a JSON string."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

QUOTED = r'\\*+"[^"\n]{0,60}+"'
NAME = rf'(?: {QUOTED} | (?![ ]) [^\n,;|\t"\\]{{0,60}}+ )'
HEADER = re.compile(
    rf"""(?: ^ | (?: ^ | [:\[][ ]?\\*+ ) " )  # the start of a line, or of a JSON string
        (?P<names>
            (?: {QUOTED} | [^\n|\t"]{{0,60}}+ ) (?P<bar>[|\t]) .{{0,2000}}+
          | \ufeff? {NAME} (?P<mark>[,;]) (?= \\*+"? [^\W\d] )  # so not prose, nor "Price 12,50"
            {NAME} (?: (?P=mark) {NAME} ){{0,200}} [ \r]*+
        ) (?<!\.) (?=\n)""",
    re.VERBOSE | re.MULTILINE,
)


class Grid(Struct):
    start: int
    end: int
    mark: str
    text: str  # as it stands, the header first

    def names(self) -> list[str]:
        return self.cells(self.text[: self.text.index("\n")])

    def lines(self) -> list[str]:
        return [line for line in self.text.split("\n")[1:] if line.strip("|-: \r")]

    def cells(self, line: str) -> list[str]:
        return [cell.strip(' \r"\\\ufeff') for cell in _tabbed(line, self.mark).split("\t")]

    def with_tabs(self) -> str:
        if '"' not in self.text:
            return _tabbed(self.text, self.mark)
        return "\n".join([_tabbed(line, self.mark) for line in self.text.split("\n")])


def grids(text: str) -> Iterator[Grid]:
    """Each ends before the first line with another number of columns."""
    end = 0
    while header := HEADER.search(text, end):
        mark, (start, end) = header["bar"] or header["mark"], header.span("names")
        if rows := _rows(mark, _tabbed(header["names"], mark).count("\t")).match(text, end):
            end = rows.end()
            yield Grid(start, end, mark, text[start:end])


@lru_cache(maxsize=256)
def _rows(mark: str, marks: int) -> re.Pattern[str]:
    cell = rf'[^\n"{mark}]*+(?:"[^\n"]*+"?[^\n"{mark}]*+)*+' if mark in ",;" else rf"[^\n{mark}]*+"
    # With two columns, a line of prose after a gap would too often pass for a row.
    gap = r"[ \r\n]*" if marks > 1 else ""
    # Without the alternative that never matches, Python before 3.11.5 keeps a part of the row that failed.
    return re.compile(rf"(?:{gap}\n{cell}(?:[{mark}]{cell}){{{marks}}}(?![^\n])|(?!))++")


def _tabbed(line: str, mark: str) -> str:
    """With a tab between its cells. A comma or semicolon in quotes is part of one."""
    if '"' not in line or mark == "|":
        return line.replace(mark, "\t")
    return '"'.join(part if at % 2 else part.replace(mark, "\t") for at, part in enumerate(line.split('"')))
