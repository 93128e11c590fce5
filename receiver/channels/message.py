"""A message before any service's format, and the ways to fit it into one."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal
from uuid import UUID

from receiver.run import Status

Subject = Literal["incidents", "digest", "test"]


@dataclass(frozen=True, slots=True)
class Channel:
    id: int
    project: str
    kind: str
    label: str
    url: str = field(repr=False)
    secret: str | None = field(repr=False)


@dataclass(frozen=True, slots=True)
class Envelope:
    """What a message has whatever it says."""

    id: UUID  # the same on every retry
    subject: Subject
    project: str
    at: datetime
    receiver_url: str

    @property
    def inbox(self) -> str:
        return f"{self.receiver_url}/incidents"

    def page(self, run_id: UUID | None) -> str:
        return f"{self.receiver_url}/runs/{run_id}" if run_id else self.inbox


@dataclass(frozen=True, slots=True)
class Item:
    text: str
    quotes: Sequence[str] = ()
    link: str | None = None


@dataclass(frozen=True, slots=True)
class Message:
    """Only its links are trusted. A channel shows all other text as plain text."""

    envelope: Envelope
    status: Status
    title: str
    link: str
    items: Sequence[Item] = ()  # the last are left out where there is no room
    unlisted: int = 0  # items that were left out already
    facts: Mapping[str, str] = field(default_factory=dict)
    data: Mapping[str, object] = field(default_factory=dict)  # the same, for programs


# Where a chat service would see a mention, a tag, a link, a bare domain or a bot's command.
_LIVE = re.compile(
    r"(?<=[@<])(?=\S)|(?<=\])(?=\()|(?<=:)(?=//)|(?<=\w\.)(?=[^\W\d]{2})|(?<=(?<!\S)/)(?=[a-zA-Z])"
)
_ADDRESS = re.compile(r"(?<![\d.,])(\d{1,3}\.\d{1,3}\.\d{1,3}\.)(?=\d{1,3}[:/])")


def inert(text: str) -> str:
    """Text that looks the same, but pings nobody and links nowhere: a zero-width space breaks each up."""
    return _ADDRESS.sub("\\1\u200b", _LIVE.sub("\u200b", text))


def length(text: str) -> int:
    """Services count in UTF-16, where an emoji is two."""
    return len(text.encode("utf-16-le")) // 2


def listing(
    message: Message, show: Callable[[Item], str], room: int, size: Callable[[str], int]
) -> list[str]:
    """As many of the items as there is room for, and a count of the rest."""
    shown: list[str] = []
    room -= len("And 1,000,000 more.")
    for item in message.items:
        text = show(item)
        room -= size(text) + 2
        if room < 0:
            break
        shown.append(text)
    rest = len(message.items) - len(shown) + message.unlisted
    return [*shown, f"And {rest:,} more."] if rest else shown


def plain(text: str) -> str:
    """For services that are sent no markup. Some of them read Markdown in any text."""
    return inert(text).replace("`", "ˋ")


def as_text(message: Message, room: int, size: Callable[[str], int] = length) -> str:
    """All but the title."""

    def show(item: Item) -> str:
        lines = [plain(item.text), *(f"“{plain(quote)}”" for quote in item.quotes), item.link]
        return "\n".join(filter(None, lines))

    lines = [*(f"{name}: {plain(value)}" for name, value in message.facts.items()), message.link]
    while size(end := "\n".join(lines)) > room - 30 and len(lines) > 1:
        lines.remove(max(lines[:-1], key=len))
    return "\n\n".join([*listing(message, show, room - size(end) - 2, size), end])
