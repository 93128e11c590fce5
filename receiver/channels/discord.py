"""Discord: one embed a message."""

import re

import msgspec

from receiver.channels import posting
from receiver.channels.message import Channel, Item, Message, inert, length, listing

TITLE_LIMIT = 256
FIELD_LIMIT = 1024
DESCRIPTION_LIMIT = 4096
EMBED_LIMIT = 6000
COLOURS = {"flagged": 0xD92D20, "review": 0xF79009, "unchecked": 0x667085, "clean": 0x12B76A}

# A lone underscore inside a word, as in Order_Lookup, is no markup.
_MARKUP = re.compile(r"[\\*~`|\[\]<>]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])|^[#-]")


def label(url: str) -> str:
    return posting.host(url, "https://discord.com/api/webhooks/ID/TOKEN")


def send(channel: Channel, message: Message) -> None:
    body = {"username": "Flightlog", "embeds": [_embed(message)], "allowed_mentions": {"parse": []}}
    # Without wait, Discord answers 204 to a message that it then drops.
    posting.post(channel.url, msgspec.json.encode(body), query={"wait": "true"})


def _embed(message: Message) -> dict[str, object]:
    title, footer = _fitted(message.title, TITLE_LIMIT), message.envelope.project
    facts = {name: _fitted(value, FIELD_LIMIT) for name, value in message.facts.items()}
    taken = length("".join([title, footer, *facts, *facts.values()]))
    room = min(DESCRIPTION_LIMIT, EMBED_LIMIT - taken) - length(message.link) - 2
    return {
        "title": title,
        # The link is not the embed's url: Discord refuses one whose host has no dot, as in Docker.
        "description": "\n\n".join([*listing(message, _show, room, length), message.link]),
        "color": COLOURS[message.status],
        "fields": [
            {"name": name, "value": value, "inline": len(value) < 40} for name, value in facts.items()
        ],
        "footer": {"text": footer},
        "timestamp": message.envelope.at,
    }


def _show(item: Item) -> str:
    lines = [_escape(item.text), *(f"> {_escape(quote)}" for quote in item.quotes), item.link]
    return "\n".join(filter(None, lines))


def _fitted(text: str, limit: int) -> str:
    while length(escaped := _escape(text)) > limit:  # escaping can make it three times as long
        text = f"{text[:-10]}…"
    return escaped


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", inert(text))
