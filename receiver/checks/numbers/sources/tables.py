"""See a source as tables, so that arithmetic can keep to one row or one column of it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from math import isfinite

from msgspec import Struct, field
from msgspec.structs import replace

from receiver.checks.numbers.figure import MONEY, PERCENT, QUANTITY, TALLY, Figure, Unit
from receiver.checks.numbers.read import read_digits
from receiver.checks.numbers.read.cleaning import clean
from receiver.checks.numbers.read.grids import grids
from receiver.checks.numbers.sources.fields import is_identifier, kinds_of_field
from receiver.checks.numbers.sources.texts import Text
from receiver.checks.numbers.support import Place
from receiver.checks.payload import DEEPEST, decoded

MOST_ROWS, MOST_CELLS = 500, 60
LONGEST_CELL = 24
CAPITALS = re.compile(r"[A-Z_-]{2,}+(?: ++[A-Z_-]{2,}+){1,200}\s*")
ENUMERATION = re.compile(r"\b(\w{1,30}+): ((?>(?:[^,.:\n]{1,30}+, ){2,})[^,.:\n]{1,60})")  # Sizes: S, M and L
ITEM_END = re.compile(r",? and |, ")
AMOUNT_CELL = re.compile(r"\W*(?:[A-Z]{3} ?|[A-Z]{1,2}\$)?\W*\d[\d.,' \u00a0\u202f]*\D*")
DIGIT = re.compile(r"\d")
SENTENCE = re.compile(r"(?:[^\n.]|\.(?! [A-Z]))+")
WITH_COMMA = re.compile(r'[^,;|\t"]++, [^;|\t"]++')


class Term(Struct, frozen=True, gc=False):
    """An operand."""

    value: float
    text: str
    unit: Unit | None
    place: Place
    span: tuple[int, int] | tuple[None, None] = (None, None)

    @property
    def is_count(self) -> bool:
        """Small and whole, with nothing to say what it is."""
        return self.unit is None and self.value < 25 and self.value % 1 == 0


class Row(Struct, eq=False):
    labels: dict[str, str] = field(default_factory=dict)  # its text, by field
    terms: dict[str, Term] = field(default_factory=dict)


class Table(Struct):
    name: str
    rows: list[Row]
    place: Place
    length: int | None = None  # for a list of items
    beside: Sequence[Term] = ()  # the lengths of the lists next to it


def _fields(rows: Iterable[Row]) -> dict[str, list[Term]]:
    fields: dict[str, list[Term]] = {}
    for row in rows:
        for name, term in row.terms.items():
            fields.setdefault(name, []).append(term)
    return {name: column for name, column in fields.items() if len(column) > 1}


def columns_of(rows: Iterable[Row]) -> list[list[Term]]:
    return list(_fields(rows).values())


def total_of(terms: Sequence[Term]) -> Term:
    text = " + ".join(term.text for term in terms) if len(terms) <= 5 else f"the sum of {len(terms)} rows"
    unit = TALLY if all(term.is_count for term in terms) else terms[0].unit
    return Term(sum(term.value for term in terms), f"({text})", unit, terms[0].place)


def totals_of(table: Table) -> Iterator[Term]:
    """Of each column: as it stands, for each of the items beside it, and by each row's quantity."""
    columns = columns_of(table.rows)
    quantities = next((column for column in columns if column[0].unit == QUANTITY), [])
    for column in columns:
        yield (total := total_of(column))
        yield from (product_of(length, total) for length in table.beside)
        if len(quantities) == len(column) and quantities is not column:
            yield total_of([*map(product_of, quantities, column)])


def product_of(factor: Term, term: Term) -> Term:
    return replace(term, value=factor.value * term.value, text=f"{factor.text} × {term.text}")


def term_of(figure: Figure, place: Place) -> Term:
    return Term(figure.amounts[0].value, figure.text, figure.unit, place)


def tables_of(text: Text) -> list[Table]:
    return list(islice(_tables(text.stored, text.name, text.place, DEEPEST * 2), MOST_ROWS))


def _tables(value: object, name: str, place: Place, depth: int) -> Iterator[Table]:
    value = decoded(value)
    if not depth or name == "messageLog":
        return
    if isinstance(value, str):
        if "\n" in value or (" " in value and DIGIT.search(value)) or value.count(", ") > 1:
            yield from _of_prose(value, name, place)
    elif isinstance(value, dict) and not _is_keyed_list(value):
        yield Table(name, [_row(value.items(), place)], place)
        yield from _within(value, place, depth)
    elif isinstance(value, (dict, list)):
        items = list(value.values()) if isinstance(value, dict) else value
        rows = [_row(_cells(item, name), place) for item in items[:MOST_ROWS]]
        yield Table(name, rows, place, len(items))
        for item in items[:MOST_ROWS]:
            if isinstance(item, dict):
                yield from _within(item, place, depth)
            elif not isinstance(item, list) or any(isinstance(cell, (dict, list)) for cell in item):
                yield from _tables(item, name, place, depth - 1)


def _within(record: dict[str, object], place: Place, depth: int) -> Iterator[Table]:
    lists = {name: len(value) for name, value in record.items() if isinstance(value, list)}
    for name, value in record.items():
        is_long = isinstance(value, str) and len(value) > LONGEST_CELL
        if is_long or isinstance(decoded(value), (list, dict)):
            for table in _tables(value, name, place, depth - 1):
                if lists and table.name == name:
                    others = {length for other, length in lists.items() if other != name and length > 1}
                    table.beside = [Term(length, str(length), QUANTITY, place) for length in sorted(others)]
                yield table


def _is_keyed_list(value: dict[str, object]) -> bool:
    """Items kept under their ids."""
    return len(value) > 1 and all(
        isinstance(item, dict) and not name.isalpha() for name, item in value.items()
    )


def _cells(item: object, name: str) -> Iterable[tuple[str, object]]:
    if isinstance(item, dict):
        return item.items()
    return (
        ((str(index), cell) for index, cell in enumerate(item)) if isinstance(item, list) else [(name, item)]
    )


def _row(cells: Iterable[tuple[str, object]], place: Place) -> Row:
    row = Row()
    for name, cell in _flat(cells):
        term = None if is_identifier(name) else _term(cell, place)
        if term is None:
            row.labels[name] = str(cell)[:200]
        elif term.unit:
            row.terms[name] = term
        else:
            for unit in kinds_of_field(name):
                if unit != PERCENT:
                    row.terms[name] = replace(term, unit=unit) if unit else term
                elif 0 < term.value <= 100:
                    value = term.value * 100 if term.value < 1 else term.value
                    row.terms[f"{name}%"] = Term(value, f"{value:.12g}", PERCENT, place)
    return row


def _flat(cells: Iterable[tuple[str, object]]) -> Iterator[tuple[str, str | float]]:
    """A row's plain values, with those of the objects directly in it."""
    for name, cell in islice(cells, MOST_CELLS):
        if isinstance(cell, (str, int, float)):
            yield name[-60:], cell
        elif isinstance(cell, dict):
            inner = islice(cell.items(), MOST_CELLS)
            yield from ((f"{name}.{key}"[-60:], v) for key, v in inner if isinstance(v, (str, int, float)))


def _term(cell: str | float, place: Place) -> Term | None:
    if not isinstance(cell, str):
        is_amount = not isinstance(cell, bool) and abs(cell) < 1e15 and isfinite(cell)
        return Term(cell, f"{cell:.15g}", None, place) if is_amount else None
    if len(cell) > LONGEST_CELL or not AMOUNT_CELL.fullmatch(cell):
        return None
    figures = read_digits(cleaned := clean(cell), 0, len(cell))
    if len(figures) != 1 or not is_operand(figures[0]):
        return None
    term, before = term_of(figures[0], place), cleaned[: figures[0].start]
    if before.strip().isalpha() and term.unit != MONEY:
        return None
    is_negative = "(" in before or "-" in before
    return replace(term, value=-term.value, text=f"-{term.text}") if is_negative else term


def is_operand(figure: Figure) -> bool:
    if not figure.amounts or figure.days:
        return False
    looks_like_an_id = figure.text.isdigit() and (
        len(figure.text) > 6 or (figure.text[0] == "0" and figure.text != "0")
    )
    return bool(figure.unit) or not (figure.times or looks_like_an_id)


def _of_prose(prose: str, name: str, place: Place) -> Iterator[Table]:
    """A CSV or Markdown table has its own rows. Elsewhere each line or sentence is one."""
    neighbours = pairwise([*prose.split("\n", MOST_ROWS), ""])
    # A table may have empty rows, but a gap before a sentence ends it.
    lines = [line for line, following in neighbours if line.strip() or WITH_COMMA.fullmatch(following)]
    if lines and CAPITALS.fullmatch(lines[0]):  # as a command lists things
        lines = ["\t".join(line.split(None, len(lines[0].split()) - 1)) for line in lines]
    text, around, done = "\n".join(lines), [], 0
    for grid in grids(text):
        names, body = grid.names(), grid.lines()
        if len(body) > 1 and len(set(named := [*filter(None, names)])) == len(named):
            rows = [_row(zip(names, grid.cells(line), strict=False), place) for line in body[:MOST_ROWS]]
            yield Table(name, rows, place, len(body))
            around.append(text[done : grid.start])
            done = grid.end
    rest = "".join([*around, text[done:]]).split("\n", MOST_ROWS)
    yield from _of_lines([line for line in rest if line.strip()], name, place)
    for items in islice(ENUMERATION.finditer(prose, 0, 5000), 3):
        yield Table(f"{name} {items[1]}", [], place, len(ITEM_END.findall(items[2])) + 1)


def _of_lines(lines: list[str], name: str, place: Place) -> Iterator[Table]:
    rows = []
    for sentence in islice(SENTENCE.findall(clean("\n".join(lines))), MOST_ROWS):
        figures = filter(is_operand, read_digits(sentence, 0, len(sentence)))
        if terms := {str(index): term_of(figure, place) for index, figure in enumerate(figures)}:
            rows.append(Row({"": sentence[:200]}, terms))
    if rows or len(lines) > 1:
        listed = [line for line in lines if line.lstrip()[0] in "-*•123456789"] or lines
        states = [Row({"last word": line.split()[-1][:LONGEST_CELL]}) for line in listed]
        yield Table(name, rows + states, place, len(listed) if len(lines) > 1 else None)
