"""Search for a claim's working, where the answer does not write it out."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from msgspec.structs import replace

from receiver.checks.numbers.claims import Answer, Claim
from receiver.checks.numbers.derive import cues
from receiver.checks.numbers.derive.chance import Result, Results, Target, worked_out
from receiver.checks.numbers.derive.operands import Pool
from receiver.checks.numbers.derive.operations import (
    AS_GIVEN,
    ON_PERCENTS,
    TO_PERCENT,
    Group,
    Operation,
    changes,
    totals,
)
from receiver.checks.numbers.figure import MONEY, PERCENT, QUANTITY, Unit
from receiver.checks.numbers.sources.tables import Term, is_operand
from receiver.checks.numbers.support import THIS_ANSWER, Support

CHANCE = 0.15  # that we allow to a cued operation on a trusted pool; all others get a part of it
MOST_RESULTS = 500
OBVIOUS = 3  # results, among which a cued one is believed even if it is a small number
SHORT_ANSWER = 300  # characters


def search(claim: Claim, answer: Answer, asked: str, pools: Iterable[Pool], belief: float) -> Support | None:
    figure = claim.figure
    lead = answer.before(figure, 100).rpartition("\n")[2]
    if claim.is_refuted or not is_operand(figure) or (figure.is_bare_integer and cues.NAMED.search(lead)):
        return None
    # A short answer leans on its question for what it is about.
    wording = f"{lead} {answer.after(figure, 30)} {asked if len(answer.text) < SHORT_ANSWER else ''}"
    is_cued: dict[cues.Cue | None, bool] = {None: False}
    targets = [(amount, Target.around(amount)) for amount in figure.amounts]
    for pool in pools:
        trust = CHANCE * belief * pool.trust
        for operations, groups in _attempts(figure.unit, pool, answer.has_money):
            for work, cue, cued, uncued in operations if groups else ():
                if cue and cue not in is_cued:
                    is_cued[cue] = cue.search(wording)
                allowed = trust * (cued if is_cued[cue] else uncued)
                for amount, target in targets if allowed else ():
                    results = work(groups[0]) if len(groups) == 1 else chain.from_iterable(map(work, groups))
                    if work is changes:
                        results = _in_direction(results, lead)
                    if result := _believable(target, results, allowed):
                        figure.amounts = (amount,)
                        return worked_out(figure.text + "%" * (figure.unit == PERCENT), result)
    return None


def _in_direction(results: Iterator[Result], lead: str) -> Iterator[Result]:
    """A fall is a share of the larger amount, and a rise of the smaller."""
    sign = cues.UP.search(lead) - cues.DOWN.search(lead)
    return (result for result in results if result[0] * sign >= 0)


def _believable(target: Target, results: Iterator[Result], allowed: float) -> Result | None:
    value, low, high = target
    # Past this many results a coincidence is too likely, so there is no need to work out the rest.
    most = 10 * allowed * value / (high - low) + 10
    most = MOST_RESULTS if most > MOST_RESULTS else int(most)
    found = list(islice(results, most + 1))
    for result, _, _ in found if len(found) <= most else ():
        if low <= abs(result) <= high:
            break
    else:
        return None
    ranked = Results(found)
    # So that a far-fetched working is never free.
    own_share = (high - low) / max(1.5 * value, 6 * (high - low))
    is_obvious = len(found) <= OBVIOUS and allowed > CHANCE
    return ranked.hit(target) if is_obvious or ranked.chance(target) + own_share <= allowed else None


def _attempts(
    unit: Unit | None, pool: Pool, has_money: bool
) -> Iterator[tuple[Sequence[Operation], list[Group]]]:
    pooled = [terms for terms in pool.groups if len(terms) > 1 or pool.operations is AS_GIVEN]
    if unit != PERCENT:
        groups = [_group(terms, unit, has_money, pool.is_all_there_is) for terms in pooled]
        yield pool.operations, [group for group in groups if group.amounts]
    elif pool.operations[0].results is totals:  # terms that may be added may be compared, too
        amounts = ([term for term in terms if term.unit != PERCENT] for terms in pool.groups)
        yield (
            TO_PERCENT,
            [Group(each, (), _percents(terms)) for each, terms in zip(amounts, pool.groups, strict=True)],
        )
        yield (
            ON_PERCENTS,
            [Group([term for term in terms if term.unit in (PERCENT, None)]) for terms in pooled],
        )


def _percents(terms: Sequence[Term]) -> list[Term]:
    return [term for term in terms if term.unit == PERCENT]


def _group(terms: Sequence[Term], unit: Unit | None, has_money: bool, is_all: bool) -> Group:
    amounts, factors, percents = [], [], []
    for term in terms:
        if term.unit == PERCENT:
            percents.append(term)
        elif term.value:
            if unit and term.unit and term.unit != unit and term.unit.dimension == unit.dimension:
                amounts.append(replace(term, value=term.value * term.unit.size / unit.size))
            elif term.unit == unit or _may_be(term, unit, has_money, is_all):
                amounts.append(term)
            if term.unit != MONEY and term.value != 1 and _may_multiply(term, is_all, len(terms)):
                factors.append(term)
    return Group(amounts, factors, percents)


def _may_be(term: Term, unit: Unit | None, has_money: bool, is_all: bool) -> bool:
    """Money comes of money, and days of days; but data seldom says what its numbers are."""
    if term.unit == QUANTITY and term.place == THIS_ANSWER:  # implied, as the 12 of "a year" is
        return False
    if unit is None:
        return term.unit != MONEY or not has_money or (is_all and term.value >= 100)
    is_data = term.place.source in ("result", "context")
    if unit == MONEY:
        return term.unit is None and term.place != THIS_ANSWER and (not term.is_count or (is_all and is_data))
    return is_all and term.unit != MONEY


def _may_multiply(term: Term, is_all: bool, among: int) -> bool:
    if term.place == THIS_ANSWER or term.place.source == "question":
        return True
    # Ten times a price is more often a slipped decimal point than a quantity from elsewhere.
    return (is_all or term.unit == QUANTITY) and (term.value != 10 or among <= 4)
