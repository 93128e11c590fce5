"""Marshmallow fields for values as n8n and its users really send them."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation
from typing import Any, TypeVar

from dateutil import parser as dates
from marshmallow import ValidationError
from marshmallow.fields import Field

from receiver.jsontext import Digits, as_text, parse

T = TypeVar("T")
MAX_COUNT = 1_000_000_000  # two of these still fit a Postgres integer
_EPOCH = re.compile(r"(\d{9,10}(?:\.\d+)?)|\d{12,13}")


def unwrapped(value: Any) -> Any:
    """The value inside JSON that was sent as a string, even twice over."""
    for _ in range(3):
        if not isinstance(value, str):
            break
        value = parse(value)
    return value


def decimal(value: Any, limit: int = MAX_COUNT) -> Decimal | None:
    """A number, or a number as text, from 0 to `limit`. Anything else is None."""
    if isinstance(value, (Digits, str)) and len(value) <= 40:
        with suppress(InvalidOperation):
            number = Decimal(as_text(value))
            if 0 <= number <= limit and number.adjusted() > -40:
                return number
    return None


def count(value: Any) -> int | None:
    if isinstance(value, Digits) and len(value) < 10 and (digits := bytes(value)).isdigit():
        return int(digits)
    if isinstance(value, str) and re.search(r"[1-9]\d*\.\d{3}\s*$", value):
        return None  # "1.000" may be one or a thousand
    number = decimal(value)
    return int(number) if number is not None and number == int(number) else None


class Plain(Field[T]):
    """A field that needs nothing but its own value."""

    def read(self, value: Any) -> T:
        raise NotImplementedError

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> T:
        return self.read(value)


class Text(Plain[str]):
    """Text. Any other JSON is kept as JSON text."""

    def read(self, value: Any) -> str:
        return as_text(value)


class Name(Plain[str]):
    """An id or a name: text or a number."""

    def read(self, value: Any) -> str:
        if not isinstance(value, (str, Digits)):
            raise ValidationError("must be text or a number. Send the one value, not the object around it.")
        return as_text(value).strip()


class Count(Plain[int]):
    def read(self, value: Any) -> int:
        if (number := count(value)) is None:
            raise ValidationError(f"must be a whole number from 0 to {MAX_COUNT}, with no separators.")
        return number


class Dollars(Plain[Decimal]):
    def read(self, value: Any) -> Decimal:
        if (number := decimal(value)) is None:
            raise ValidationError("must be an amount of dollars, such as 0.0042.")
        return number


class Time(Plain[datetime]):
    """ISO 8601, epoch seconds or milliseconds, or any other spelling with only one meaning."""

    def read(self, value: Any) -> datetime:
        try:
            time = _read_time(as_text(value).strip())
            if time.utcoffset() is None:
                raise ValidationError("has no time zone, or none that we know. Send {{ $now.toISO() }}.")
            if 2000 <= time.year < 2200:
                return time
        except (ValueError, ArithmeticError):
            pass
        raise ValidationError(
            "is not a date and time from this century or the next. Send {{ $now.toISO() }}."
        )


def _read_time(text: str) -> datetime:
    if epoch := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1 if epoch[1] else 1000), UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if len(text) > 100:
        raise ValueError(text)
    # JavaScript writes "GMT-0500 (Eastern Standard Time)", and dateutil would turn that sign around.
    text = re.sub(r"(?:GMT|UTC)(?=[+-])|\(.*\)|\[.*\]", " ", text)
    year_first = bool(re.match(r"\d{4}", text))
    with warnings.catch_warnings(action="ignore"):
        one = dates.parse(text, default=datetime(2000, 1, 1))  # noqa: DTZ001
        other = dates.parse(text, default=datetime(2004, 3, 3), dayfirst=not year_first)  # noqa: DTZ001
    if one.date() != other.date():
        raise ValidationError("could mean more than one day. Send {{ $now.toISO() }}.")
    return one
