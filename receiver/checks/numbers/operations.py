"""Simple arithmetic. Each operation gives all its results on one group of operands."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

from receiver.checks.numbers import cues
from receiver.checks.numbers.chance import Result
from receiver.checks.numbers.tables import Term

LONGEST_RUN = 12


class Group(NamedTuple):
    amounts: Sequence[Term]  # of the claim's kind, in their written order
    factors: Sequence[Term] = ()  # quantities and rates
    percents: Sequence[Term] = ()


def _runs(terms: Sequence[Term], shortest: int) -> Iterator[tuple[float, Sequence[Term]]]:
    """Neighbours, with their sum."""
    if len(terms) > LONGEST_RUN:
        yield sum(term.value for term in terms), terms
        return
    for first in range(len(terms)):
        total = 0.0
        for last in range(first, len(terms)):
            total += terms[last].value
            if last - first + 1 >= shortest:
                yield total, terms[first : last + 1]


def _bracketed(terms: Sequence[Term]) -> str:
    return f"({' + '.join(['{}'] * len(terms))})" if len(terms) > 1 else "{}"


def totals(group: Group) -> Iterator[Result]:
    return ((total, " + ", run) for total, run in _runs(group.amounts, 2))


def running_totals(group: Group) -> Iterator[Result]:
    terms = group.amounts[:LONGEST_RUN]
    return ((sum(term.value for term in terms[:n]), " + ", terms[:n]) for n in range(3, len(terms) + 1))


def sums(group: Group) -> Iterator[Result]:
    return ((a.value + b.value, " + ", (a, b)) for a, b in combinations(group.amounts, 2))


def subsets(group: Group) -> Iterator[Result]:
    for size in (3, 4, 5):
        for terms in combinations(group.amounts, size):
            yield sum(term.value for term in terms), " + ", terms


def differences(group: Group) -> Iterator[Result]:
    for a, b in combinations(group.amounts, 2):
        yield a.value - b.value, " − ", (a, b) if a.value >= b.value else (b, a)


def remainders(group: Group) -> Iterator[Result]:
    for total, run in _runs(group.amounts, 2):
        for whole in group.amounts:
            if len(run) <= 4 and whole not in run:
                yield whole.value - total, "{} − " + _bracketed(run), (whole, *run)


def leftovers(group: Group) -> Iterator[Result]:
    """One amount, less all that follow it."""
    for first, whole in enumerate(group.amounts[-LONGEST_RUN:-2]):
        rest = group.amounts[-LONGEST_RUN:][first + 1 :]
        if (left := whole.value - sum(term.value for term in rest)) >= 0:
            yield left, " − ", (whole, *rest)


def themselves(group: Group) -> Iterator[Result]:
    """Totals of columns are operands, and results too."""
    return ((term.value, "{}", (term,)) for term in group.amounts if term.text.endswith(")"))


def net_changes(group: Group) -> Iterator[Result]:
    for (a, b), (c, d) in combinations(combinations(group.amounts, 2), 2):
        if len({a, b, c, d}) == 4:
            yield a.value + b.value - c.value - d.value, "({} + {}) − ({} + {})", (a, b, c, d)


def products(group: Group) -> Iterator[Result]:
    for factor in group.factors:
        for amount in group.amounts:
            if amount is not factor:
                yield factor.value * amount.value, " × ", (factor, amount)


def multiples(group: Group) -> Iterator[Result]:
    for n in group.factors:
        for a, b in combinations((amount for amount in group.amounts if amount is not n), 2):
            yield n.value * (a.value + b.value), "{} × ({} + {})", (n, a, b)
            yield (
                n.value * (a.value - b.value),
                "{} × ({} − {})",
                (n, a, b) if a.value > b.value else (n, b, a),
            )


def bills(group: Group) -> Iterator[Result]:
    for n in group.factors:
        for a, b in permutations((amount for amount in group.amounts if amount is not n), 2):
            yield n.value * a.value + b.value, "{} × {} + {}", (n, a, b)
            yield n.value * a.value - b.value, "{} × {} − {}", (n, a, b)


def quotients(group: Group) -> Iterator[Result]:
    for a in group.amounts:
        for b in {*group.factors, *group.amounts}:
            if b.value and a is not b:
                yield a.value / b.value, " ÷ ", (a, b)


def averages(group: Group) -> Iterator[Result]:
    for total, run in _runs(group.amounts, 2):
        mean = (
            f"{_bracketed(run)} ÷ {len(run)}" if len(run) <= 8 else f"the mean of {len(run)} values from {{}}"
        )
        yield total / len(run), mean, run


def percentages(group: Group) -> Iterator[Result]:
    for p in group.percents:
        for a in group.amounts:
            yield a.value * p.value / 100, "{}% of {}", (p, a)
            yield a.value * (1 + p.value / 100), "{} + {}%", (a, p)
            yield a.value * (1 - p.value / 100), "{} − {}%", (a, p)
            if p.value > 0:
                yield a.value / (1 + p.value / 100), "{} ÷ (1 + {}%)", (a, p)


def shares(group: Group) -> Iterator[Result]:
    for a, b in permutations(group.amounts, 2):
        if b.value:
            yield 100 * a.value / b.value, " ÷ ", (a, b)


def shares_of_all(group: Group) -> Iterator[Result]:
    if 1 < len(group.amounts) <= 8 and (total := sum(term.value for term in group.amounts)):
        for a in group.amounts:
            yield 100 * a.value / total, "{} ÷ " + _bracketed(group.amounts), (a, *group.amounts)


def changes(group: Group) -> Iterator[Result]:
    for a, b in permutations(group.amounts, 2):
        if b.value:
            yield 100 * (a.value - b.value) / b.value, "({0} − {1}) ÷ {1}", (a, b)


def complements(group: Group) -> Iterator[Result]:
    return ((100 - p.value, "100 − {}", (p,)) for p in group.percents)


class Operation(NamedTuple):
    results: Callable[[Group], Iterator[Result]]
    cue: re.Pattern[str] | None
    # How readily it is believed, with the cue and without.
    cued: float
    uncued: float


ON_AMOUNTS = (
    Operation(themselves, cues.TOTAL, 1, 0.7),
    Operation(totals, cues.TOTAL, 1, 0.3),
    Operation(differences, cues.DIFFERENCE, 1, 0.3),
    Operation(running_totals, cues.TOTAL, 2, 0),
    Operation(leftovers, None, 0.5, 0.5),
    Operation(products, cues.PRODUCT, 0.4, 0.15),
    Operation(sums, cues.TOTAL, 0.3, 0.1),
    Operation(percentages, None, 0.5, 0.5),
    Operation(averages, cues.AVERAGE, 1, 0),
    Operation(quotients, cues.SHARE_OUT, 0.4, 0.02),
    Operation(remainders, cues.DIFFERENCE, 0.2, 0.05),
    Operation(multiples, cues.PRODUCT, 0.1, 0.05),
    Operation(bills, cues.TOTAL, 0.05, 0.02),
    Operation(subsets, cues.TOTAL, 0.1, 0.05),
    Operation(net_changes, cues.DIFFERENCE, 0.05, 0),
)
TO_PERCENT = (
    Operation(changes, cues.CHANGE, 1, 0.3),
    Operation(shares, cues.CHANGE, 0.2, 1),
    Operation(shares_of_all, cues.CHANGE, 0.1, 0.5),
    Operation(complements, None, 0.5, 0.5),
)
ON_PERCENTS = (
    Operation(differences, cues.DIFFERENCE, 1, 0.1),
    Operation(totals, cues.TOTAL, 0.5, 0.1),
    Operation(averages, cues.AVERAGE, 1, 0),
)
