"""Where arithmetic may take its operands from: pools of groups of terms that belong together."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from receiver.checks.numbers.claims import Answer, Claim
from receiver.checks.numbers.evidence import Evidence
from receiver.checks.numbers.fields import is_quantity
from receiver.checks.numbers.figure import MONEY, PERCENT, Figure
from receiver.checks.numbers.sources import Text
from receiver.checks.numbers.support import THIS_ANSWER
from receiver.checks.numbers.tables import Row, Table, Term, columns_of, is_operand, term_of

WORD = re.compile(r"[^\W\d_]{2,}|\w*\d\w*")
REACH = 40  # claims on either side
FEW = 14
SHORT = 1500  # characters


class Pool(NamedTuple):
    groups: Sequence[Sequence[Term]]
    trust: float  # how likely an agent is to take its operands from here
    name: str = ""


def nearby(answer: Answer, index: int, evidence: Evidence) -> Iterator[Pool]:
    """The answer's own supported numbers, and the question's."""
    unit = answer.claims[index].figure.unit
    before, after = _around(answer, index)
    alike = [claim for claim in before if claim.figure.unit == unit]
    yield Pool([_terms(alike[-2:])], 2, "last2")
    yield Pool(
        [_terms(alike[-5:]), _terms([claim for claim in after if claim.figure.unit == unit][:3])], 1, "last5"
    )
    worked_out = [claim for claim in alike if claim.support and claim.support.way == "arithmetic"]
    yield Pool([_terms(worked_out[-4:])], 1, "worked")
    yield Pool([distinct(_terms(alike[-12:]))[-6:]], 0.7, "dist6")
    asked = _in_text(evidence.question, 4)
    yield Pool([distinct(_terms(before[-4:] + after[:2]), asked)], 1, "near")
    yield Pool([distinct(_terms(before[-FEW:] + after[:6]), asked)], 0.4, "far")


def _around(answer: Answer, index: int) -> tuple[list[Claim], list[Claim]]:
    sides = answer.claims[max(0, index - REACH) : index], answer.claims[index + 1 : index + REACH]
    before, after = (
        [claim for claim in side if claim.support and is_operand(claim.figure)] for side in sides
    )
    return before, after


def _terms(claims: Iterable[Claim]) -> list[Term]:
    return [term_of(claim.figure, THIS_ANSWER) for claim in claims]


def _in_text(text: Text | None, most: int) -> list[Term]:
    figures = [figure for figure in text.figures() if is_operand(figure)] if text else []
    return [term_of(figure, text.place) for figure in figures[-most:] if text]


def distinct(*groups: Iterable[Term]) -> list[Term]:
    terms: dict[tuple[float, bool], Term] = {}
    for group in groups:
        for term in group:
            terms.setdefault((term.value, term.unit == PERCENT), term)
    return list(terms.values())


class Data:
    """The operands that the sources offer."""

    def __init__(self, answer: Answer, evidence: Evidence) -> None:
        self.answer, self.evidence = answer, evidence
        self.tables = [table for table in evidence.tables if any(row.terms for row in table.rows)]
        self.rows = [row for table in self.tables for row in table.rows if row.terms]

    def pools(self, index: int) -> Iterator[Pool]:
        before, after = _around(self.answer, index)
        near = distinct(_terms(before[-3:] + after[:2]), _in_text(self.evidence.question, 4))
        if self._everything:
            yield Pool([distinct(self._everything, near)], 4, "everything")
        cited_rows = self._cited(index)
        cited = _columns(cited_rows)
        cited_totals = distinct(
            _total(column[-n:]) for column in cited for n in (2, 3, 4) if len(column) >= n
        )
        yield Pool([[total] for total in self._totals], 1, "coltotal")
        yield Pool([[total, *self._lengths] for total in cited_totals], 1, "citedtotal")
        yield Pool([[*column, *self._lengths] for column in cited], 1, "cited")
        yield Pool([[*row.terms.values(), *self._lengths] for row in cited_rows], 0.7, "citedrows")
        yield from self._fixed_pools
        yield Pool([distinct(near, self._tariff, self._lengths)], 0.5, "tariff")
        yield Pool([distinct(near, self._said)], 0.5, "said")
        yield Pool([distinct(near, self._totals[:8], cited_totals)], 0.5, "totals")
        yield Pool([distinct(near, *(row.terms.values() for row in self._named[:4]))], 0.3, "named+near")

    @cached_property
    def _fixed_pools(self) -> list[Pool]:
        named = self._named
        columns = [column for table in self.tables for column in _columns(table.rows)]
        return [
            Pool([list(row.terms.values()) for row in named[:1]], 1.5, "best row"),
            Pool([list(row.terms.values()) for row in named[1:4]], 1, "named rows"),
            Pool(_columns(named[:3]), 1, "named col"),
            Pool(_columns(named), 0.4, "named col2"),
            Pool([list(row.terms.values()) for row in self.rows if len(row.terms) > 1], 0.25, "rows"),
            Pool(
                [
                    [*column, *table.beside]
                    for table in self.tables
                    if table.name_is_field
                    for column in _columns(table.rows)
                ],
                0.5,
                "reccols",
            ),
            Pool(columns, 0.25, "columns"),
        ]

    @cached_property
    def _everything(self) -> list[Term]:
        """All the amounts there are, if they are few."""
        if sum(len(row.terms) for row in self.rows) > 3 * FEW:
            return []
        told = (text for text in self._told if len(text.text) < SHORT)
        terms = distinct(
            *(row.terms.values() for row in self.rows), *(_in_text(text, FEW + 1) for text in told)
        )
        return terms if len(terms) <= FEW else []

    @cached_property
    def _told(self) -> list[Text]:
        return [text for text in self.evidence.readable if text.place.source not in ("result", "context")]

    @cached_property
    def _tariff(self) -> list[Term]:
        """The fees and rates of the system message."""
        told = (text for text in self._told if text.place.source in ("system_message", "known_fact"))
        terms = (term for text in told for term in _in_text(text, 200) if term.unit in (MONEY, PERCENT))
        return distinct(terms)[:FEW]

    @cached_property
    def _said(self) -> list[Term]:
        """In the last two answers."""
        answers = [text for text in self.evidence.readable if text.place.source == "answer"]
        return distinct(*(_in_text(text, FEW) for text in answers[:2]))[:FEW]

    @cached_property
    def _lengths(self) -> list[Term]:
        """How many there are of what a list's amounts are for, such as the guests of a booking."""
        return distinct(*(table.beside for table in self.tables))[:3]

    @cached_property
    def _totals(self) -> list[Term]:
        """Of each column, and of the same column in several results."""
        alike: dict[str, list[Row]] = {}
        for table in self.tables:
            alike.setdefault(table.name, []).extend(table.rows)
        joined = (Table(name, rows, THIS_ANSWER) for name, rows in alike.items())
        return distinct(*map(_column_totals, [*self.tables, *joined]))

    @cached_property
    def _named(self) -> list[Row]:
        """The rows whose labels the question or the answer uses most, a rare word counting for more."""
        used = set(WORD.findall(f"{self.evidence.asked} {self.answer.text[:5000].lower()}"))
        labels = [set(WORD.findall(" ".join(row.labels.values()).lower())) for row in self.rows]
        rows_with = Counter(word for words in labels for word in words & used)
        scores = [
            sum(1 / rows_with[word] for word in words & used) * len(words & used) / (len(words) or 1)
            for words in labels
        ]
        ranked = sorted(range(len(scores)), key=lambda index: -scores[index])
        return [self.rows[index] for index in ranked[:8] if scores[index]]

    @cached_property
    def _rows_by_label(self) -> dict[str, list[Row]]:
        rows: dict[str, list[Row]] = {}
        for row in self.rows:
            for label in row.labels.values():
                rows.setdefault(label.lstrip("#"), []).append(row)
        return rows

    @cached_property
    def _cited_before(self) -> list[Figure]:
        answers = [text for text in self.evidence.readable if text.place.source in ("answer", "question")]
        return [figure for text in reversed(answers[:6]) for figure in text.figures()]

    def _cited(self, index: int) -> list[Row]:
        """The last few rows that the conversation has named by their ids."""
        here = [claim.figure for claim in self.answer.claims[max(0, index - REACH) : index + 4]]
        ids = [f.text for f in self._cited_before + here if len(f.text) > 3 and not f.days]
        rows = []
        for label in [label for label in dict.fromkeys(reversed(ids)) if label in self._rows_by_label][3::-1]:
            terms = (row.terms for row in reversed(self._rows_by_label[label][:20]))
            rows.append(Row({}, {name: term for each in terms for name, term in each.items()}))
        return rows


def _columns(rows: Sequence[Row]) -> list[list[Term]]:
    return [column for column in columns_of(rows).values() if len(column) > 1]


def _total(terms: Sequence[Term]) -> Term:
    text = " + ".join(term.text for term in terms) if len(terms) <= 5 else f"the sum of {len(terms)} rows"
    return Term(sum(term.value for term in terms), f"({text})", terms[0].unit, terms[0].place)


def _column_totals(table: Table) -> Iterator[Term]:
    columns = {name: column for name, column in columns_of(table.rows).items() if len(column) > 1}
    quantities = next((column for name, column in columns.items() if is_quantity(name)), [])
    for column in columns.values():
        yield (total := _total(column))
        yield from (_product(length, total) for length in table.beside)
        if len(quantities) == len(column) and quantities is not column:
            yield _total([*map(_product, quantities, column)])


def _product(factor: Term, term: Term) -> Term:
    return term._replace(value=factor.value * term.value, text=f"{factor.text} × {term.text}")
