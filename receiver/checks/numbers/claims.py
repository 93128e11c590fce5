"""Pick the figures that an answer claims: not its list markers, examples, idioms or program code."""

import re
from bisect import bisect_left

from msgspec import Struct

from receiver.checks.numbers.figure import MONEY, Figure
from receiver.checks.numbers.read import read
from receiver.checks.numbers.read.words import HOURS
from receiver.checks.numbers.support import Support
from receiver.needles import Needles

LABELS = {
    "option", "step", "choice", "alternative", "part", "leg", "phase", "tip", "point", "question", "method",
    "scenario", "note", "reason", "top", "schritt", "variante", "punkt", "étape", "opción", "paso", "opção",
    "passo", "etapa", "opzione", "optie", "stap", "шаг", "вариант",
}  # fmt: skip
CHOOSING = {
    "reply", "respond", "answer", "type", "enter", "press", "choose", "pick", "select", "options", "steps",
    "antworten", "antworte", "répondez", "responde",
}  # fmt: skip
LINE_START = re.compile(r"[\s>#*_•|+🥇🥈🥉-]*")
AFTER_MARKER = re.compile(r"(?:st|nd|rd|th)?[.):、](?!\d)|\ufe0f?\u20e3|\**(?: ?\|| [-–—] )")
MARKER = re.compile(r"\d\.?\d?")
STANDARD = re.compile(r" (?:utf|base|sha|aes|rsa|md|ipv|covid|oauth|http|html|tls) \d{1,4} ")
HEADING = re.compile(r"\.?\** \**[A-ZÀ-Ý]")
AFTER_NUMBERED_NAME = re.compile(r"\*\*|:| ?\(| [-–—] | *(?:\n|\Z)")
EXAMPLE_CUES = ("e.g", "example", "such as", "like", "format", "z. b", "z.b", "beispiel", "exemp", "ejemplo")
EXAMPLE = re.compile(
    r"(?:\be\.g\b\.?|\bfor example|\bexample:|\bformat(?:ted)?(?: is| as|:)|\bthe format"
    r"|\blooks? like(?=:? [a-z]+[-_]?\d)|\b(?:such as|like):?(?= [\"'`“*#])"
    r"|\bz\. ?b\.|zum beispiel|par exemple|por ejemplo|por exemplo)"
    r"(?:[^\n.?!)]|\.(?=\w)){0,60}",
    re.IGNORECASE,
)
NOT_PROSE = re.compile(
    r"```(?!json)(?:sql|py|js|java|ts|typescript|bash|sh|css|html)\w*\n.*?(?:```|\Z)|</?[a-z][^<>\n]{0,200}>|&#\w{1,6};",
    re.DOTALL,
)
# By a part that is quick to look for.
IDIOMS = {
    part: re.compile(pattern, re.IGNORECASE)
    for part, pattern in {
        "24/7": r"(?<![\d/])24/7(?![\d/])",
        "24x7": r"(?<!\d)24x7(?!\d)",
        "1:1": r"(?<![\d:])1:1(?!\d)",
        "1-on-1": r"1-on-1",
        "100%": r"100% (?:sure|certain|right|correct|understand)",
        "scale ": r"scale (?:of|from) \d+(?: to |[-–])\d+",
        "utc": r"UTC ?[+-][\d:]+",
        "gmt": r"GMT ?[+-][\d:]+",
        "+1": r"(?:(?<=:\d\d)|(?<=[AP]M))\+1\b",
        "1/": r"(?m)^\W{0,4}\d/\d(?=\W{0,4} (?-i:[A-Z]))",  # the parts of a thread
        "100": r"(?:/|\b(?:per|pro|aux|por) )100 ?(?:km|g|ml)\b",
        "an hour": HOURS.pattern,  # a source, but in an answer mostly a manner of speaking
        "thanks a": r"thanks a million",
    }.items()
}
SKIPPED = IDIOMS | dict.fromkeys(EXAMPLE_CUES, EXAMPLE) | dict.fromkeys(("<", "```", "&#"), NOT_PROSE)
SIGNS_OF_SKIPPED = Needles(SKIPPED)


class Claim(Struct, eq=False):
    figure: Figure
    support: Support | None = None
    near: str | None = None
    is_refuted: bool = False  # it stands in an equation that does not hold


class Answer(Struct):
    text: str  # cleaned
    claims: list[Claim]
    has_money: bool = False

    def unsupported(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.support is None]

    def within(self, start: int, end: int) -> list[Claim]:
        first, last = (
            bisect_left(self.claims, at, key=lambda claim: claim.figure.start) for at in (start, end)
        )
        return self.claims[first:last]

    def before(self, figure: Figure, length: int) -> str:
        return self.text[max(0, figure.start - length) : figure.start].lower()

    def after(self, figure: Figure, length: int) -> str:
        return self.text[figure.end : figure.end + length].lower()


def read_answer(text: str) -> Answer:
    figures, answer = read(text), Answer(text, [])
    skipped = _skipped_spans(text) if figures else []
    markers: set[float] = set()
    for figure in figures:
        while skipped and skipped[-1][1] <= figure.start:
            skipped.pop()
        if len(figure.text) < 4 and _is_marker(text, figure, markers):
            markers.add(figure.amounts[0].value)
        elif (skipped and skipped[-1][0] <= figure.start) or (figure.code and _is_a_name(figure)):
            continue
        elif figure.parts and text[figure.start - 1] in "[," and text[figure.end : figure.end + 2] != "](":
            answer.claims += map(Claim, figure.parts)  # of an array
        else:
            answer.claims.append(Claim(figure))
            answer.has_money |= figure.unit == MONEY
    return answer


def _skipped_spans(text: str) -> list[tuple[int, int]]:
    """The last first."""
    patterns = {SKIPPED[sign] for sign in SIGNS_OF_SKIPPED.within(text)}
    return sorted([span.span() for pattern in patterns for span in pattern.finditer(text)], reverse=True)


def _is_marker(text: str, figure: Figure, markers: set[float]) -> bool:
    """Markers count up, so "Flight 2:" is one where a 1 came before it."""
    if figure.unit or not MARKER.fullmatch(figure.text) or not figure.amounts:
        return False
    start, end, value = figure.start, figure.end, figure.amounts[0].value
    line = text[max(0, start - 40) : start].rpartition("\n")[2]
    if "." in figure.text:  # 2.1 after 2, and 2.2 after 2.1
        return (
            bool(LINE_START.fullmatch(line) and HEADING.match(text, end)) and round(value - 0.1, 1) in markers
        )
    in_turn = value == 1 or value - 1 in markers or value in markers
    if LINE_START.fullmatch(line) and (after := AFTER_MARKER.match(text, end)):
        return in_turn or (after[0] in ".)" and text[end + 1 : end + 2] in (" ", "*"))
    if not in_turn:
        return False
    mark = text[end : end + 1]
    if mark in ("\ufe0f", "\u20e3") or line.endswith(("ステップ", "第", "#")):
        return True
    if (mark == ")" and "(" not in line) or (mark in (")", "]") and line.endswith(("(", "[", "[^"))):
        return True
    words = line.rpartition(". ")[2].replace("*", "").split() or [""]
    if words[-1].isalpha() and words[-1].istitle() and AFTER_NUMBERED_NAME.match(text, end):
        return True
    return words[-1].lower().lstrip("(") in LABELS or not CHOOSING.isdisjoint(map(str.lower, words))


def _is_a_name(figure: Figure) -> bool:
    """5G, Q3, B2B and UTF-8 are words."""
    return (len(figure.digits) == 1 and len(figure.text) <= 4) or bool(STANDARD.fullmatch(figure.code))
