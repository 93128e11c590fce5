"""Take an answer's claims through the searches, the cheapest and surest first."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from receiver.checks.numbers import matching
from receiver.checks.numbers.claims import Answer
from receiver.checks.numbers.derive import arithmetic
from receiver.checks.numbers.derive.conversions import Roundings
from receiver.checks.numbers.derive.counts import Counts
from receiver.checks.numbers.derive.equations import Equation, credit, equations, holds
from receiver.checks.numbers.derive.moments import Moments
from receiver.checks.numbers.derive.operands import Data, Pool, nearby
from receiver.checks.numbers.derive.reckoning import Reckoning
from receiver.checks.numbers.figure import Figure
from receiver.checks.numbers.near_misses import NearMisses, mistyped, shuffled, wrong_total
from receiver.checks.numbers.sources.evidence import Evidence
from receiver.checks.numbers.sources.texts import Text, within_reach
from receiver.checks.numbers.support import Support

DOUBTED = 0.1  # how readily the data may explain a number that looks like a slip
TELLING = 4  # digits
MOST_SEARCHES = 200  # for the working of one answer's claims; written equations are not counted


class Tracer:
    """Each stage looks only at the claims that those before it left."""

    def __init__(
        self,
        answer: Answer,
        evidence: Evidence,
        remembered: Callable[[], Sequence[Text]],
        inputs: Callable[[], Sequence[Text]],
    ) -> None:
        self.answer, self.evidence, self.remembered, self.inputs = answer, evidence, remembered, inputs
        self._similar = NearMisses(evidence)
        self._searches = 0
        self._workings: dict[object, Support] = {}
        self._tried_nearby: set[tuple[int, int]] = set()

    def run(self) -> None:
        if self._quote(matching.by_spelling, self.evidence.texts):
            return
        for stage in (
            self._worked_out_nearby,
            self._quoted_from_earlier,
            self._restated,
            self._in_earlier_turns,
            self._worked_out,
            self._in_tool_inputs,
            self._near_misses,
        ):
            stage()
            if not self.answer.unsupported():
                return

    def _worked_out_nearby(self) -> None:
        self._work(self._from_nearby)

    def _quoted_from_earlier(self) -> None:
        """So many digits are in an earlier source by no coincidence, and finding them there is little work."""
        if all(len(claim.figure.digits.strip("0")) >= TELLING for claim in self.answer.unsupported()):
            self._quote(matching.by_spelling, [t for t in self.remembered() if t.place.source != "answer"])

    def _restated(self) -> None:
        """In any spelling, rounded, in another unit, or counted."""
        self._quote(matching.by_value, self.evidence.readable)
        matching.regrouped(self.answer, self.evidence.texts)
        roundings, counts = Roundings(self.answer, self.evidence), Counts(self.answer, self.evidence)
        for rank, claim in enumerate(claim for claim in self.answer.unsupported() if claim.figure.amounts):
            claim.support = roundings.support(claim.figure)
            if claim.support is None and rank < MOST_SEARCHES:
                claim.support = counts.support(claim.figure)

    def _in_earlier_turns(self) -> None:
        if texts := self.remembered():
            self._widen(texts)
            if not self._quote(matching.by_spelling, texts):
                self._restated()

    def _worked_out(self) -> None:
        data, moments = Data(self.answer, self.evidence), Moments(self.evidence)

        def find(index: int) -> Support | None:
            reckoned = Reckoning(self.answer, index, moments).support()
            return reckoned or self._from_nearby(index) or self._from_data(index, data)

        if self._work(find):
            self._work(find)  # a total may stand before its parts

    def _in_tool_inputs(self) -> None:
        """Last, as the agent wrote these itself: what only an input supports, it may have made up."""
        texts, left = self.inputs(), len(self.answer.unsupported())
        self._quote(matching.by_spelling, texts)
        self._quote(matching.by_value, within_reach(texts))
        if 0 < len(self.answer.unsupported()) < left:
            self._widen(texts)
            self._worked_out()

    def _near_misses(self) -> None:
        for claim in self.answer.unsupported()[:MOST_SEARCHES]:
            claim.near = claim.near or self._similar.of(claim.figure, mistyped)

    def _widen(self, texts: Sequence[Text]) -> None:
        self.evidence = Evidence([*self.evidence.texts, *texts], self.evidence.now)
        self._similar = NearMisses(self.evidence)

    def _quote(self, find: Callable[[Figure, Sequence[Text]], Support | None], texts: Sequence[Text]) -> bool:
        """Tells whether all are now supported."""
        is_all = True
        for claim in self.answer.claims:
            claim.support = claim.support or find(claim.figure, texts)
            if not claim.support and claim.figure.parts:
                supports = [find(part, texts) for part in claim.figure.parts]
                claim.support = supports[0] if all(supports) else None
            is_all = is_all and claim.support is not None
        return is_all

    @cached_property
    def _equations(self) -> dict[int, Equation]:
        found = {equation.result.figure.start: equation for equation in equations(self.answer)}
        for equation in found.values():
            if equation.is_stated and not holds(equation):  # one of its numbers is wrong
                for claim in (*equation.terms, equation.result):
                    claim.is_refuted = True
        return found

    def _work(self, find: Callable[[int], Support | None]) -> bool:
        """Go in order, so that one result can be the next one's operand. Tells whether any was found."""
        left = len(self.answer.unsupported())
        for index, claim in enumerate(self.answer.claims):
            figure = claim.figure
            if equation := self._equations.get(figure.start):
                credit(equation)
            claim.support = claim.support or self._workings.get(_meaning(figure))
            if claim.support is None and not figure.code and self._searches < MOST_SEARCHES:
                self._searches += 1
                claim.support = find(index)
            if claim.support and claim.support.working:
                self._workings[_meaning(figure)] = claim.support
        return len(self.answer.unsupported()) < left

    def _from_nearby(self, index: int) -> Support | None:
        state = (index, len(self.answer.unsupported()))
        if state in self._tried_nearby:  # and nothing has been found since
            return None
        self._tried_nearby.add(state)
        return self._search(index, nearby(self.answer, index, self.evidence))

    def _from_data(self, index: int, data: Data) -> Support | None:
        claim = self.answer.claims[index]
        claim.near = wrong_total(self.answer, index) or self._similar.of(claim.figure, shuffled)
        return self._search(index, data.pools(index), DOUBTED if claim.near else 1)

    def _search(self, index: int, pools: Iterable[Pool], belief: float = 1) -> Support | None:
        return arithmetic.search(self.answer.claims[index], self.answer, self.evidence.asked, pools, belief)


def _meaning(figure: Figure) -> object:
    """The same for a number that the answer repeats."""
    if figure.amounts:
        return figure.amounts[0].value, figure.unit
    return (*figure.days, *figure.times, figure.code)
