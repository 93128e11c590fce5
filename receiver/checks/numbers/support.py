"""What stands behind a claim."""

from typing import NamedTuple

from receiver.run import Source, Way


class Place(NamedTuple):
    source: Source
    step: int | None = None
    earlier_run: str | None = None


THIS_ANSWER = Place("answer")


class Support(NamedTuple):
    place: Place
    way: Way
    span: tuple[int, int] | tuple[None, None] = (None, None)  # in the source's stored text
    working: str | None = None
