"""Arithmetic on dates and times: epoch times, time zones, deadlines, and the span between two moments."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from receiver.checks.numbers import cues
from receiver.checks.numbers.chance import Result, Target, worked_out
from receiver.checks.numbers.claims import Answer
from receiver.checks.numbers.evidence import Evidence
from receiver.checks.numbers.fields import is_identifier, units_of_field
from receiver.checks.numbers.figure import Day, Figure, Unit
from receiver.checks.numbers.matching import same_day
from receiver.checks.numbers.support import THIS_ANSWER, Place, Support
from receiver.checks.numbers.tables import Term
from receiver.checks.numbers.vocabulary import DAY, MINUTE, MONTH, YEAR, vocabulary
from receiver.checks.numbers.zones import zones_in

EPOCH = (9e8, 2.2e9)  # 1998 to 2039
FEW = 8  # among more dates than this, only those in the answer are operands
MOST_RIVALS = 3  # other results within a fortnight, or within six hours
CHANCE = 0.2
SMALL_HOURS = 5 * 3600


class Instant(NamedTuple):
    at: datetime
    term: Term
    is_epoch: bool


class Calendar:
    """The dates, times and lengths of time in the sources."""

    def __init__(self, answer: Answer, evidence: Evidence) -> None:
        self.answer, self.evidence = answer, evidence

    def support(self, index: int) -> Support | None:
        figure = self.answer.claims[index].figure
        return (
            (self._converted(figure) if figure.days or figure.times else None)
            or (self._day_reckoned(figure, index) if figure.days and figure.days[0].day else None)
            or (self._time_reckoned(figure, index) if figure.times else None)
            or (self._span(figure, index) if figure.amounts else None)
        )

    @cached_property
    def instants(self) -> list[Instant]:
        found = []
        for figure, text in self.evidence.figures:
            at, is_epoch = figure.instant, False
            if figure.times and not (at and at.tzinfo):
                zones = zones_in(text.text[figure.end : figure.end + 14])
                at = at or datetime.combine(self.today[0], datetime.min.time()) + timedelta(
                    seconds=figure.times[0]
                )
                at = (
                    at.replace(tzinfo=zones[0])
                    if zones
                    else at.replace(tzinfo=UTC)
                    if figure.instant
                    else None
                )
            elif figure.amounts and (seconds := _epoch(figure.amounts[0].value)):
                at, is_epoch = datetime.fromtimestamp(seconds, UTC), True
                field = text.field(figure)
                at = at if (field or len(text.figures()) <= FEW) and not is_identifier(field) else None
            if at:
                found.append(Instant(at, Term(0, figure.text, None, text.place, text.span(figure)), is_epoch))
        return found[:200]

    @cached_property
    def today(self) -> list[date]:
        """As the system message gives it, if it does, and by the run's clock."""
        told = (
            f.days[0] for f, text in self.evidence.figures if f.days and text.place.source == "system_message"
        )
        days = [day for day in (_date(day, None) for day in told) if day]
        return [*days[:1], self.evidence.now.date()]

    @cached_property
    def _today(self) -> Term:
        place = Place("system_message" if len(self.today) > 1 else "date")
        return Term(self.today[0].toordinal(), str(self.today[0]), None, place)

    @cached_property
    def usual_zones(self) -> list[tzinfo]:
        told = (text.text[:5000] for text in self.evidence.readable if text.place.source != "result")
        fields = (
            text.text[at : at + 50]
            for text in self.evidence.readable
            if (at := max(text.text.find("imezone"), text.text.find("ime_zone"), text.text.find("imeZone")))
            >= 0
        )
        zones = [zone for text in (*told, *fields) for zone in zones_in(text)]
        return [*dict.fromkeys(zones)][:2] + [self.evidence.now.tzinfo or UTC]

    def _converted(self, figure: Figure) -> Support | None:
        """An epoch time, or a time in another zone."""
        if not self.instants:
            return None
        line = self.answer.text[figure.end : figure.end + 50].partition("\n")[0]
        named = (
            zones_in(line)[:1] or zones_in(self.answer.text[max(0, figure.start - 60) : figure.start])[-1:]
        )
        is_few = len({instant.at for instant in self.instants}) <= FEW
        for at, term, is_epoch in self.instants:
            zones = named or ([UTC] if is_epoch else []) + (self.usual_zones if is_few or is_epoch else [])
            for zone in zones:
                if _is_at(figure, local := at.astimezone(zone)):
                    working = f"{figure.text} = {term.text} in {local.tzname()}"
                    return Support(term.place, "reformatted", term.span, working)
        return None

    def _near(self, index: int, before: int = 6, after: int = 3) -> list[tuple[Figure, Place]]:
        claims = self.answer.claims[max(0, index - before) : index + 1 + after]
        return [(claim.figure, THIS_ANSWER) for claim in claims if claim.support]

    @cached_property
    def _given(self) -> list[tuple[Figure, Place]]:
        return [(figure, text.place) for figure, text in self.evidence.figures if figure.days or figure.times]

    @cached_property
    def _given_days(self) -> list[Term]:
        days = self._days(self._given)
        days += [term._replace(value=at.toordinal()) for at, term, is_epoch in self.instants if is_epoch]
        return (
            days
            if len(days) <= FEW
            else [term for term in days if term.place.source in ("question", "date")][:FEW]
        )

    @cached_property
    def _given_times(self) -> list[Term]:
        times = _times(self._given)
        return times if len(times) <= FEW else []

    def _days(self, figures: list[tuple[Figure, Place]]) -> list[Term]:
        days = {}
        for figure, place in figures:
            if figure.days and (day := _date(figure.days[0], self._year)):
                days[day] = Term(day.toordinal(), figure.text, None, place)
        return list(days.values())

    @cached_property
    def _year(self) -> int:
        years = (figure.days[0].year for figure, _ in self._given if figure.days and figure.days[0].day)
        return next(filter(None, years), self.today[0].year)

    @cached_property
    def _given_lengths(self) -> list[Term]:
        lengths = {}
        for figure, text in self.evidence.figures:
            if figure.amounts and 0 < (value := figure.amounts[0].value) < 10_000:
                for unit in [figure.unit] if figure.unit else units_of_field(text.field(figure)):
                    if unit.dimension == "time" and unit.size >= MINUTE.size:
                        lengths[value, unit] = Term(value, figure.text, unit, text.place)
        return list(lengths.values())[:FEW]

    def _lengths(self, index: int) -> list[Term]:
        near = (figure for figure, _ in self._near(index) if figure.unit and figure.unit.dimension == "time")
        return [Term(f.amounts[0].value, f.text, f.unit, THIS_ANSWER) for f in near] + self._given_lengths

    def _day_reckoned(self, figure: Figure, index: int) -> Support | None:
        starts = self._days(self._near(index)) + self._given_days
        for results in (self._named_days(figure, index), _deadlines(starts, self._lengths(index))):
            found = {result[0]: result for result in results if 0 < result[0] < date.max.toordinal()}
            for value, result in found.items():
                is_hit = _is_at(figure, datetime.fromordinal(int(value)), by_day=True)
                if is_hit and sum(abs(other - value) <= 14 for other in found) - 1 <= MOST_RIVALS:
                    return worked_out(figure.text, result)
        return None

    def _named_days(self, figure: Figure, index: int) -> Iterator[Result]:
        """Tomorrow, the next day, and the coming Friday."""
        wording = f"{self.answer.before(figure, 30)} {self.answer.after(figure, 20)} {self.evidence.asked}"
        today, last = self._today, self._days(self._near(index, before=20, after=0))[-1:]
        for days, cue in cues.RELATIVE_DAYS.items():
            if cue.search(wording):
                for start in (today, *last):
                    yield start.value + days, f"{{}} {'+' if days > 0 else '−'} {abs(days)} days", (start,)
        # What ends in the small hours began the day before.
        beside = self.answer.claims[max(0, index - 1) : index + 2]
        if any(0 < time < SMALL_HOURS for claim in beside for time in claim.figure.times[-1:]):
            yield from ((start.value + 1, "{} + 1 day", (start,)) for start in last)
        for name, weekday in vocabulary().weekdays.items():
            if name in self.evidence.asked:
                ahead = (weekday - self.today[0].weekday()) % 7
                for days in (ahead - 7, ahead, ahead + 7):
                    yield today.value + days, f"a {name} within two weeks of {{}}", (today,)

    def _time_reckoned(self, figure: Figure, index: int) -> Support | None:
        found: dict[float, Result] = {}
        for start in _times(self._near(index))[-2:] + self._given_times:
            for length in self._lengths(index):
                if length.unit and (seconds := length.value * length.unit.size) < DAY.size:
                    for sign, mark in ((1, "+"), (-1, "−")):
                        value = (start.value + sign * seconds) % DAY.size
                        found[value] = value, f"{{}} {mark} {{}} {_name(length.unit)}", (start, length)
        hit = next((found[time] for time in figure.times if time in found), None)
        return worked_out(figure.text, hit) if hit and len(found) <= 4 * MOST_RIVALS else None

    def _span(self, figure: Figure, index: int) -> Support | None:
        """The time between two dates or two times."""
        if figure.unit and figure.unit.dimension != "time":
            return None
        if not figure.unit and (len(self.evidence.figures) > 4 * FEW or not self._given):
            return None
        near = self._near(index)
        target = Target.around(figure.amounts[0])
        for name, days, times in (
            (index, [*self._days(near), self._today], _times(near)),
            ("given", self._given_days, self._given_times),
        ):
            for unit in [figure.unit] if figure.unit else [DAY, YEAR]:
                results = self.evidence.results(("spans", name, unit), lambda: _spans(days, times, unit))  # noqa: B023
                if (hit := results.hit(target)) and results.chance(target) <= CHANCE:
                    return worked_out(figure.text, hit)
        return None


def _epoch(value: float) -> float | None:
    return next((value / scale for scale in (1, 1e3) if EPOCH[0] < value / scale < EPOCH[1]), None)


def _date(day: Day, year: int | None) -> date | None:
    with suppress(ValueError):
        return date(day.year or year or 0, day.month or 0, day.day or 0)
    return None


def _is_at(figure: Figure, at: datetime, by_day: bool = False) -> bool:
    seconds = at.hour * 3600 + at.minute * 60
    if not by_day and (seconds in figure.times or seconds + at.second in figure.times):
        return True
    return any(same_day(day, Day(at.year, at.month, at.day)) for day in figure.days)


def _times(figures: list[tuple[Figure, Place]]) -> list[Term]:
    return list(
        {f.times[0]: Term(f.times[0], f.text, None, place) for f, place in figures if f.times}.values()
    )


def _name(unit: Unit) -> str:
    return {60: "minutes", 3600: "hours", DAY.size: "days", 7 * DAY.size: "weeks", YEAR.size: "years"}.get(
        unit.size, "months"
    )


def _deadlines(starts: list[Term], lengths: list[Term]) -> Iterator[Result]:
    for start in starts:
        day = date.fromordinal(int(start.value))
        for length in lengths:
            assert length.unit
            days = length.value * length.unit.size / DAY.size
            if days < 1 or days > 40_000 or length.value % 1:
                continue
            for sign, mark in ((1, "+"), (-1, "−")):
                end = start.value + sign * days
                if length.unit in (MONTH, YEAR):
                    with suppress(ValueError, OverflowError):
                        end = (day + relativedelta(months=sign * round(days * 12 / 365))).toordinal()
                yield end, f"{{}} {mark} {{}} {_name(length.unit)}", (start, length)
            if length.unit == DAY and days <= 30:
                working_days = (d for d in range(1, 50) if (day.weekday() + d) % 7 < 5)
                yield start.value + list(working_days)[int(days) - 1], "{} + {} working days", (start, length)


def _spans(days: list[Term], times: list[Term], unit: Unit) -> Iterator[Result]:
    for a, b in combinations(sorted(days, key=lambda term: -term.value), 2):
        length = (a.value - b.value) * DAY.size / unit.size
        yield length, " − ", (a, b)
        if unit == DAY:
            yield length + 1, "{1} to {0}, both days counted", (a, b)
        elif unit.size > DAY.size:
            yield length // 1, " − ", (a, b)  # an age is in whole years
    if unit.size < DAY.size:
        for a, b in combinations(times, 2):
            yield (b.value - a.value) % DAY.size / unit.size, " − ", (b, a)
            if b.value < a.value:
                yield (a.value - b.value) / unit.size, " − ", (a, b)
