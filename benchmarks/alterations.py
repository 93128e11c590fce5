"""Wrong numbers that nobody has tuned to: a clean answer with one number altered, to a value in no source."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

Case = dict[str, Any]

NUMERAL = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
PRICE = r"(?<=\$)\d+(?:,\d{3})*(?:\.\d\d)?"
SMALL = r"(?<=[a-z$] )\d\d?(?= [a-z])|(?<=\$)\d\d?(?![\d,.])|(?<=: )\d\d?(?=\n)"
ID = r"\b(?=[A-Z\d]*[A-Z])(?=[A-Z\d]*\d\D?\d)[A-Z\d]{6,}\b|\b\d{7,}\b"
MONTH = r"(?:(?<=May )|(?<=June )|(?<=20\d\d-\d\d-))"


def _value(text: str) -> float:
    return float(text.replace(",", ""))


def _like(text: str, value: float) -> str:
    return f"{abs(value):{',' * (',' in text)}.{len(text.partition('.')[2])}f}"


def _digit(text: str, draw: random.Random) -> str:
    at = draw.choice([at for at, mark in enumerate(text) if mark.isdigit()])
    return text[:at] + draw.choice("123456789") + text[at + 1 :]


def _swap(text: str, draw: random.Random) -> str:
    at = draw.randrange(len(text))
    pair = text[at : at + 2]
    return text[:at] + pair[::-1] + text[at + 2 :] if pair.isdigit() else text


def _nudge(text: str, draw: random.Random) -> str:
    return _like(text, _value(text) + draw.choice((-1, 1)) * draw.choice((1, 2, 3, 5, 10, 20, 100)))


# What each kind alters, and how.
KINDS: dict[str, tuple[str, Callable[[str, random.Random], str]]] = {
    "total": (PRICE, _nudge),  # of a price that is itself in no source
    "nudged": (PRICE, _nudge),
    "magnitude": (PRICE, lambda text, draw: _like(text, _value(text) * draw.choice((10, 10, 0.1)))),
    "swapped": (PRICE, _swap),
    "shortened": (PRICE, lambda text, _: text[1:].lstrip(",")),
    "invented": (PRICE, lambda text, draw: _like(text, draw.uniform(100, 999))),
    "small": (SMALL, lambda _, draw: str(draw.randint(2, 29))),
    "under 60": (SMALL, lambda _, draw: str(draw.randint(10, 59))),
    "last four": (r"(?<=ending in )\d{4}", _digit),
    "id": (ID, _digit),
    "date": (rf"{MONTH}\d\d(?!\d)", lambda _, draw: str(draw.randint(10, 28))),
    "time": (r"\b\d\d:\d\d(?!:)", lambda _, draw: f"{draw.randint(1, 12):02}:{draw.choice((0, 15, 30)):02}"),
}


def altered(cases: Sequence[Case], seed: int, each: int) -> Iterator[Case]:
    """Up to `each` cases of every kind, and no two of a kind from one answer."""
    draw = random.Random(seed)
    for kind in KINDS:
        made = (_alter(case, kind, draw) for case in draw.sample(cases, len(cases)))
        yield from (case for case, _ in zip(filter(None, made), range(each), strict=False))


def _alter(case: Case, kind: str, draw: random.Random) -> Case | None:
    pattern, change = KINDS[kind]
    *earlier, last = case["turns"]
    answer = last["answer"]
    places = [
        place
        for place in re.finditer(pattern, answer)
        if not any(span["start"] < place.end() and place.start() < span["end"] for span in case["either"])
    ]
    if not places:
        return None
    said = [case["system_prompt"] or "", *(turn["answer"] for turn in case["turns"])]
    given = [turn["question"] for turn in case["turns"]]
    given += [f"{step['input']} {step['observation']}" for turn in case["turns"] for step in turn["steps"]]
    everything = " ".join(said + given)
    if kind == "total":
        quoted = set(map(_value, NUMERAL.findall(" ".join(given + said[:1]))))
        places = [place for place in places if _value(place[0]) not in quoted]
    for place in draw.sample(places, len(places)):
        text = change(place[0], draw)
        if text and not _occurs(text, kind, everything):
            span = {"text": text, "start": place.start(), "end": place.start() + len(text)}
            turn = last | {"answer": answer[: place.start()] + text + answer[place.end() :]}
            name = f"altered-{case['id'].partition('-')[2]}-{kind}"
            return case | {"id": name, "kind": kind, "turns": [*earlier, turn], "unsupported": [span]}
    return None


def _occurs(text: str, kind: str, everything: str) -> bool:
    if kind == "time":
        hour, minute = text.split(":")
        return any(f"{each}:{minute}" in everything for each in (int(hour) % 12, int(hour) % 12 + 12, hour))
    if kind == "date":
        return bool(
            re.search(rf"(?:-\d\d-|/|(?:May|June) |\d[-–] ?){text}(?!\d)|{text}(?:st|nd|rd|th)", everything)
        )
    if kind in ("id", "last four"):
        return text in everything
    # A part of a timestamp is no source.
    plain = re.sub(r"\d{4}-\d\d-\d\d|\d\d:\d\d(?::\d\d)?", " ", everything)
    return text[0] in "0." or _value(text) in map(_value, NUMERAL.findall(plain))
