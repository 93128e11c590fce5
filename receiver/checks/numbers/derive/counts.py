"""Support a number that counts items: of a list in a result, or of the answer's own list."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from operator import ge, gt, lt

from receiver.checks.numbers.claims import Answer
from receiver.checks.numbers.derive import cues
from receiver.checks.numbers.figure import Figure, Unit
from receiver.checks.numbers.read.vocabulary import DAY, MONTH, WEEK
from receiver.checks.numbers.sources.evidence import Evidence
from receiver.checks.numbers.sources.tables import Table, columns_of
from receiver.checks.numbers.support import THIS_ANSWER, Place, Support

ITEM = re.compile(r"^( *)([-*•+]|[#* ]*\d\d?[.)]|\|(?![-: ]+\|)|#+|\*\*)", re.MULTILINE)
ENUMERATION = re.compile(r"[^.\n:]{1,400}")
NOUN = re.compile(r"[^\W\d_]{3,}")
FEW_COUNTS = 4
# Counts that go without saying, where the whole is spoken of.
CALENDAR: dict[tuple[float, Unit | None], tuple[str, cues.Cue]] = {
    (12, MONTH): ("months of a year", cues.YEARLY),
    (52, WEEK): ("weeks of a year", cues.YEARLY),
    (365, DAY): ("days of a year", cues.YEARLY),
    (7, DAY): ("days of a week", cues.IMPLIED[7]),
}

Count = tuple[int, str, Place]  # how many, of what, and where


class Counts:
    def __init__(self, answer: Answer, evidence: Evidence) -> None:
        self.answer, self.evidence = answer, evidence

    @cached_property
    def _by_size(self) -> dict[float, list[Count]]:
        sizes: dict[float, list[Count]] = {}
        for count in _counts(self.evidence.tables):
            sizes.setdefault(count[0], []).append(count)
        return sizes

    def support(self, figure: Figure) -> Support | None:
        value, step = figure.amounts[0].value, figure.amounts[0].step
        if known := CALENDAR.get((value, figure.unit)):
            wording = (
                f"{self.evidence.asked} {self.answer.before(figure, 200)} {self.answer.after(figure, 100)}"
            )
            if known[1].search(wording):
                return Support(THIS_ANSWER, "count", working=f"{figure.text} = the {known[0]}")
        if step != 1 or (figure.unit and figure.unit.size != DAY.size):  # there may be a row for each day
            return None
        after = self.answer.after(figure, 30).partition("\n")[0]
        is_of_something = not figure.unit and NOUN.match(after.lstrip("* "))
        if is_of_something and value < 100 and value in _listed(self.answer, figure):
            return Support(THIS_ANSWER, "count", working=f"{figure.text} = the items that the answer lists")
        # A count is believed if the answer names what is counted, or if there is little else to count.
        lead = "" if figure.unit else self.answer.before(figure, 20).rpartition("\n")[2]
        words = NOUN.findall(f"{after} {lead}")
        stems = [stem for word in words if len(stem := word[:5].rstrip("s")) > 3]
        is_plain = not figure.unit and len(self._by_size.keys() - {0, 1}) <= FEW_COUNTS
        for _, what, place in self._by_size.get(value, ())[:50]:
            if " is not " in what and not cues.NEGATION.search(f"{self.evidence.asked} {lead} {after}"):
                continue
            if is_plain or any(stem in what.lower() for stem in stems):
                return Support(place, "count", working=f"{figure.text} = the number of {what}")
        return self._past_a_threshold(figure) if is_plain else None

    def _past_a_threshold(self, figure: Figure) -> Support | None:
        """As in "3 orders are over 100"."""
        following = (claim for claim in self.answer.claims if 0 < claim.figure.start - figure.end < 60)
        limit = next((claim.figure for claim in following if claim.support and claim.figure.amounts), None)
        if limit is None:
            return None
        lead, bound = self.answer.before(limit, 18), limit.amounts[0].value
        for cue, side, passes in (
            (cues.OVER, "over", gt),
            (cues.OVER, "from", ge),
            (cues.UNDER, "under", lt),
        ):
            for table in self.evidence.tables[:20] if cue.search(lead) else ():
                for column in columns_of(table.rows):
                    if sum(passes(term.value, bound) for term in column) == figure.amounts[0].value:
                        what = f"items in {table.name[:60]} {side} {limit.text}"
                        return Support(table.place, "count", working=f"{figure.text} = the number of {what}")
        return None


def _listed(answer: Answer, figure: Figure) -> set[int]:
    """The lengths of the answer's lists."""
    after = answer.text[figure.end : figure.end + 5000]
    lengths = set()
    for text in (after, answer.text[max(0, figure.start - 5000) : figure.start]):
        kinds = Counter((indent, mark.strip("#* 0123456789") or mark) for indent, mark in ITEM.findall(text))
        lengths |= {count - (mark == "|") for (_, mark), count in kinds.items()}
    first_list = after.partition("\n\n")[2 if "\n" not in after.partition("\n\n")[0] else 0].partition(
        "\n\n"
    )[0]
    lengths.add(len(ITEM.findall(first_list)))
    for clause in ENUMERATION.findall(after[:500])[:2]:
        items = re.split(r",? (?:and|or|und|oder|et|ou|y|e|en) |[,;、] ?", re.sub(r"\([^)]*\)", "", clause))
        lengths |= {len(items)} if len(items) > 1 else set()
    return lengths - {0}


def _counts(tables: list[Table]) -> Iterator[Count]:
    calls: dict[tuple[str, str | None], list[Table]] = {}
    for table in tables:
        if table.length is not None:
            yield from _of_rows(table, table.length)
        calls.setdefault((table.name, table.place.earlier_run), []).append(table)
    for (name, _), alike in calls.items():
        if len(alike) > 1:
            rows = [row for table in alike for row in table.rows]
            length = sum(1 if table.length is None else table.length for table in alike)
            yield from _of_rows(Table(name, rows, alike[0].place), length)


def _of_rows(table: Table, length: int) -> Iterator[Count]:
    yield length, f"items in {table.name[:60]}", table.place
    if len(table.rows) < length:  # not all were read
        return
    values = Counter(label for row in table.rows for label in row.labels.items())
    fields = Counter(name for name, _ in values)
    for (name, value), count in values.items():
        if 1 < fields[name] < length and fields[name] <= 5:
            yield count, f"items in {table.name[:60]} whose {name} is {value[:40]}", table.place
            yield length - count, f"items in {table.name[:60]} whose {name} is not {value[:40]}", table.place
