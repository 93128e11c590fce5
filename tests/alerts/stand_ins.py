"""Chat services on loopback, each enforcing the limits that its documentation gives."""

import html
import json
import re
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks.webhooks import Webhook as Signer
from standardwebhooks.webhooks import WebhookVerificationError

HANG = "hang"


@dataclass
class Request:
    path: str
    headers: dict
    body: bytes
    at: float

    @property
    def json(self):
        return json.loads(self.body)


def units(text):
    return len(text.encode("utf-16-le")) // 2


class StandIn:
    """Answers with `script` first: statuses, (status, headers, body) or HANG. Then it takes what is valid."""

    kind = "apprise"
    spacing = 0  # seconds that must pass between two messages

    def __init__(self):
        self.requests, self.accepted, self.script = [], [], deque()
        self.released, self.port, self.server = threading.Event(), 0, None

    def __enter__(self):
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                size = int(self.headers["Content-Length"])
                if len(body := self.rfile.read(size)) < size:
                    return
                request = Request(self.path, dict(self.headers), body, time.monotonic())
                stand_in.requests.append(request)
                status, headers, reply = stand_in.answer(request)
                reply = reply.encode() if isinstance(reply, str) else json.dumps(reply).encode()
                with suppress(OSError):
                    self.send_response(status)
                    for name, value in {**headers, "Content-Length": len(reply)}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(reply)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.port = self.server.server_port
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.server.shutdown()
        self.server.server_close()

    def refusing(self):
        """Keep the port but stop listening, until the socket is closed and the stand-in is entered again."""
        self.__exit__()
        holder = socket.socket()
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", self.port))
        return holder

    @property
    def origin(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def texts(self):
        """What a reader would see of each accepted message."""
        return [self.read(request.json).replace("\u200b", "") for request in self.accepted]

    def answer(self, request):
        if self.script:
            reply = self.script.popleft()
            if reply == HANG:
                self.released.wait()
                return 504, {}, ""
            return (reply, {}, f"No such address: {request.path}") if isinstance(reply, int) else reply
        if self.accepted and request.at - self.accepted[-1].at < self.spacing:
            return self.slow_down(1)
        if not self.valid(request):
            return 400, {}, "invalid_payload"
        self.accepted.append(request)
        return 200, {}, "ok"

    def slow_down(self, seconds):
        return 429, {"Retry-After": seconds}, "rate_limited"

    def live(self, request):
        """The pings and links that the service would make of a message."""
        return re.findall(
            r"@everyone|<!\w+>|https?://[^\s<)]+|\w+\.(?:com|example)\b|`", self.read(request.json)
        )


class Discord(StandIn):
    kind = "discord"
    spacing = 0.4

    @property
    def url(self):
        return f"{self.origin}/api/webhooks/1/s3cret"

    def slow_down(self, seconds):
        return 429, {}, {"message": "You are being rate limited.", "retry_after": seconds, "global": False}

    def valid(self, request):
        embeds = request.json.get("embeds", [])
        parts = [part for embed in embeds for part in self.parts(embed)]
        return (
            "wait=true" in request.path
            and units(request.json.get("content", "")) <= 2000
            and 0 < len(embeds) <= 10
            and all(len(embed["fields"]) <= 25 for embed in embeds)
            and all(0 < units(text.strip()) <= limit for text, limit in parts)
            and sum(units(text) for text, _ in parts) <= 6000
        )

    def parts(self, embed):
        yield from [(embed["title"], 256), (embed["description"], 4096), (embed["footer"]["text"], 2048)]
        for field in embed["fields"]:
            yield from [(field["name"], 256), (field["value"], 1024)]

    def markup(self, body):
        (embed,) = body["embeds"]
        facts = (f"{field['name']}: {field['value']}" for field in embed["fields"])
        return "\n".join([embed["title"], embed["description"], *facts])

    def read(self, body):
        return re.sub(r"\\(.)", r"\1", self.markup(body))

    def live(self, request):
        pings = [] if request.json.get("allowed_mentions") == {"parse": []} else ["mentions are allowed"]
        unescaped = re.sub(r"\\.", "", self.markup(request.json))
        return pings + re.findall(r"@everyone|<[@!#]|\]\(|https?://[^\s<)]+|[`*~|]", unescaped)


class Slack(StandIn):
    spacing = 1
    url = "slack://T000/B000/s3cret"

    def valid(self, request):
        return units(self.markup(request.json)) <= 4000

    def markup(self, body):
        (attachment,) = body["attachments"]
        return f"{attachment['title']}\n{attachment['text']}"

    def read(self, body):
        return html.unescape(self.markup(body))

    def live(self, request):
        return super().live(request) + re.findall(r"[<>]|&(?!amp;|lt;|gt;)", self.markup(request.json))


class Telegram(StandIn):
    spacing = 1
    url = "tgram://123456789:s3cret/42"

    def slow_down(self, seconds):
        return 429, {}, {"ok": False, "error_code": 429, "parameters": {"retry_after": seconds}}

    def valid(self, request):
        body = request.json
        parses = body["parse_mode"] == "HTML" and not re.search("[<>]", re.sub("</?b>", "", body["text"]))
        return parses and 0 < units(self.read(body)) <= 4096

    def read(self, body):
        return html.unescape(re.sub("</?b>", "", body["text"]))


class Webhook(StandIn):
    kind = "webhook"
    secret = None

    @property
    def url(self):
        return f"{self.origin}/webhook/s3cret"

    def valid(self, request):
        with suppress(WebhookVerificationError):
            return bool(Signer(self.secret).verify(request.body, request.headers))
        return False

    def read(self, body):
        return f"{body['data']['title']}\n{body['data']['text']}"

    def learn_secret(self, printed):
        self.secret = re.search(r"whsec_\S+", printed)[0]


class Json(StandIn):
    """What Apprise's json:// posts to."""

    @property
    def url(self):
        return f"json://127.0.0.1:{self.port}/s3cret"

    def valid(self, request):
        return True

    def read(self, body):
        return f"{body['title']}\n{body['message']}"
