"""A client for n8n's executions API. No error of its own holds the key, or anything that n8n replied."""

import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from urllib.parse import urlsplit

import httpx
from msgspec import Raw

from receiver.intake.execution.shapes import Entry, Execution, Page, Summary, Unreadable, decode
from receiver.run import Problem

PAGE_SIZE = 50  # n8n builds a page in its own memory
MAX_PAGE_BYTES = 16 * 1024 * 1024
MAX_BYTES = 128 * 1024 * 1024
PATIENCE = 20  # seconds of 429s that one request waits out
_NEW_KEY = "Make a key in n8n under Settings > n8n API, and run `flightlog connect` with it."

_tls = cache(ssl.create_default_context)


class Busy(Problem):
    def __init__(self, seconds: float) -> None:
        super().__init__("n8n answers 429, too many requests. Sync will go on when it allows.")
        self.seconds = seconds


class Rejected(Problem):
    """n8n is there, and could not answer this one request."""

    def __init__(self, status: int | None, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def base_url(address: str) -> str:
    """n8n's own address, from that of its API or of a page in its editor."""
    with suppress(ValueError, httpx.InvalidURL):
        url = urlsplit(address.strip())
        if url.scheme in ("http", "https") and httpx.URL(url.geturl()).host and url.port != 0:
            if url.username is not None:
                raise Problem("Leave the user and password out of n8n's address: sync uses an API key.")
            path = f"{url.path}/"
            for page in ("/api/v1/", "/home/", "/workflow/", "/settings/", "/projects/"):
                path = path.partition(page)[0] + "/" if page in path else path
            return f"{url.scheme}://{url.netloc}{path.rstrip('/')}"
    raise Problem("Give n8n's whole address, such as https://n8n.example.com or http://127.0.0.1:5678.")


class Api:
    def __init__(self, url: str, key: str) -> None:
        if not (key and key.isascii() and key.isprintable()):
            raise Problem(f"That is not an n8n API key. {_NEW_KEY}")
        self.url = url
        # With no redirects and no proxy from the environment, the key goes to this one host.
        self._http = httpx.Client(
            headers={"X-N8N-API-KEY": key, "Accept": "application/json", "User-Agent": "flightlog"},
            timeout=httpx.Timeout(30, connect=5),
            verify=_tls(),
            trust_env=False,
        )

    def close(self) -> None:
        self._http.close()

    def newest(self) -> Summary | None:
        return next(iter(self._summaries(limit=1)[0]), None)

    def listed(self, status: str | None = None) -> Iterator[tuple[str, Summary]]:
        """Newest first, each with its page's cursor. n8n leaves the running ones out unless asked for them."""
        cursor, seen = "", set()
        while cursor not in seen:
            seen.add(cursor)
            found, following = self._summaries(
                limit=250 if status else PAGE_SIZE, cursor=cursor, status=status
            )
            yield from ((cursor, summary) for summary in found)
            if not following:
                return
            cursor = following
        raise Problem(f"{self.url} lists the same page again and again. Have its proxy pass the query on.")

    def page(self, cursor: str) -> dict[int, Raw]:
        """The executions of one page with their data, by id. None of them, if that is too much at once."""
        with suppress(Rejected, Unreadable):
            body = self._get("", MAX_PAGE_BYTES, limit=PAGE_SIZE, cursor=cursor, includeData="true")
            return {decode(raw, Entry).id: raw for raw in decode(body, Page).data}
        return {}

    def execution(self, execution_id: int) -> Execution | None:
        """None if n8n no longer has it."""
        path = f"/{execution_id}"
        try:
            found = decode(self._get(path, MAX_BYTES, includeData="true"), Execution)
            if found.data_too_large_to_display:
                if (found.json_size_bytes or 0) > MAX_BYTES:
                    raise _too_large(MAX_BYTES)
                found = decode(
                    self._get(path, MAX_BYTES, includeData="true", ignoreDataSizeLimit="true"), Execution
                )
        except Rejected as error:
            self.newest()  # raises if the fault is not this execution's
            if error.status == 404:
                return None
            raise Unreadable(str(error)) from None
        return found

    def _summaries(self, **query: str | int | None) -> tuple[list[Summary], str | None]:
        try:
            page = decode(self._get("", MAX_PAGE_BYTES, **query), Page)
            return list(map(_summary, page.data)), page.next_cursor
        except Unreadable:
            raise Problem(
                f"{self.url} does not answer as n8n's API does. Give the address of n8n's editor, "
                "and let /api/v1 past any login page in front of it."
            ) from None

    def _get(self, path: str, max_bytes: int, **query: str | int | None) -> bytearray:
        url, given = f"{self.url}/api/v1/executions{path}", {name: v for name, v in query.items() if v}
        waited = 0.0
        while True:
            try:
                with self._http.stream("GET", url, params=given) as response:
                    if response.status_code == 200:
                        return _body(response, max_bytes)
            except (httpx.ReadTimeout, httpx.ReadError, httpx.RemoteProtocolError, httpx.DecodingError):
                raise Rejected(
                    None, f"n8n at {self.url} did not finish its reply. See n8n's own log."
                ) from None
            except httpx.HTTPError as error:
                raise Problem(
                    f"n8n at {self.url} cannot be reached ({error}). Start it, or run `flightlog connect` "
                    "with the address at which this machine sees it."
                ) from None
            if response.status_code != 429:
                raise self._refusal(response)
            pause = max(_retry_after(response), waited, 0.25)
            if (waited := waited + pause) > PATIENCE:
                raise Busy(pause)
            time.sleep(pause)

    def _refusal(self, response: httpx.Response) -> Problem:
        status = response.status_code
        if status == 401:
            return Problem(f"n8n refused the API key (401): it is wrong or has expired. {_NEW_KEY}")
        if status == 403:
            return Problem(
                f"The API key needs the scopes execution:list and execution:read (403). {_NEW_KEY}"
            )
        if response.next_request:
            target = response.next_request.url
            return Problem(
                f"{self.url} redirects to {target.scheme}://{target.netloc.decode()}, and the key is sent to no "
                "other address. If n8n is there, run `flightlog connect` with that address."
            )
        fix = "Check the address, and that n8n's public API is on." if status == 404 else "See n8n's own log."
        return Rejected(status, f"n8n at {self.url} answered {status}. {fix}")


def _summary(raw: Raw) -> Summary:
    try:
        return decode(raw, Summary)
    except Unreadable:  # reading it will report what is wrong
        return Summary(decode(raw, Entry).id, "error")


def _body(response: httpx.Response, max_bytes: int) -> bytearray:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > max_bytes:
            raise _too_large(max_bytes)
    return body


def _too_large(max_bytes: int) -> Unreadable:
    return Unreadable(f"It is over {max_bytes >> 20} MiB. Move the agent into a sub-workflow of its own.")


def _retry_after(response: httpx.Response) -> float:
    with suppress(ValueError):
        if (seconds := float(response.headers.get("Retry-After", ""))) >= 0:
            return min(seconds, 3600)
    return 0
