"""A run made ready for its page: its texts, and each number of the answer tied to its place in one."""

from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import quote

from markupsafe import Markup

from receiver import wording
from receiver.run import Number
from receiver.store.database import Row
from receiver.web.pages.marking import Marked, Span, visible

# What keeps the page of a huge run quick. Each text that is cut links to the whole of it.
MOST_TRACED = 300
PROSE_LIMIT = 100_000
STEP_LIMIT = 20_000
ALL_STEPS_LIMIT = 600_000
MOST_LAID_OUT = 100  # steps

PROSE = ("input", "output", "error")
TEXTS = (*PROSE, "system_message", "context", "metadata")
_TEXT_OF = {"question": "input", "answer": "output", "system_message": "system_message", "context": "context"}


@dataclass(slots=True)
class Trace:
    id: str
    number: Number
    provenance: str
    excerpt: Markup | None = None
    anchor: str | None = None  # the mark in the source, on the page of the run that holds it
    is_erased: bool = False


class RunView:
    def __init__(self, run: Row, earlier: dict[str | None, Row]) -> None:
        """`earlier` holds the turns that its numbers came from."""
        self.run = run
        runs: dict[str | None, Row] = {None: run, **earlier}
        numbers: list[Number] = run["numbers"] or []
        # Where there are too many to trace, the ones that have no source matter most.
        traced = sorted(
            sorted(numbers, key=lambda n: n.source is not None)[:MOST_TRACED], key=lambda n: n.start
        )
        self.untraced = len(numbers) - len(traced)
        self.unsupported = sum(number.source is None for number in numbers)
        self._runs = runs
        self._marked: dict[tuple[str | None, str], Marked | None] = {}
        self._spans: dict[tuple[str | None, str], list[Span]] = defaultdict(list)
        for number in traced:
            if place := _place(number):
                self._spans[number.earlier_run, place[0]].append(place[1])
        self.traces = [self._trace(f"n{index}", number) for index, number in enumerate(traced, 1)]

    def text(self, name: str, earlier_run: str | None = None) -> Marked | None:
        key = earlier_run, name
        if key not in self._marked:
            run = self._runs[earlier_run]
            text, limit, lay_out = stored_text(run, name), PROSE_LIMIT if name in PROSE else STEP_LIMIT, True
            if name not in TEXTS and key not in self._spans:
                limit = min(limit, ALL_STEPS_LIMIT // (2 * len(run["actions"])))
                lay_out = int(name.partition("-")[2]) <= MOST_LAID_OUT
            spans = self._spans.get(key, ())
            self._marked[key] = None if text is None else Marked(text, name, spans, limit, lay_out=lay_out)
        return self._marked[key]

    def answer(self) -> list[str | Trace]:
        """The answer in order, as plain text and numbers."""
        text, done = self.run["output"][:PROSE_LIMIT], 0
        pieces: list[str | Trace] = []
        for trace in self.traces:
            if done <= trace.number.start and trace.number.end <= len(text):
                pieces += visible(text[done : trace.number.start]), trace
                done = trace.number.end
        return [*pieces, visible(text[done:])]

    def execution_url(self) -> str | None:
        base, workflow = self.run["instance_url"] or "", self.run["workflow_id"]
        if not (workflow and base.lower().startswith(("http://", "https://"))):
            return None
        execution = quote(self.run["execution_id"], safe="")
        return f"{base.rstrip('/')}/workflow/{quote(workflow, safe='')}/executions/{execution}"

    def _trace(self, name: str, number: Number) -> Trace:
        holder = self._runs.get(number.earlier_run)
        trace = Trace(name, number, wording.provenance(number, holder["tools"] if holder else None))
        if holder is None or holder["erased_at"]:
            trace.is_erased = True
        elif (place := _place(number)) and (source := self.text(place[0], number.earlier_run)):
            trace.excerpt = source.excerpt(place[1])
            if number.earlier_run:
                trace.anchor = place[0]
            elif place[0] != "output":
                trace.anchor = source.anchor(place[1]) or place[0]
        return trace


def stored_text(run: Row, name: str) -> str | None:
    """One of TEXTS, or a step's, named as input-3 or observation-3."""
    if name in TEXTS:
        return bytes(run[name]).decode() if name == "metadata" and run[name] else run[name]
    part, _, step = name.partition("-")
    steps = run["actions"] or ()
    if (
        part in ("input", "observation")
        and step.isdecimal()
        and len(step) < 6
        and 0 < int(step) <= len(steps)
    ):
        text: str | None = steps[int(step) - 1][part]
        return text
    return None


def earlier_runs(run: Row) -> list[str]:
    return list({number.earlier_run: None for number in run["numbers"] or () if number.earlier_run})


def _place(number: Number) -> tuple[str, Span] | None:
    if number.source is None or number.source_start is None or number.source_end is None:
        return None
    of_step = {"result": f"observation-{number.step}", "input": f"input-{number.step}"}
    name = _TEXT_OF.get(number.source) or of_step.get(number.source)
    return (name, (number.source_start, number.source_end)) if name else None
