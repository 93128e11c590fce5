"""Find the tables in a text: CSV with commas, semicolons or tabs, and Markdown. One may stand in a JSON string."""

import re
from collections.abc import Iterator

from msgspec import Struct

NAME = r'(?: \\*+"[^"\n]{0,60}+" | (?![ ]) [^\n,;|\t"\\]{0,60}+ )'
HEADER = re.compile(
    rf"""(?: ^ | (?: ^ | [:\[][ ]?\\*+ ) " )  # the start of a line, or of a JSON string
        (?P<names>
            [^\n|\t"]{{0,60}}+ (?P<bar>[|\t]) .{{0,2000}}+
          | \ufeff? {NAME} (?P<mark>[,;]) (?= \\*+"? [^\W\d] )  # so not prose, nor "Price 12,50"
            {NAME} (?: (?P=mark) {NAME} ){{0,200}}+ [ \r]*+
        ) (?<!\.) (?=\n)""",
    re.VERBOSE | re.MULTILINE,
)
ROW = re.compile(r"\n((?:[ \r]*+\n)*+.*)")  # with the empty lines before it


class Grid(Struct):
    start: int
    end: int
    mark: str
    lines: list[str]  # as they stand, the header first

    def cells(self, line: str) -> list[str]:
        return [cell.strip(' \r\n"\\\ufeff') for cell in tabbed(line, self.mark).split("\t")]

    def rows(self) -> list[list[str]]:
        return [self.cells(line) for line in self.lines[1:] if line.strip("|-: \r\n")]


def grids(text: str) -> Iterator[Grid]:
    """Each ends before the first line with another number of columns."""
    end = 0
    while header := HEADER.search(text, end):
        mark, lines, end = header["bar"] or header["mark"], [header["names"]], header.end()
        width = tabbed(lines[0], mark).count("\t")
        for row in ROW.finditer(text, end):
            # With two columns, a line of prose after a gap would too often pass for a row.
            if tabbed(line := row[1], mark).count("\t") != width or (width == 1 and "\n" in line):
                break
            lines.append(line)
            end = row.end()
        if len(lines) > 1:
            yield Grid(header.start("names"), end, mark, lines)


def tabbed(line: str, mark: str) -> str:
    """With a tab between its cells. A comma or semicolon in quotes is part of one."""
    if '"' not in line or mark == "|":
        return line.replace(mark, "\t")
    return '"'.join(part if at % 2 else part.replace(mark, "\t") for at, part in enumerate(line.split('"')))
