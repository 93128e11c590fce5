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
from functools import cached_property

from receiver.checks.numbers.claims import Claim, read_answer
from receiver.checks.numbers.inputs import made_up
from receiver.checks.numbers.read.cleaning import clean_source, stored_offset
from receiver.checks.numbers.sources import texts
from receiver.checks.numbers.sources.evidence import Evidence
from receiver.checks.numbers.tracing import Tracer
from receiver.checks.wording import MESSAGE, clipped
from receiver.run import EarlierTurns, Number, Run


class Trace:
    """The numbers of one run's answer."""

    def __init__(self, run: Run, known_facts: Sequence[str], earlier: EarlierTurns) -> None:
        self._run, self._earlier, self._output = run, earlier, run.output or ""
        text, self._shifts = clean_source(self._output)
        self._answer = read_answer(text)
        self._evidence = Evidence(texts.given(run, known_facts) if self._answer.claims else [], run.logged_at)
        Tracer(self._answer, self._evidence, lambda: self._remembered, lambda: texts.inputs(run)).run()
        self.numbers = [self._number(claim) for claim in self._answer.claims]

    def made_up_inputs(self) -> Iterator[tuple[int, str]]:
        """The step and text of each figure in a tool's input that has no source, and that the answer rests on."""
        return made_up(self._run.tool_calls or (), self._answer, self._evidence, lambda: self._remembered)

    @cached_property
    def _remembered(self) -> list[texts.Text]:
        return texts.remembered(self._earlier())

    def _number(self, claim: Claim) -> Number:
        start, end = (
            stored_offset(offset, self._shifts) for offset in (claim.figure.start, claim.figure.end)
        )
        if claim.support is None:
            return Number(
                self._output[start:end], start, end, near=claim.near and clipped(claim.near, MESSAGE)
            )
        (source, step, earlier_run), way, (source_start, source_end), working = claim.support
        working = working and clipped(working, MESSAGE)
        return Number(
            self._output[start:end],
            start,
            end,
            source,
            way,
            step,
            earlier_run,
            source_start,
            source_end,
            working,
        )
