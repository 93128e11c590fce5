"""What stands behind a claim."""

from msgspec import Struct

from receiver.run import Source, Way


class Place(Struct, frozen=True, gc=False):
    source: Source
    step: int | None = None
    earlier_run: str | None = None


THIS_ANSWER = Place("answer")


class Support(Struct, frozen=True, gc=False):
    place: Place
    way: Way
    span: tuple[int, int] | tuple[None, None] = (None, None)  # in the source's stored text
    working: str | None = None
