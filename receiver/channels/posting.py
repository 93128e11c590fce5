"""One POST of JSON, for the channels that we speak to ourselves."""

import ssl
from collections.abc import Mapping
from functools import cache

from receiver.channels.failure import Failure, from_reply
from receiver.run import Problem

TIMEOUT = 10


def host(url: str, example: str) -> str:
    import httpx

    try:
        parsed = httpx.URL(url)
        usable = parsed.scheme in ("http", "https") and parsed.host and 0 < (parsed.port or 80) < 65536
    except (httpx.InvalidURL, UnicodeError):
        usable = False
    if not usable or any(character.isspace() for character in url):
        raise Problem(f"That is not a web address. Give a whole one, such as {example}.")
    return parsed.host


def post(
    url: str, body: bytes, headers: Mapping[str, str] | None = None, query: Mapping[str, str] | None = None
) -> None:
    import httpx

    address = httpx.URL(url).copy_merge_params(query) if query else url
    sent = {"Content-Type": "application/json", "User-Agent": "Flightlog", **(headers or {})}
    try:
        with httpx.stream(
            "POST", address, content=body, headers=sent, timeout=TIMEOUT, verify=_tls()
        ) as reply:
            if not reply.is_success:
                raise from_reply(reply.status_code, reply.headers, next(reply.iter_bytes(4096), b""))
    except httpx.TimeoutException:
        raise Failure("The service did not answer in time.") from None
    except httpx.ConnectError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise Failure(
                "The service's certificate is not trusted. Renew it, or set SSL_CERT_FILE."
            ) from None
        raise Failure("The service could not be reached.") from None
    except httpx.HTTPError:
        raise Failure("The connection to the service broke.") from None


@cache
def _tls() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()
