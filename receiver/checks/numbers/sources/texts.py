"""The texts that may support a number. Each is read only as far as a question about it needs."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from receiver.checks.numbers.figure import Figure
from receiver.checks.numbers.read import read, read_digits
from receiver.checks.numbers.read.cleaning import clean_source, stored_span
from receiver.checks.numbers.read.grids import Grid, grids
from receiver.checks.numbers.support import Place
from receiver.run import Number, Run, Turn

LONGEST_FIGURE = 40
MOST_HITS, MOST_READS = 20_000, 200  # for one spelling in one text
READ_WHOLE = 200_000  # characters for each run; beyond them, a number is found only by its spelling
FIGURE_COST = 20
MOST_GRIDS = 20  # whose columns are known by name
LONG, MANY_QUESTIONS = 2000, 20
DIGIT_RUN = re.compile("[0-9][0-9]*")
FIELD = re.compile(r'\b(\w{1,50}+)\\*"?\s?[:=]\s?\\*"?[-$]?\Z')


class Text:
    """One source."""

    _cost: int | None = None
    _questions = 0
    _grids: list[Grid] | None = None
    _runs: set[str] | None = None
    _figures: list[Figure] | None = None
    _index: dict[object, list[Figure]] | None = None

    def __init__(self, stored: str, place: Place, name: str) -> None:
        self.stored, self.place, self.name = stored, place, name
        self.text, self.shifts = clean_source(stored)
        self.is_long = len(stored) > LONG

    def narrowed(self, spellings: Iterable[str]) -> Iterable[str]:
        """After many questions, a long text lists its digits once, so that time stays linear."""
        self._questions += 1
        if self._questions <= MANY_QUESTIONS:
            return spellings
        if self._runs is None:
            runs = set(DIGIT_RUN.findall(self.text))
            self._runs = runs | {run[-4:] for run in runs} | {run.lstrip("0") for run in runs}
        return [each for each in spellings if self._runs.issuperset(DIGIT_RUN.findall(each)[:1])]

    def spelled(self, spelling: str) -> Iterator[Figure]:
        """Read only around each place where this spelling stands."""
        text = self.text
        for at in islice(_places(text, spelling), MOST_READS):
            before = text[at - 1 : at]
            if before == '"' or (before in (" ", "$") and text[at - 3 : at - 2].islower()):
                start = at  # after a quote or a word, so no earlier figure runs into it
            else:
                start = max(0, at - LONGEST_FIGURE)
                start = max(start, text.rfind('"', start, at), text.rfind("\n", start, at))
            for figure in read_digits(text, start, at + len(spelling)):
                if figure.end > at:
                    yield figure
                    yield from figure.parts

    def cost(self) -> int:
        """Of reading it whole, in characters of prose."""
        if self._cost is None:
            self._cost = max(len(self.text), FIGURE_COST * len(DIGIT_RUN.findall(self.text)))
        return self._cost

    def figures(self) -> list[Figure]:
        if self._figures is None:
            self._figures = [each for figure in self._read() for each in (figure, *figure.parts)]
        return self._figures

    def _read(self) -> list[Figure]:
        return read(self.text)

    def having(self, keys: Sequence[object]) -> list[Figure]:
        """The figures that could be another spelling of the one that these are the keys of."""
        if self._index is None:
            index: dict[object, list[Figure]] = {}
            for figure in self.figures():
                for key in keys_of(figure):
                    index.setdefault(key, []).append(figure)
            self._index = index
        return [figure for key in keys for figure in self._index.get(key, ())[:MOST_READS]]

    def field(self, figure: Figure) -> str:
        """The name of the JSON field, label or CSV column that holds a figure."""
        if field := FIELD.search(self.text, max(0, figure.start - 50), figure.start):
            return field[1]
        if self._grids is None:
            self._grids = list(islice(grids(self.text), MOST_GRIDS)) if "\n" in self.text else []
        for grid in self._grids:
            if self.text.find("\n", grid.start) < figure.start < grid.end:
                line = self.text[max(0, figure.start - LONG) : figure.start].rpartition("\n")[2]
                return "".join(grid.names()[len(grid.cells(line)) - 1 :][:1])
        return ""

    def span(self, figure: Figure) -> tuple[int, int]:
        return stored_span(figure, self.shifts)


class EarlierAnswer(Text):
    """An earlier answer passes on only what was supported in it."""

    def __init__(self, stored: str, place: Place, numbers: Sequence[Number]) -> None:
        super().__init__(stored, place, "an earlier answer")
        self.supported = {number.start for number in numbers if number.source}

    def spelled(self, spelling: str) -> Iterator[Figure]:
        return (figure for figure in super().spelled(spelling) if self.span(figure)[0] in self.supported)

    def _read(self) -> list[Figure]:
        return [figure for figure in super()._read() if self.span(figure)[0] in self.supported]


def _places(text: str, spelling: str) -> Iterator[int]:
    if len(spelling) <= 2 and spelling.isdigit():
        # Most places of so few digits are inside other figures, which a pattern passes over far quicker.
        yield from map(re.Match.start, _standing_alone(spelling).finditer(text))
        return
    at = -1
    for _ in range(MOST_HITS):
        if (at := text.find(spelling, at + 1)) < 0:
            return
        end = at + len(spelling)
        if len(spelling) > 3 or not (text[at - 1 : at].isdigit() or text[end : end + 1].isdigit()):
            yield at


@lru_cache(maxsize=128)
def _standing_alone(digits: str) -> re.Pattern[str]:
    return re.compile(rf"{digits}(?!\d)(?<!\d{digits})(?<!\d[.:]{digits})(?<!-\d\d-{digits})")


def keys_of(figure: Figure) -> list[object]:
    """What stays the same in every spelling: 0.12, 12% and 1,200 cents all have the digits 12."""
    keys: list[object] = [figure.digits.strip("0")] if figure.digits else []
    if len(figure.digits) > 4:
        keys.append(figure.digits[-4:].strip("0"))
    if figure.code:
        keys += [run.strip("0") for run in figure.code.split() if run.isdigit()]
    for day in figure.days:
        keys += [part for part in (("year", day.year), ("day", day.day), (day.year, day.month)) if part[1]]
    return keys + [time // 60 for time in figure.times]


# Most runs of a workflow share a system message, and all of a day's share their date.
_shared = lru_cache(maxsize=64)(Text)


def given(run: Run, known_facts: Sequence[str]) -> list[Text]:
    """What the agent was given in this turn, in the order in which a number is credited to it."""
    texts = _of_turn(run, None)
    if message := run.system_message:
        text = _shared if len(message) < 50_000 else Text
        texts.append(text(message, Place("system_message"), "the system message"))
    texts += [Text(fact, Place("known_fact"), "a known fact") for fact in known_facts]
    return [*texts, _shared(run.logged_at.date().isoformat(), Place("date"), "the run's date")]


def inputs(run: Run) -> list[Text]:
    calls = enumerate(run.tool_calls or (), 1)
    return [Text(call.input, Place("input", step), call.tool) for step, call in calls]


def remembered(turns: Sequence[Turn]) -> list[Text]:
    """The newest turn first."""
    texts: list[Text] = []
    for turn in turns:
        texts += _of_turn(turn.run, turn.run_id, _remembered_text)
        if turn.run.output:
            texts.append(EarlierAnswer(turn.run.output, Place("answer", None, turn.run_id), turn.numbers))
    return texts


_recent_text = lru_cache(maxsize=400)(Text)


def _remembered_text(stored: str, place: Place, name: str) -> Text:
    """Each turn of a conversation reads those before it again."""
    return (_recent_text if len(stored) + len(name) < 2 * LONG else Text)(stored, place, name)


def _of_turn(run: Run, run_id: str | None, text: Callable[[str, Place, str], Text] = Text) -> list[Text]:
    texts = [text(run.question, Place("question", None, run_id), "the question")] if run.question else []
    for step, call in enumerate(run.tool_calls or (), 1):
        texts.append(text(call.observation, Place("result", step, run_id), call.tool))
    if run.context:
        texts.append(text(run.context, Place("context", None, run_id), "the context"))
    return texts


def within_reach(texts: Sequence[Text]) -> list[Text]:
    """The texts to read whole: each in turn that still fits."""
    reached, left = [], READ_WHOLE
    for text in texts:
        if len(text.text) <= left and (cost := text.cost()) <= left:
            reached.append(text)
            left -= cost
    return reached
