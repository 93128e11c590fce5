"""Why a message was not delivered, and whether trying again can help."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Literal

# passing: try again later. refused: the service will not take this text. permanent: the address is dead.
Nature = Literal["passing", "refused", "permanent"]
LONGEST_WAIT = 24 * 3600


class Failure(Exception):
    """The problem is in our own words: a service's may repeat its secret address, or the message."""

    def __init__(self, problem: str, nature: Nature = "passing", retry_after: float = 0) -> None:
        super().__init__(problem)
        self.problem, self.nature, self.retry_after = problem, nature, retry_after


def from_reply(status: int, headers: Mapping[str, str], body: bytes) -> Failure:
    if status == 429:
        return Failure("The service asked for fewer messages (429).", "passing", _retry_after(headers, body))
    if status >= 500 or status in (408, 409, 423, 425):
        return Failure(f"The service is in trouble ({status}).", "passing", _retry_after(headers, body))
    if status in (400, 413, 422):
        return Failure(f"The service refused the message ({status}). Check the channel's address.", "refused")
    if status in (401, 403):
        return Failure(f"The service denied access ({status}). Check the channel's token.", "permanent")
    if status in (404, 410):
        return Failure(f"The address is gone ({status}): it was deleted, or is turned off.", "permanent")
    if 300 <= status < 400:
        return Failure(f"The address redirects ({status}). Add the one that it leads to.", "permanent")
    return Failure(f"The address takes no messages ({status}). Check it.", "permanent")


def _retry_after(headers: Mapping[str, str], body: bytes) -> float:
    """The header holds seconds or a date. Discord and Telegram each have a place in the body too."""
    waits = [0.0]
    header = headers.get("Retry-After", "")
    with suppress(ValueError):
        waits.append(float(header))
    with suppress(ValueError, OverflowError):
        waits.append(parsedate_to_datetime(header).timestamp() - time.time())
    with suppress(ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        reply = json.loads(body)
        waits.append(float(reply.get("parameters", reply)["retry_after"]))
    return min(max(waits), LONGEST_WAIT)
