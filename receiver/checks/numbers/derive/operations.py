"""Simple arithmetic. Each operation gives all its results on one group of operands."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

from msgspec import Struct

from receiver.checks.numbers.derive import cues
from receiver.checks.numbers.derive.chance import Result
from receiver.checks.numbers.sources.tables import Term

LONGEST_RUN = 12


class Group(Struct):
    amounts: Sequence[Term]  # of the claim's kind, in their written order
    factors: Sequence[Term] = ()  # quantities and rates
    percents: Sequence[Term] = ()


def _runs(terms: Sequence[Term]) -> Iterator[tuple[float, Sequence[Term]]]:
    """Two or more neighbours, with their sum. A long list is taken only whole."""
    if len(terms) > LONGEST_RUN:
        yield sum(term.value for term in terms), terms
        return
    for first in range(len(terms) - 1):
        total = terms[first].value
        for last in range(first + 1, len(terms)):
            total += terms[last].value
            yield total, terms[first : last + 1]


def _bracketed(terms: Sequence[Term]) -> str:
    return f"({' + '.join(['{}'] * len(terms))})"


def themselves(group: Group) -> Iterator[Result]:
    """For operands that are already worked out, such as the totals of columns."""
    return ((term.value, "{}", (term,)) for term in group.amounts)


def totals(group: Group) -> Iterator[Result]:
    return ((total, " + ", run) for total, run in _runs(group.amounts))


def running_totals(group: Group) -> Iterator[Result]:
    terms = group.amounts[:LONGEST_RUN]
    return ((sum(term.value for term in terms[:n]), " + ", terms[:n]) for n in range(3, len(terms) + 1))


def sums(group: Group) -> Iterator[Result]:
    return ((a.value + b.value, " + ", (a, b)) for a, b in combinations(group.amounts, 2))


def subsets(group: Group) -> Iterator[Result]:
    for size in (3, 4, 5):
        for terms in combinations(group.amounts, size):
            yield sum([term.value for term in terms]), " + ", terms


def differences(group: Group) -> Iterator[Result]:
    for a, b in combinations(group.amounts, 2):
        yield a.value - b.value, " − ", (a, b) if a.value >= b.value else (b, a)


def leftovers(group: Group) -> Iterator[Result]:
    """One amount, less all that follow it."""
    terms = group.amounts[-LONGEST_RUN:]
    for first, whole in enumerate(terms[:-2]):
        if (left := whole.value - sum(term.value for term in terms[first + 1 :])) >= 0:
            yield left, " − ", terms[first:]


def remainders(group: Group) -> Iterator[Result]:
    for total, run in _runs(group.amounts):
        if len(run) <= 4:
            left, over = "{} − " + _bracketed(run), _bracketed(run) + " − {}"
            for a in group.amounts:
                if a not in run:
                    yield a.value - total, *((left, (a, *run)) if a.value >= total else (over, (*run, a)))


def net_changes(group: Group) -> Iterator[Result]:
    for terms in combinations(group.amounts, 4):
        for a, b, c, d in ((terms[0], terms[i], *terms[1:i], *terms[i + 1 :]) for i in (1, 2, 3)):
            yield a.value + b.value - c.value - d.value, "({} + {}) − ({} + {})", (a, b, c, d)


def products(group: Group) -> Iterator[Result]:
    for n in group.factors:
        yield from ((n.value * a.value, " × ", (n, a)) for a in group.amounts if a is not n)


def chains(group: Group) -> Iterator[Result]:
    """So much for each guest and each night, or at such a rate for so many years."""
    for n, m in combinations(group.factors, 2):
        yield from ((n.value * m.value * a.value, " × ", (n, m, a)) for a in group.amounts if a not in (n, m))


def multiples(group: Group) -> Iterator[Result]:
    for n in group.factors:
        for a, b in combinations((amount for amount in group.amounts if amount is not n), 2):
            if a.value != b.value:
                yield n.value * (a.value + b.value), "{} × ({} + {})", (n, a, b)
                yield (
                    n.value * (a.value - b.value),
                    "{} × ({} − {})",
                    (n, a, b) if a.value > b.value else (n, b, a),
                )


def bills(group: Group) -> Iterator[Result]:
    """So many at one price, with a fee or a credit."""
    for n in group.factors:
        for a, b in permutations((amount for amount in group.amounts if amount is not n), 2):
            if a.value > b.value / n.value:
                yield n.value * a.value + b.value, "{} × {} + {}", (n, a, b)
                yield n.value * a.value - b.value, "{} × {} − {}", (n, a, b)


def quotients(group: Group) -> Iterator[Result]:
    divisors = dict.fromkeys((*group.factors, *group.amounts))
    for a in group.amounts:
        yield from ((a.value / b.value, " ÷ ", (a, b)) for b in divisors if b.value and a is not b)


def proportions(group: Group) -> Iterator[Result]:
    """For so many, in place of so many."""
    for n, m in permutations(group.factors, 2):
        if n.place.source in ("question", "answer") and m.is_count and m.place.source != "question":
            yield from (
                (a.value * n.value / m.value, "{} × {} ÷ {}", (a, n, m))
                for a in group.amounts
                if a not in (n, m)
            )


def averages(group: Group) -> Iterator[Result]:
    for total, run in _runs(group.amounts):
        n = len(run)
        yield total / n, f"{_bracketed(run)} ÷ {n}" if n <= 8 else f"the mean of {n} values from {{}}", run


def whole_averages(group: Group) -> Iterator[Result]:
    return (result for result in averages(group) if len(group.amounts) in (3, len(result[2])))


def percentages(group: Group) -> Iterator[Result]:
    for p in group.percents:
        for a in group.amounts:
            yield a.value * p.value / 100, "{}% of {}", (p, a)
            yield a.value * (1 + p.value / 100), "{} + {}%", (a, p)
            yield a.value * (1 - p.value / 100), "{} − {}%", (a, p)
            if p.value > 0:
                yield a.value / (1 + p.value / 100), "{} ÷ (1 + {}%)", (a, p)


def shares(group: Group) -> Iterator[Result]:
    return ((100 * a.value / b.value, " ÷ ", (a, b)) for a, b in permutations(group.amounts, 2) if b.value)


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
    cue: cues.Cue | None
    # How readily it is believed, with its cue and without.
    cued: float
    uncued: float


AS_GIVEN = (Operation(themselves, cues.TOTAL, 1, 0.35),)
ADDING = (Operation(totals, cues.TOTAL, 1, 0.12), Operation(differences, cues.DIFFERENCE, 1, 0.3))
WHEN_CUED = (Operation(totals, cues.TOTAL, 0.3, 0), Operation(differences, cues.DIFFERENCE, 1, 0.1))
SCALING = (Operation(products, cues.PRODUCT, 0.4, 0.15), Operation(percentages, None, 0.5, 0.5))
BY_FACTOR = (Operation(products, None, 1, 1), Operation(quotients, None, 1, 1))
ON_DATA = (
    *ADDING,
    *SCALING,
    Operation(running_totals, cues.TOTAL, 2, 0),
    Operation(sums, cues.TOTAL, 0.3, 0.05),
    Operation(whole_averages, cues.AVERAGE, 1, 0),
    Operation(averages, cues.AVERAGE, 0.4, 0),
    Operation(quotients, cues.SHARE_OUT, 0.4, 0.01),
    Operation(subsets, cues.TOTAL, 0.1, 0.03),
    Operation(net_changes, cues.DIFFERENCE, 0.03, 0),
)
LEFTOVERS = Operation(leftovers, None, 0.5, 0.5)
ANY = (
    *ON_DATA,
    LEFTOVERS,
    Operation(remainders, cues.DIFFERENCE, 0.2, 0.05),
    Operation(multiples, cues.PRODUCT, 0.1, 0.05),
    Operation(bills, cues.TOTAL, 0.05, 0.02),
)
AMONG_FEW = (
    *ANY,
    Operation(quotients, None, 0.25, 0.25),
    Operation(bills, None, 0.1, 0.1),
    Operation(proportions, None, 0.1, 0.1),
    Operation(chains, None, 0.05, 0.05),
)
# A percentage is worked out from amounts, or from other percentages.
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
