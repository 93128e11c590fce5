"""What a reader asks for. The pages, the API and the commands all take these filters."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Generic, NamedTuple, TypeVar

from receiver.jsontext import storable
from receiver.run import WORST_FIRST, Problem

Id = TypeVar("Id")

MAX_SEARCH = 500
MEANINGS = {
    "q": "Part of a question, answer, error or metadata value; or a run, execution or session id.",
    "project": "Only this project.",
    "workflow": "Only this workflow, by name or id.",
    "status": "Only this status: flagged, review, unchecked or clean.",
    "tool": "Only runs that called this tool.",
    "since": "From this day (2026-03-01) or time (2026-03-01T09:30) on.",
    "until": "Up to and including this day, or before this time.",
}
_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True, slots=True)
class Filters:
    q: str | None = None
    project: str | None = None
    workflow: str | None = None
    status: str | None = None
    tool: str | None = None
    since: datetime | None = None  # a time without an offset is in the log's zone
    until: datetime | None = None  # not included


class Place(NamedTuple, Generic[Id]):
    """A row's place in a list that runs from the newest to the oldest."""

    time: datetime
    id: Id

    @property
    def cursor(self) -> str:
        return f"{(self.time - _EPOCH) // _MICROSECOND}_{self.id}"


def read_filters(given: Mapping[str, str | None]) -> Filters:
    """A blank filter is no filter."""
    texts = {name: storable(given.get(name) or "").strip() or None for name in MEANINGS}
    if len(texts["q"] or "") > MAX_SEARCH:
        raise Problem(f"The search is over {MAX_SEARCH} characters. A few words of it are enough.")
    return Filters(
        q=texts["q"],
        project=texts["project"],
        workflow=texts["workflow"],
        status=read_choice("status", texts["status"], WORST_FIRST),
        tool=texts["tool"],
        since=_read_time("since", texts["since"], 0),
        until=_read_time("until", texts["until"], 1),
    )


def read_choice(name: str, text: str | None, choices: Sequence[str]) -> str | None:
    if text and text.lower() not in choices:
        raise Problem(f"{name} must be one of {', '.join(choices)}.")
    return text.lower() if text else None


def read_cursor(text: str | None, read_id: Callable[[str], Id]) -> Place[Id] | None:
    if not text:
        return None
    with suppress(ValueError):
        if match := re.fullmatch(r"([0-9]{1,17})_([0-9a-f-]{1,36})", text):
            return Place(_EPOCH + int(match[1]) * _MICROSECOND, read_id(match[2]))
    raise Problem("cursor is not one of ours. Send next_cursor as it came, or leave it out to start again.")


def _read_time(name: str, text: str | None, days_later: int) -> datetime | None:
    if text is None:
        return None
    with suppress(ValueError, OverflowError):
        return datetime.combine(date.fromisoformat(text) + timedelta(days_later), time())
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment
    raise Problem(
        f"{name} must be a day such as 2026-03-01, or a time such as 2026-03-01T09:30:00Z. "
        "In a URL, write + as %2B."
    )
