"""A figure: one number as it is written, with every value that the writing can mean."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

MOST_FIGURES = 10_000  # that are read in one text


class Unit(Struct, frozen=True, eq=False):
    """Each is made once, so it is equal only to itself."""

    dimension: str
    size: float = 1.0  # in the dimension's base unit
    zero: float = 0.0  # where its scale starts, for temperatures


MONEY = Unit("money")
PERCENT = Unit("percent")
TALLY = Unit("tally")  # a sum of counts
QUANTITY = Unit("quantity")  # how many of something the data says there are


class Amount(Struct, frozen=True, gc=False):
    """Never negative: "fell 2.3%" and "-2.3" are one figure. Fifteen digits at most, so exact."""

    value: float
    step: float  # what its last digit is worth: 0.01 for 19.99, and 100 for 1.2k


class Day(Struct, frozen=True, gc=False):
    year: int | None
    month: int | None
    day: int | None


class Figure(Struct, gc=False):
    """Most figures have one reading. 1.234 has two amounts, and 14h is an amount and a time."""

    start: int
    end: int
    text: str
    digits: str = ""
    amounts: Sequence[Amount] = ()  # the likeliest first
    unit: Unit | None = None
    days: Sequence[Day] = ()
    times: Sequence[int] = ()  # seconds after midnight
    code: str = ""  # an id, a phone number or a version, as its runs of letters and digits: " a 1042 "
    instant: datetime | None = None  # for the time in a timestamp
    parts: Sequence["Figure"] = ()  # what it is, if it is several numbers after all: 4/5, [112,340]
    spellings: Sequence[str] = ()  # under which it is looked for, once it has been

    @property
    def is_bare_integer(self) -> bool:
        return bool(self.amounts) and self.unit is None and self.text.isdigit()
