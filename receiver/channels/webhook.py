"""JSON for programs, signed as Standard Webhooks specifies."""

import base64
import secrets
from datetime import UTC, datetime

import msgspec

from receiver.channels import posting
from receiver.channels.message import Channel, Message, as_text, plain

TYPES = {"incidents": "incidents.opened", "digest": "digest.daily", "test": "channel.test"}
TEXT_LIMIT = 1800  # a workflow can pass the text on to any chat service

_encoder = msgspec.json.Encoder(decimal_format="number")


def label(url: str) -> str:
    return posting.host(url, "https://n8n.example.com/webhook/flightlog")


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def send(channel: Channel, message: Message) -> None:
    from standardwebhooks.webhooks import Webhook

    envelope, now = message.envelope, datetime.now(UTC)
    data = {
        "project": envelope.project,
        "title": plain(message.title),
        "text": as_text(message, TEXT_LIMIT),
        "url": message.link,
        **message.data,
    }
    body = _encoder.encode({"type": TYPES[envelope.subject], "timestamp": envelope.at, "data": data})
    headers = {
        "webhook-id": str(envelope.id),
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(channel.secret or "").sign(str(envelope.id), now, body.decode()),
    }
    posting.post(channel.url, body, headers)
