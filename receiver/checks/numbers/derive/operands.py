"""Where arithmetic may take its operands from: pools of groups of terms that belong together."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from receiver.checks.numbers.claims import Answer, Claim
from receiver.checks.numbers.derive import cues
from receiver.checks.numbers.derive.operations import (
    ADDING,
    AMONG_FEW,
    ANY,
    AS_GIVEN,
    BY_FACTOR,
    LEFTOVERS,
    ON_DATA,
    SCALING,
    WHEN_CUED,
    Operation,
)
from receiver.checks.numbers.figure import MONEY, PERCENT, QUANTITY, Figure
from receiver.checks.numbers.sources.evidence import Evidence
from receiver.checks.numbers.sources.tables import (
    Row,
    Table,
    Term,
    columns_of,
    is_operand,
    product_of,
    term_of,
    total_of,
    totals_of,
)
from receiver.checks.numbers.sources.texts import Text
from receiver.checks.numbers.support import THIS_ANSWER

WORD = re.compile(r"[^\W\d_]{2,}|\w*\d\w*")
REACH = 40  # claims on either side
HANDFUL, FEW, MANY = 8, 14, 60  # terms
SHORT = 1500  # characters


class Pool(Struct):
    groups: Sequence[Sequence[Term]]
    operations: Sequence[Operation]
    trust: float  # how likely an agent is to take its operands from here
    is_all_there_is: bool = False


def nearby(answer: Answer, index: int, evidence: Evidence) -> Iterator[Pool]:
    """The answer's own supported numbers, and the question's: the closest first."""
    unit = answer.claims[index].figure.unit
    before, after = _around(answer, index)
    alike = [claim for claim in before if claim.figure.unit == unit]
    last, following = _terms(alike[-FEW:]), _terms(claim for claim in after if claim.figure.unit == unit)
    yield Pool([last[-2:]], ADDING, 4)
    yield Pool([following[:2]], ADDING, 1.5)
    yield Pool([last[-5:], following[:3]], ANY, 1)
    subtotals = _terms(claim for claim in alike if claim.support and claim.support.way == "arithmetic")
    yield Pool([distinct(subtotals)[-5:]], (*ADDING, LEFTOVERS), 1)
    asked = _in_text(evidence.question, 4)
    yield Pool([distinct(_terms(before[-4:] + after[:2]), asked)], ANY, 2.5)
    yield Pool(_paired(last[-1:], distinct(last[:-1], asked)), ADDING, 2)
    if unit is None:  # points, between two percentages
        shares = _terms(claim for claim in before[-2:] if claim.figure.unit == PERCENT)
        yield Pool([[replace(share, unit=None) for share in shares]], ADDING, 1)
    if len(last) > 5:
        yield Pool([distinct(last)[-6:]], ANY, 0.6)
    if len(before) > 4 or len(after) > 2:
        yield Pool([distinct(_terms(before[-FEW:] + after[:6]), asked)], ON_DATA, 0.4)


def _around(answer: Answer, index: int) -> tuple[list[Claim], list[Claim]]:
    sides = answer.claims[max(0, index - REACH) : index], answer.claims[index + 1 : index + REACH]
    before, after = (
        [claim for claim in side if claim.support and is_operand(claim.figure)] for side in sides
    )
    return before, after


def _terms(claims: Iterable[Claim]) -> list[Term]:
    return [term_of(claim.figure, THIS_ANSWER) for claim in claims]


def _in_text(text: Text | None, most: int) -> list[Term]:
    if text is None:
        return []
    return [term_of(figure, text.place) for figure in [*filter(is_operand, text.figures())][-most:]]


def _across(rows: Iterable[Row]) -> list[list[Term]]:
    return [list(row.terms.values()) for row in rows]


def _paired(these: Sequence[Term], those: Sequence[Term]) -> list[tuple[Term, Term]]:
    return [(other, one) for one in these for other in those[:MANY] if other.value != one.value]


def _id(label: str) -> str:
    """People leave out what stands before it: #1042, card_8020."""
    return label.lstrip("#").rpartition("_")[2]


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
        self._from_cents()

    def _from_cents(self) -> None:
        """A result of which the answer quotes one amount as cents has the others in cents too."""
        cents = {
            (claim.support.place, round(claim.figure.amounts[0].value * 100))
            for claim in self.answer.claims
            if claim.support and claim.support.way == "reformatted" and claim.figure.unit == MONEY
        }
        places = {
            term.place
            for row in self.rows
            for term in row.terms.values()
            if (term.place, term.value) in cents
        }
        for row in self.rows if places else ():
            for name, term in row.terms.items():
                if (
                    term.place in places
                    and term.unit in (MONEY, None)
                    and term.value >= 100
                    and term.text.isdigit()
                ):
                    row.terms[name] = Term(term.value / 100, f"{term.value / 100:.2f}", MONEY, term.place)

    def pools(self, index: int) -> Iterator[Pool]:
        figure = self.answer.claims[index].figure
        before, after = _around(self.answer, index)
        near = distinct(_terms(before[-3:] + after[:2]), _in_text(self.evidence.question, 4))
        closest = _terms(claim for claim in before[-3:] + after[:1] if claim.figure.unit == figure.unit)[-2:]
        cited, named, counts = self._cited(index), self._named, self._lengths
        implied = self._implied(figure)
        # The more that the agent has looked up, the more rows there are for chance to work on.
        unshown = min(1, 2 / (len({table.place for table in self.tables}) or 1))

        # Where the sources hold only a few numbers, any of them.
        everything = distinct(self._everything, near)
        if self._everything and len(everything) <= HANDFUL:
            trust = 2.5 if len(everything) > 3 else 6
            yield Pool([distinct(everything, implied)], AMONG_FEW, trust, is_all_there_is=True)
        elif self._everything:
            yield Pool([everything], ANY, 0.3 * unshown)
        yield Pool(_paired(implied, distinct(closest, self._everything[:HANDFUL])), BY_FACTOR, 1)
        yield Pool([self._totals], AS_GIVEN, 1 if len(self._totals) > 2 else 3)

        # The rows that the conversation cites by their ids.
        columns = columns_of(cited[-4:])
        totals = distinct(total_of(column[-n:]) for column in columns for n in (2, 3, 4) if len(column) >= n)
        in_line = self._cited_in_line(index)
        beside = [total_of(column) for column in columns_of(in_line or self._last_listed(index))]
        yield Pool([beside], AS_GIVEN, 2 if in_line else 0.5)
        yield Pool([[product_of(count, total) for count in counts for total in beside]], AS_GIVEN, 0.5)
        yield Pool(_paired(closest[-1:], distinct(*_across(in_line))), WHEN_CUED, 1)
        yield Pool([totals], AS_GIVEN, 0.3)
        yield Pool([[*column, *counts] for column in columns], ON_DATA, 0.3 * unshown)
        yield Pool([[*row.terms.values(), *counts] for row in cited[-4:]], ON_DATA, 0.2 * unshown)

        # The rows that it names in words, and the tables that hold either.
        yield Pool(_across(named[:1]), ON_DATA, 1.5 * unshown)
        yield Pool(_across(named[1:4]), ON_DATA, 0.7 * unshown)
        yield Pool(columns_of(named[:3]), ON_DATA, 0.3 * unshown)
        yield Pool(self._columns_with([*cited, *named[:3]]), ON_DATA, 0.2 * unshown)

        # The answer's numbers with the system message's fees, with what was said before, or with a total.
        if figure.unit == MONEY and self._tariff:
            yield Pool([[*self._tariff, *counts, *near]], SCALING, 0.15)
        yield Pool(_paired(closest, distinct(self._said, self._totals[:HANDFUL], totals)), WHEN_CUED, 0.7)
        yield Pool([distinct(near, self._said)] if self._said else [], WHEN_CUED, 0.4)
        yield Pool([distinct(self._totals[:HANDFUL], totals)], WHEN_CUED, 0.4)

        # Any one row or column.
        if len(self.rows) <= 2 * FEW:
            yield Pool(_across(self.rows), ON_DATA, 0.15 * unshown)
            yield Pool(
                [column for table in self.tables for column in columns_of(table.rows)],
                ON_DATA,
                0.15 * unshown,
            )

    def _implied(self, figure: Figure) -> list[Term]:
        """The 12 of "a year", and the 2 of "half"."""
        if figure.unit and figure.unit.dimension == "time":
            return []
        wording = f"{self.answer.before(figure, 40)} {self.answer.after(figure, 20)}"
        return [
            Term(n, str(n), QUANTITY, THIS_ANSWER) for n, cue in cues.IMPLIED.items() if cue.search(wording)
        ]

    @cached_property
    def _told(self) -> list[Text]:
        return [text for text in self.evidence.readable if text.place.source not in ("result", "context")]

    @cached_property
    def _everything(self) -> list[Term]:
        """All the amounts there are, if they are few."""
        if sum(len(row.terms) for row in self.rows) > MANY:
            return []
        told = (_in_text(text, FEW + 1) for text in self._told if len(text.text) < SHORT)
        terms = distinct(*(row.terms.values() for row in self.rows), *told)
        return terms if len(terms) <= FEW else []

    @cached_property
    def _tariff(self) -> list[Term]:
        """The fees and rates of the system message."""
        told = (text for text in self._told if text.place.source in ("system_message", "known_fact"))
        terms = (term for text in told for term in _in_text(text, 200) if term.unit in (MONEY, PERCENT))
        return distinct(terms)[:FEW]

    @cached_property
    def _said(self) -> list[Term]:
        """In the last two answers."""
        answers = [text for text in self._told if text.place.source == "answer"]
        return distinct(*(_in_text(text, MANY)[::-1] for text in answers[:2]))[:FEW]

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
        return distinct(*map(totals_of, [*self.tables, *joined]))

    def _columns_with(self, rows: Sequence[Row]) -> list[list[Term]]:
        labels = {row.labels.get("") for row in rows if row.labels.get("")}
        tables = [
            table
            for table in self.tables
            if any(row in rows or not labels.isdisjoint(row.labels.values()) for row in table.rows)
        ]
        return [column for table in tables for column in columns_of(table.rows)][:MANY]

    @cached_property
    def _named(self) -> list[Row]:
        """The rows whose labels the question or the answer uses most, a rare word counting for more."""
        used = set(WORD.findall(f"{self.evidence.asked} {self.answer.text[:5000].lower()}"))
        labels = [set(WORD.findall(" ".join(row.labels.values()).lower())) for row in self.rows]
        rows_with = Counter(word for words in labels for word in words & used)
        scores = [
            sum(1 / rows_with[word] for word in sorted(words & used)) * len(words & used) / (len(words) or 1)
            for words in labels
        ]
        ranked = sorted(range(len(scores)), key=lambda index: -scores[index])
        return [self.rows[index] for index in ranked[:4] if scores[index]]

    @cached_property
    def _rows_by_label(self) -> dict[str, Row]:
        """All that is known of each, this turn's values before an earlier turn's."""
        rows: dict[str, Row] = {}
        for row in reversed(self.rows):
            for label in row.labels.values():
                known = rows.setdefault(_id(label), Row({"": label}))
                known.terms.update(row.terms)
        return rows

    @cached_property
    def _mentioned_before(self) -> list[str]:
        talk = [text for text in self._told if text.place.source in ("answer", "question")]
        return [
            _id(figure.text) for text in reversed(talk[:6]) for figure in text.figures() if not figure.days
        ]

    def _cited(self, index: int) -> list[Row]:
        """The last few rows that the conversation has named by their ids, the latest last."""
        here = (claim.figure for claim in self.answer.claims[max(0, index - REACH) : index + 4])
        mentioned = self._mentioned_before + [_id(figure.text) for figure in here if not figure.days]
        ids = [
            text
            for text in dict.fromkeys(reversed(mentioned))
            if len(text) > 3 and text in self._rows_by_label
        ]
        return [self._rows_by_label[label] for label in reversed(ids[:HANDFUL])]

    def _last_listed(self, index: int) -> list[Row]:
        """The rows of the nearest line above that cites several."""
        lines = map(self._cited_in_line, reversed(range(max(0, index - HANDFUL), index)))
        return next((rows for rows in lines if len(rows) > 1), [])

    def _cited_in_line(self, index: int) -> list[Row]:
        text, claims = self.answer.text, self.answer.claims
        at = claims[index].figure.start
        start, end = text.rfind("\n", 0, at), text.find("\n", at) % (len(text) + 1)
        figures = (claim.figure for claim in claims[max(0, index - HANDFUL) : index + HANDFUL])
        labels = dict.fromkeys(
            _id(f.text) for f in figures if start < f.start < end and len(f.text) > 3 and not f.days
        )
        return [self._rows_by_label[label] for label in labels if label in self._rows_by_label]
