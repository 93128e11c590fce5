"""n8n's executions API, with its paging and its way of hiding running executions."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "stand-in-n8n-key"
LISTED = ("id", "status", "mode", "startedAt", "stoppedAt", "workflowId")


class StandIn:
    def __init__(self):
        self.executions = {}  # by id: its summary, and the JSON of it whole
        self.requests = []
        self.key = KEY
        self.fault = lambda path, query: None  # a (status, headers, body) to answer with instead

    def add(self, *executions):
        for execution in executions:
            summary = {name: execution[name] for name in LISTED}
            self.executions[int(execution["id"])] = summary, json.dumps(execution).encode()

    def answer(self, path, query, key):
        self.requests.append((path, query))
        if fault := self.fault(path, query):
            return fault
        if key != self.key:
            return 401, {}, b'{"message":"unauthorized"}'
        if path == "/api/v1/executions":
            return 200, {}, self._page(query)
        wanted = path.removeprefix("/api/v1/executions/")
        if wanted.isdigit() and int(wanted) in self.executions:
            return 200, {}, self._shown(int(wanted), query)
        return 404, {}, b'{"message":"Not Found"}'

    def _shown(self, id, query):
        summary, whole = self.executions[id]
        return whole if query.get("includeData") == "true" else json.dumps(summary).encode()

    def _page(self, query):
        cursor = json.loads(base64.b64decode(query["cursor"])) if "cursor" in query else {}
        limit, status = min(int(cursor.get("limit") or query.get("limit", 100)), 250), query.get("status")
        last, ids = int(cursor.get("lastId", 1 << 62)), []
        for id in sorted(self.executions, reverse=True):
            state = id < last and self.executions[id][0]["status"]
            if state and (state == status if status else state != "running"):
                ids.append(id)
                if len(ids) > limit:
                    break
        following = None
        if len(ids) > limit:
            place = {"lastId": str(ids[limit - 1]), "limit": limit}
            following = base64.b64encode(json.dumps(place).encode()).decode()
        shown = b",".join(self._shown(id, query) for id in ids[:limit])
        return b'{"data":[%b],"nextCursor":%b}' % (shown, json.dumps(following).encode())

    def __enter__(self):
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_GET(self):
                url = urlsplit(self.path)
                key = self.headers["X-N8N-API-KEY"]
                status, headers, body = stand_in.answer(url.path, dict(parse_qsl(url.query)), key)
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(body)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # sync hangs up on a reply that is too large
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
