"""Say where each number of an answer came from.

    read/      text to figures: each number as it is written, with every value that it can mean
    claims     the figures that an answer asserts
    sources/   what the agent was given, as texts and as tables
    matching   the same value in a source
    derive/    a rounding, a count or a working that chance cannot explain

Each stage imports only those above it. `tracing` takes an answer's claims through them, `near_misses` says
what an unsupported one resembles, and `inputs` traces what the agent passed to its tools.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from receiver.checks.numbers.claims import Claim, read_answer
from receiver.checks.numbers.inputs import made_up
from receiver.checks.numbers.read.cleaning import clean_source, stored_span
from receiver.checks.numbers.sources import texts
from receiver.checks.numbers.sources.evidence import Evidence
from receiver.checks.numbers.tracing import Tracer
from receiver.checks.wording import MESSAGE, clipped
from receiver.run import EarlierTurns, Number, Run


class Trace:
    """The numbers of one run's answer."""

    def __init__(self, run: Run, known_facts: Sequence[str], earlier: EarlierTurns) -> None:
        self._run, self._earlier, self._output = run, earlier, run.output or ""
        self._turns: list[texts.Text] | None = None
        text, self._shifts = clean_source(self._output)
        self._answer = read_answer(text)
        self._evidence = Evidence(texts.given(run, known_facts) if self._answer.claims else [], run.logged_at)
        Tracer(self._answer, self._evidence, self._remembered, partial(texts.inputs, run)).run()
        self.numbers = list(map(self._number, self._answer.claims))

    def made_up_inputs(self) -> Iterator[tuple[int, str]]:
        """The step and text of each figure in a tool's input that has no source, and that the answer rests on."""
        return made_up(self._run.tool_calls or (), self._answer, self._evidence, self._remembered)

    def _remembered(self) -> list[texts.Text]:
        # No cached_property: in Python 3.11 it would hold one lock for all runs while this waits for Postgres.
        if self._turns is None:
            self._turns = texts.remembered(self._earlier())
        return self._turns

    def _number(self, claim: Claim) -> Number:
        start, end = stored_span(claim.figure, self._shifts)
        text, support = self._output[start:end], claim.support
        if support is None:
            return Number(text, start, end, near=claim.near and clipped(claim.near, MESSAGE))
        place, (first, last) = support.place, support.span
        working = support.working and clipped(support.working, MESSAGE)
        return Number(
            text, start, end, place.source, support.way, place.step, place.earlier_run, first, last, working
        )
