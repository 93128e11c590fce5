"""The dates, times and lengths of time in the sources, as operands."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from receiver.checks.numbers.figure import Day, Figure
from receiver.checks.numbers.read.zones import zones_in
from receiver.checks.numbers.sources.evidence import Evidence
from receiver.checks.numbers.sources.fields import is_identifier, units_of_field, words_of
from receiver.checks.numbers.sources.tables import Term
from receiver.checks.numbers.sources.texts import Text
from receiver.checks.numbers.support import Place

EPOCH = (9e8, 2.2e9)  # 1998 to 2039
FEW = 8  # among more dates or times than this, any span can be found
MOST_INSTANTS = 200
ZONE_FIELDS = ("imezone", "ime_zone", "imeZone")


class Instant(NamedTuple):
    at: datetime
    term: Term
    is_written: bool  # as against an epoch time, or a date in three fields


class Moments:
    """A day's value is its ordinal, and a time's is its seconds after midnight."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self._dated = [(f, text.place) for f, text in evidence.figures if f.days or f.times]

    def __bool__(self) -> bool:
        return len(self._dated) > 1 or bool(self.instants)  # one is the run's own date

    @cached_property
    def today(self) -> Term:
        """As the system message gives it, or else by the run's clock."""
        told = (f.days[0] for f, place in self._dated if f.days and place.source == "system_message")
        day = next(filter(None, (_date(day, None) for day in told)), None)
        place = Place("system_message" if day else "date")
        day = day or self.evidence.now.date()
        return Term(day.toordinal(), str(day), None, place)

    @cached_property
    def instants(self) -> list[Instant]:
        found = [instant for text in self.evidence.readable for instant in self._instants_in(text)]
        return found[:MOST_INSTANTS]

    def _instants_in(self, text: Text) -> Iterator[Instant]:
        figures, fields = text.figures(), {}
        for figure in figures:
            at = None
            if figure.times:
                at = self._with_zone(figure, text)
            elif figure.amounts and (seconds := _epoch(figure.amounts[0].value)):
                field = text.field(figure)
                if (field or len(figures) <= FEW) and not is_identifier(field):
                    at = datetime.fromtimestamp(seconds, UTC)
            elif len(figure.text) <= 4 and figure.text.isdigit() and "month" in text.text[:2000]:
                fields["".join(words_of(text.field(figure))[-1:])] = int(figure.text)
                if day := _date(Day(fields.get("year"), fields.get("month"), fields.get("day")), None):
                    at, fields = datetime.combine(day, time(12), UTC), {}
            if at:
                yield Instant(
                    at, Term(0, figure.text, None, text.place, text.span(figure)), bool(figure.times)
                )

    def _with_zone(self, figure: Figure, text: Text) -> datetime | None:
        if figure.instant and figure.instant.tzinfo:
            return figure.instant
        zones = zones_in(text.text[figure.end : figure.end + 14]) or ([UTC] if figure.instant else [])
        today = datetime.fromordinal(int(self.today.value))
        at = figure.instant or today + timedelta(seconds=figure.times[0])
        return at.replace(tzinfo=zones[0]) if zones else None

    @cached_property
    def zones(self) -> list[tzinfo]:
        """Those that the person in the chat is likely to be in."""
        texts = [text.text[:5000] for text in self.evidence.readable if text.place.source != "result"]
        for text in self.evidence.readable:
            texts += [text.text[at : at + 50] for name in ZONE_FIELDS if (at := text.text.find(name)) >= 0]
        named = dict.fromkeys(zone for text in texts for zone in zones_in(text))
        return [*list(named)[:2], self.evidence.now.tzinfo or UTC]

    @cached_property
    def days(self) -> list[Term]:
        days = self.days_of(self._dated)
        days += [
            replace(term, value=at.toordinal()) for at, term, is_written in self.instants if not is_written
        ]
        asked = [term for term in days if term.place.source == "question"]
        return days if len(days) <= FEW else [*asked[:FEW], self.today]

    @cached_property
    def times(self) -> list[Term]:
        times = times_of(self._dated)
        return times if len(times) <= FEW else []

    @cached_property
    def clock_fields(self) -> list[tuple[Term, Term | None]]:
        """A time kept as an hour and a minute, as n8n's Schedule Trigger keeps it."""
        rows = (row for table in self.evidence.tables for row in table.rows)
        fields = ({words_of(name)[-1:]: term for name, term in row.terms.items()} for row in rows)
        return [(row["hour",], row.get(("minute",))) for row in fields if ("hour",) in row]

    @cached_property
    def lengths(self) -> list[Term]:
        lengths = {}
        for figure, text in self.evidence.figures:
            if figure.amounts and 0 < (value := figure.amounts[0].value) < 100_000:
                for unit in [figure.unit] if figure.unit else units_of_field(text.field(figure)):
                    if unit.dimension == "time" and unit.size >= 1:
                        lengths[value, unit] = Term(value, figure.text, unit, text.place, text.span(figure))
        return list(lengths.values())[:FEW]

    def days_of(self, figures: Iterable[tuple[Figure, Place]]) -> list[Term]:
        days = {}
        for figure, place in figures:
            if figure.days and (day := _date(figure.days[0], self._year)):
                days[day] = Term(day.toordinal(), figure.text, None, place)
        return list(days.values())

    @cached_property
    def _year(self) -> int | None:
        """For a date that gives none. The run's own date comes last, so there is one."""
        days = (figure.days[0] for figure, _ in self._dated if figure.days)
        return next((day.year for day in days if day.year and day.month and day.day), None)


def times_of(figures: Iterable[tuple[Figure, Place]]) -> list[Term]:
    # Of a time that could be morning or afternoon, take the one in the working day.
    likely = (
        (f.times[-1] if f.times[0] < 7 * 3600 else f.times[0], f, place) for f, place in figures if f.times
    )
    times = {time: Term(time, figure.text, None, place) for time, figure, place in likely}
    return list(times.values())


def _epoch(value: float) -> float | None:
    """In seconds or milliseconds."""
    return next((value / scale for scale in (1, 1e3) if EPOCH[0] < value / scale < EPOCH[1]), None)


def _date(day: Day, year: int | None) -> date | None:
    with suppress(ValueError):
        return date(day.year or year or 0, day.month or 0, day.day or 0)
    return None
