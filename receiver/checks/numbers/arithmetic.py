"""Search for a claim's working, where the answer does not write it out."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from receiver.checks.numbers import cues
from receiver.checks.numbers.chance import Result, Results, Target, worked_out
from receiver.checks.numbers.claims import Answer, Claim
from receiver.checks.numbers.figure import MONEY, PERCENT, QUANTITY, Amount, Unit
from receiver.checks.numbers.operands import Pool
from receiver.checks.numbers.operations import ON_AMOUNTS, ON_PERCENTS, TO_PERCENT, Group, Operation
from receiver.checks.numbers.support import THIS_ANSWER, Support
from receiver.checks.numbers.tables import Term, is_operand

CHANCE = 0.06  # that we allow to a cued operation on a trusted pool; all others get a part of it
MOST_RESULTS = 1000
SMALL_COUNT = 25
DEBUG = []


def search(claim: Claim, answer: Answer, asked: str, pools: Iterable[Pool]) -> Support | None:
    figure = claim.figure
    lead = answer.before(figure, 100).rpartition("\n")[2]
    if claim.is_refuted or not is_operand(figure) or (figure.is_bare_integer and cues.NAMED.search(lead)):
        return None
    # A short answer leans on its question for what it is about.
    wording = f"{lead} {answer.after(figure, 30)} {asked if len(answer.text) < 300 else ''}"
    beliefs: dict[Operation, float] = {}
    for pool in pools:
        for operations, groups in _attempts(figure.unit, pool, answer.has_money):
            for operation in operations if groups else ():
                if operation not in beliefs:
                    is_cued = operation.cue and operation.cue.search(wording)
                    beliefs[operation] = operation.cued if is_cued else operation.uncued
                allowed = CHANCE * pool.trust * beliefs[operation]
                for amount in figure.amounts if allowed else ():
                    if result := _believable(
                        amount, chain.from_iterable(map(operation.results, groups)), allowed
                    ):
                        DEBUG.append((pool.name, operation.results.__name__))
                        figure.amounts = (amount,)
                        return worked_out(figure.text + "%" * (figure.unit == PERCENT), result)
    return None


def _believable(amount: Amount, results: Iterator[Result], allowed: float) -> Result | None:
    # Past this many results a coincidence is too likely, so there is no need to work out the rest.
    most = int(min(MOST_RESULTS, 15 * allowed * amount.value / amount.step + 10))
    found, target = list(islice(results, most + 1)), Target.around(amount)
    _, low, high = target
    if len(found) > most or not [True for value, _, _ in found if low <= abs(value) <= high]:
        return None
    ranked = Results(found)
    is_obvious = len(found) <= 3 and allowed > CHANCE
    return ranked.hit(target) if is_obvious or ranked.chance(target) <= allowed else None


def _attempts(
    unit: Unit | None, pool: Pool, has_money: bool
) -> Iterator[tuple[Sequence[Operation], list[Group]]]:
    if unit != PERCENT:
        groups = (_group(terms, unit, has_money, pool.trust > 2) for terms in pool.groups)
        yield ON_AMOUNTS, [group for group in groups if group.amounts]
        return
    split = [
        ([t for t in terms if t.unit != PERCENT], [t for t in terms if t.unit == PERCENT])
        for terms in pool.groups
    ]
    yield TO_PERCENT, [Group(amounts, (), percents) for amounts, percents in split]
    yield ON_PERCENTS, [Group([t for t in terms if t.unit in (PERCENT, None)]) for terms in pool.groups]


def _group(terms: Sequence[Term], unit: Unit | None, has_money: bool, is_loose: bool) -> Group:
    percents = [term for term in terms if term.unit == PERCENT]
    others = [term for term in terms if term.unit != PERCENT and term.value]
    amounts = [term for term in others if term.unit == unit or _may_be(term, unit, has_money, is_loose)]
    factors = [term for term in others if term.value != 1 and _may_multiply(term, is_loose)]
    return Group(amounts, factors, percents)


def _may_be(term: Term, unit: Unit | None, has_money: bool, is_loose: bool) -> bool:
    """Money comes of money, and days of days; but data seldom says what its numbers are."""
    if unit is None:
        return term.unit != MONEY or not has_money
    is_count = term.value < SMALL_COUNT and term.value % 1 == 0
    if term.place.source in ("result", "context") and is_loose:
        return True
    return (
        term.unit is None
        and term.place != THIS_ANSWER
        and (is_loose or unit == MONEY)
        and not (is_count and unit == MONEY)
    )


def _may_multiply(term: Term, is_loose: bool) -> bool:
    is_spoken = term.place == THIS_ANSWER or term.place.source == "question"
    # Ten times a price is more often a slipped decimal point than a quantity from elsewhere.
    return (is_spoken and term.unit != MONEY) or is_loose or (term.unit == QUANTITY and term.value != 10)
