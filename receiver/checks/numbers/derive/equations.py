"""Check the arithmetic that an answer writes out: "4 × $135 = $540", or "$503 ($177 + $326)"."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from receiver.checks.numbers.claims import Answer, Claim
from receiver.checks.numbers.derive.chance import Target
from receiver.checks.numbers.figure import PERCENT
from receiver.checks.numbers.support import THIS_ANSWER, Support

MOST_TERMS = 24
SIGNS = {
    "+": "+", "plus": "+", "-": "-", "–": "-", "minus": "-", "×": "*", "x": "*", "*": "*", "·": "*",
    "times": "*", "/": "/", "÷": "/", "divided": "/", "[": "(", "]": ")", "(": "(", ")": ")",
}  # fmt: skip
REMARK = re.compile(r"\([^()\d+×]*[^\W\d][^()+×]*\)|\*\*|(?<=[^\W\d])[-/](?=[^\W\d])|/(?=[^\W\d])")
SIGN = re.compile(r"[-–+×*·/÷()\[\]]|(?<![a-z])(?:x|plus|minus|times|divided)(?![a-z])")
BREAK = re.compile(r"[\n=≈:;,|→]|\. ")
JOINED = re.compile(r"(\)*)([-+*/])([(-]*)")
GIVES = re.compile(r"[^=≈\n,;|.]{0,24}[=≈][^\w\n]{0,8}(?:[A-Z]{3} )?|[)\]% ]* (?:[a-z]+ ){1,3}[-$€£*]*")
IS = re.compile(r"=|^[)% ]* (?:is|gives|makes|equals|comes to|ist|ergibt|font|son|es|é|fa) ")
EXPLAINS = re.compile(r"[^\n,;|.\d]{0,16}[(=][^\n,;|.]{0,16}")
OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
}  # fmt: skip
SHOWN = str.maketrans({"*": " × ", "/": " ÷ ", "+": " + ", "-": " − "})
# What a formula may hold with no source: the 1 of a rate of change, and the calendar's own numbers.
CONSTANTS = {1, 2, 7, 12, 24, 52, 60, 100, 365, 1000}


class Equation(NamedTuple):
    terms: Sequence[Claim]
    signs: Sequence[str]  # before the first term, between each two, and after the last
    result: Claim
    is_stated: bool  # with an equals sign, or a word for one


def equations(answer: Answer) -> Iterator[Equation]:
    claims = [claim for claim in answer.claims if claim.figure.amounts]
    gaps = [answer.text[a.figure.end : b.figure.start] for a, b in pairwise(claims)]
    joins = [*map(_join, gaps), None]
    first = 0
    for last, join in enumerate(joins[: len(claims)]):
        if join:
            continue
        if 0 < last - first < MOST_TERMS:
            terms, signs = claims[first : last + 1], _balanced([join or "" for join in joins[first:last]])
            if answer.before(terms[0].figure, 2).rstrip("$€£").endswith("-"):
                signs[0] += "-"
            if last < len(gaps) and GIVES.fullmatch(gaps[last].replace("**", "")):
                yield Equation(terms, signs, claims[last + 1], bool(IS.search(gaps[last])))
            if first and EXPLAINS.fullmatch(gaps[first - 1]):
                yield Equation(terms, signs, claims[first - 1], False)
        first = last + 1


def _join(gap: str) -> str | None:
    """The operator and brackets between two terms, without the words that label them."""
    if len(gap) > 60 or BREAK.search(gap):
        return None
    signs = "".join(SIGNS[sign] for sign in SIGN.findall(REMARK.sub(" ", gap)))
    return signs if JOINED.fullmatch(signs) else None


def _balanced(joins: list[str]) -> list[str]:
    depth = lowest = 0
    for mark in "".join(joins):
        depth += (mark == "(") - (mark == ")")
        lowest = min(lowest, depth)
    return ["(" * -lowest, *joins, ")" * (depth - lowest)]


def holds(equation: Equation) -> bool:
    targets = [Target.around(amount) for amount in equation.result.figure.amounts]
    return any(low <= abs(value) <= high for value in _values(equation) for _, low, high in targets)


def credit(equation: Equation) -> None:
    """Support the formula's constants and, if it holds, its result; unless its terms have no source."""
    terms, result = equation.terms, equation.result
    constants = [term for term in terms if term.support is None]
    allowed = {*CONSTANTS, len(terms) - 1}
    if any(term.figure.amounts[0].value not in allowed or term.figure.unit for term in constants):
        return
    if len(constants) == len(terms):
        return
    working = _written(equation, [term.figure.text + "%" * (term.figure.unit == PERCENT) for term in terms])
    working = working.translate(SHOWN).replace("  ", " ").strip()
    for term in constants:
        term.support = Support(THIS_ANSWER, "arithmetic", working=f"a constant in {working}")
    if result.support is None and holds(equation):
        result.support = Support(THIS_ANSWER, "arithmetic", working=f"{result.figure.text} = {working}")


def _written(equation: Equation, terms: Sequence[str]) -> str:
    return "".join(sign + term for sign, term in zip(equation.signs, [*terms, ""], strict=True))


def _values(equation: Equation) -> Iterator[float]:
    """With percentages as they stand and as fractions; "200 + 20%" may also add a fifth."""
    figures = [term.figure for term in equation.terms]
    values = [figure.amounts[0].value for figure in figures]
    fractions = [v / 100 if figure.unit == PERCENT else v for v, figure in zip(values, figures, strict=True)]
    readings = [values]
    if fractions != values:
        readings += [
            fractions,
            [v if v == f else f * values[0] for v, f in zip(values, fractions, strict=True)],
        ]
    for reading in readings:
        try:
            value = _evaluate(ast.parse(_written(equation, [*map(repr, reading)]), mode="eval").body)
        except (SyntaxError, ZeroDivisionError):
            continue
        yield value
        if equation.result.figure.unit == PERCENT:
            yield value * 100


def _evaluate(node: ast.expr) -> float:
    match node:
        case ast.BinOp(left, sign, right):
            return OPERATORS[type(sign)](_evaluate(left), _evaluate(right))
        case ast.UnaryOp(_, operand):
            return -_evaluate(operand)
        case ast.Constant(float() | int() as value):
            return value
    raise SyntaxError("not arithmetic")
