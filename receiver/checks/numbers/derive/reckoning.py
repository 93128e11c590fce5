"""Arithmetic on dates and times: other zones, deadlines, and the span between two moments."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import combinations

from dateutil.relativedelta import relativedelta
from msgspec.structs import replace

from receiver.checks.numbers.claims import Answer
from receiver.checks.numbers.derive import cues
from receiver.checks.numbers.derive.chance import Result, Results, Target, worked_out
from receiver.checks.numbers.derive.moments import FEW, Moments, times_of
from receiver.checks.numbers.figure import Day, Figure, Unit
from receiver.checks.numbers.matching import same_day
from receiver.checks.numbers.read.vocabulary import DAY, HOUR, MINUTE, MONTH, SECOND, WEEK, YEAR, vocabulary
from receiver.checks.numbers.read.zones import zones_in
from receiver.checks.numbers.sources.tables import Term
from receiver.checks.numbers.support import THIS_ANSWER, Place, Support

WORD = re.compile(r"\w+")
MOST_RIVALS = 3  # other dates that could be reckoned within a fortnight of the claim
CHANCE, UNSAID_CHANCE = 0.2, 0.1  # for a span between times that the answer gives, and that it does not
SMALL_HOURS = 5 * HOUR.size
NAMES = {SECOND: "s", MINUTE: "min", HOUR: "h", DAY: "days", WEEK: "weeks", MONTH: "months", YEAR: "years"}
DIRECTIONS = ((1, "+"), (-1, "−"))


class Reckoning:
    """Of one claim."""

    def __init__(self, answer: Answer, index: int, moments: Moments) -> None:
        self.answer, self.index, self.moments = answer, index, moments
        self.figure = answer.claims[index].figure

    def support(self) -> Support | None:
        figure = self.figure
        is_a_length = (
            figure.unit.dimension == "time" if figure.unit else len(self.moments.evidence.figures) < 32
        )
        return (
            (self._converted() if figure.days or figure.times else None)
            or (self._day() if figure.days and figure.days[0].day else None)
            or (self._time() if figure.times else None)
            or (self._span() if figure.amounts and is_a_length and self.moments else None)
        )

    def _near(self, before: int = 6, after: int = 3) -> list[tuple[Figure, Place]]:
        claims = self.answer.claims[max(0, self.index - before) : self.index + 1 + after]
        return [(claim.figure, THIS_ANSWER) for claim in claims if claim.support]

    def _lengths(self) -> list[Term]:
        near = [f for f, _ in self._near() if f.amounts and f.unit in NAMES]
        return [Term(f.amounts[0].value, f.text, f.unit, THIS_ANSWER) for f in near] + self.moments.lengths

    def _converted(self) -> Support | None:
        """An epoch time, or a time in another zone."""
        figure, instants, text = self.figure, self.moments.instants, self.answer.text
        if not instants:
            return None
        after = text[figure.end : figure.end + 50].partition("\n")[0]
        named = zones_in(after)[:1] or zones_in(text[max(0, figure.start - 60) : figure.start])[-1:]
        is_few = len({instant.at for instant in instants}) <= FEW
        for at, term, is_written in instants:
            usual = (self.moments.zones if is_few else []) if is_written else [UTC, *self.moments.zones]
            for zone in named or usual:
                local = at.astimezone(zone)
                minute = local.hour * 3600 + local.minute * 60
                if (
                    minute in figure.times
                    or minute + local.second in figure.times
                    or _falls_on(figure, local)
                ):
                    working = f"{figure.text} = {term.text} in {local.tzname()}"
                    return Support(term.place, "reformatted", term.span, working)
        return None

    def _day(self) -> Support | None:
        starts = self.moments.days_of(self._near()) + self.moments.days
        for results in (self._named_days(), _deadlines(starts, self._lengths())):
            found = {int(result[0]): result for result in results if 1 <= result[0] < date.max.toordinal()}
            for day, result in found.items():
                if _falls_on(self.figure, date.fromordinal(day)):
                    rivals = sum(abs(other - day) <= 14 for other in found) - 1
                    return worked_out(self.figure.text, result) if rivals <= MOST_RIVALS else None
        return None

    def _named_days(self) -> Iterator[Result]:
        """Tomorrow, the next day, and the coming Friday."""
        asked, today = self.moments.evidence.asked, self.moments.today
        wording = f"{self.answer.before(self.figure, 30)} {self.answer.after(self.figure, 20)} {asked}"
        last = self.moments.days_of(self._near(before=20, after=0))[-1:]
        for days, cue in cues.RELATIVE_DAYS.items():
            if cue.search(wording):
                form = f"{{}} {'+' if days > 0 else '−'} {abs(days)} day{'s' * (days > 1)}"
                yield from ((start.value + days, form, (start,)) for start in (today, *last))
        # What ends in the small hours began the day before.
        beside = self.answer.claims[max(0, self.index - 1) : self.index + 2]
        if any(0 < time < SMALL_HOURS for claim in beside for time in claim.figure.times[-1:]):
            yield from ((start.value + 1, "{} + 1 day", (start,)) for start in last)
        for name in dict.fromkeys(WORD.findall(asked)):
            if (weekday := vocabulary().weekdays.get(name)) is not None:
                ahead = (weekday - date.fromordinal(int(today.value)).weekday()) % 7
                for days in (ahead - 7, ahead, ahead + 7):
                    yield today.value + days, f"a {name.title()} within two weeks of {{}}", (today,)

    def _time(self) -> Support | None:
        """A start or an end; or no time of day at all, as in a track that is 4:05 long."""
        figure, found = self.figure, dict[float, Result]()
        for hour, minute in self.moments.clock_fields:
            if hour.value * 3600 + (minute.value * 60 if minute else 0) in figure.times:
                return Support(hour.place, "reformatted", working=f"{figure.text} = hour {hour.text}")
        for length in self._lengths():
            assert length.unit
            if length.unit in (SECOND, MINUTE) and length.value * 60 in figure.times:
                working = f"{figure.text} = {length.text} {NAMES[length.unit]}"
                return Support(length.place, "reformatted", length.span, working)
            if 60 <= (seconds := length.value * length.unit.size) < DAY.size:
                for start in times_of(self._near())[-2:] + self.moments.times:
                    for sign, mark in DIRECTIONS:
                        time = (start.value + sign * seconds) % DAY.size
                        found[time] = time, f"{{}} {mark} {{}} {NAMES[length.unit]}", (start, length)
        hit = next((found[time] for time in figure.times if time in found), None)
        return worked_out(figure.text, hit) if hit and len(found) <= 4 * MOST_RIVALS else None

    def _span(self) -> Support | None:
        moments, target = self.moments, Target.around(self.figure.amounts[0])
        stamps = [replace(term, value=at.timestamp()) for at, term, _ in moments.instants]
        given = [day for day in moments.days if day.place.source != "date"]
        said = moments.days_of(self._near(before=20))
        for unit in [self.figure.unit] if self.figure.unit else [DAY, YEAR]:
            for chance, spans in (
                (CHANCE, _between_days(combinations(moments.days_of(self._near()), 2), unit)),
                (CHANCE, _between_times(times_of(self._near()), unit)),
                (CHANCE, _between_days(((day, moments.today) for day in said), unit)),
                (CHANCE, _between_days(combinations(given, 2), unit)),
                (CHANCE, _between_days(((day, moments.today) for day in given), unit)),
                (UNSAID_CHANCE, _between_times(moments.times, unit)),
                (UNSAID_CHANCE, _between_instants(stamps if len(stamps) <= FEW else [], unit)),
            ):
                results = Results(spans)
                if (hit := results.hit(target)) and results.chance(target, hits_are_one=True) <= (
                    chance if _is_exact(hit, target) else chance / 4
                ):
                    return worked_out(self.figure.text, hit)
        return None


def _is_exact(result: Result, target: Target) -> bool:
    return abs(result[0] - target.value) < 1e-6


def _falls_on(figure: Figure, day: date | datetime) -> bool:
    return any(same_day(each, Day(day.year, day.month, day.day)) for each in figure.days)


def _deadlines(starts: Sequence[Term], lengths: Sequence[Term]) -> Iterator[Result]:
    for start in starts:
        day = date.fromordinal(int(start.value))
        for length in lengths:
            assert length.unit
            days = length.value * length.unit.size / DAY.size
            if not 1 <= days < 40_000 or length.value % 1:
                continue
            for sign, mark in DIRECTIONS:
                end = start.value + sign * days
                if length.unit in (MONTH, YEAR):
                    with suppress(ValueError, OverflowError):
                        end = (day + relativedelta(months=sign * round(days * 12 / 365))).toordinal()
                yield end, f"{{}} {mark} {{}} {NAMES[length.unit]}", (start, length)
            if length.unit == DAY and days <= 30:
                working_days = [ahead for ahead in range(1, 50) if (day.weekday() + ahead) % 7 < 5]
                yield start.value + working_days[int(days) - 1], "{} + {} working days", (start, length)


def _between_days(pairs: Iterable[tuple[Term, Term]], unit: Unit) -> Iterator[Result]:
    for a, b in pairs:
        first, last = (a, b) if a.value < b.value else (b, a)
        length = (last.value - first.value) * DAY.size / unit.size
        yield length, "{} to {}", (first, last)
        if unit == DAY and "date" not in (a.place.source, b.place.source):
            yield length + 1, "{} to {}, both days counted", (first, last)
        elif unit.size > DAY.size:
            yield length // 1, "{} to {}", (first, last)  # an age is in whole years


def _between_times(times: Sequence[Term], unit: Unit) -> Iterator[Result]:
    for a, b in combinations(times if unit.size < DAY.size else (), 2):
        yield (b.value - a.value) % DAY.size / unit.size, "{} to {}", (a, b)
        if b.value < a.value:
            yield (a.value - b.value) / unit.size, "{} to {}", (b, a)


def _between_instants(instants: Sequence[Term], unit: Unit) -> Iterator[Result]:
    for a, b in combinations(sorted(instants, key=lambda term: term.value), 2):
        yield (b.value - a.value) / unit.size, "{} to {}", (a, b)
