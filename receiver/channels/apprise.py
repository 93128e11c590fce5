"""Slack, Telegram, e-mail, Teams and the rest, through Apprise."""

import html
import logging
import re
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any

from receiver.channels.failure import Failure, from_reply
from receiver.channels.message import Channel, Message, as_text, length, plain
from receiver.run import Problem

if TYPE_CHECKING:
    from apprise import NotifyBase
    from requests import Response

LONGEST = 3800  # where a service allows more, it is still a chat message
TYPES = {"flagged": "failure", "review": "warning", "unchecked": "warning", "clean": "info"}

# Slack's bot API tells of a dead token or channel in a 200.
_DEAD_IN_SLACK = re.compile(
    rb'"error":\s*"(invalid_auth|not_authed|token_revoked|token_expired|account_inactive|missing_scope'
    rb'|channel_not_found|not_in_channel|is_archived)"'
)
_replies: "ContextVar[list[Response]]" = ContextVar("replies")


def label(url: str) -> str:
    """The service's name, since what stands for the host in these addresses is often a token."""
    return str(_service(url).service_name)


def send(channel: Channel, message: Message) -> None:
    try:
        service = _service(channel.url)
    except Problem as problem:
        raise Failure(str(problem), "permanent") from None
    title = plain(message.title)
    body = as_text(message, min(service.body_maxlen or LONGEST, LONGEST) - _size(title) - 10, _size)
    _listen()
    replies: list[Response] = []
    _replies.set(replies)
    # Told that the body is text, Apprise escapes it for each service. Left to split, it would send several.
    if service.notify(
        title=title, body=body, body_format="text", notify_type=TYPES[message.status], overflow="upstream"
    ):
        return
    for reply in reversed(replies):
        if reply.status_code >= 400:
            raise from_reply(reply.status_code, reply.headers, reply.content)
        if dead := _DEAD_IN_SLACK.search(reply.content):
            raise Failure(f"Slack answered {dead[1].decode()}. Check the token and channel.", "permanent")
    raise Failure("The service could not be reached, or did not take the message.")


def _service(url: str) -> "NotifyBase":
    from apprise import Apprise, AppriseAsset

    logging.getLogger("apprise").disabled = True  # it logs addresses
    asset = AppriseAsset(app_id="Flightlog", app_desc="Flightlog", image_url_mask="", image_url_logo="")
    service = Apprise.instantiate(url, asset=asset)
    if service is None or not service.enabled:
        raise Problem(
            "Apprise cannot use that address. It takes such as slack://TOKEN_A/TOKEN_B/TOKEN_C, "
            "tgram://BOT_TOKEN/CHAT_ID or mailtos://USER:PASSWORD@example.com. "
            "For a plain web address, add a webhook channel."
        )
    return service


def _size(text: str) -> int:
    return length(html.escape(text))


@cache
def _listen() -> None:
    """Apprise says only whether it worked, so the status and Retry-After are read from its HTTP library."""
    from requests import Session

    send_unheard = Session.send

    def send_heard(self: Session, request: Any, **options: Any) -> "Response":
        reply = send_unheard(self, request, **options)
        if (replies := _replies.get(None)) is not None:
            if reply.status_code == 429:  # or some of its services would sleep, and send after we gave up
                raise from_reply(429, reply.headers, reply.content)
            replies.append(reply)
        return reply

    Session.send = send_heard  # type: ignore[method-assign]
