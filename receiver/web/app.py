"""The Flask application."""

import logging
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from flask import Flask, Response
from werkzeug.exceptions import HTTPException

from receiver import logs
from receiver.store.database import UNAVAILABLE, Database
from receiver.web import api, ingest, pages
from receiver.web.replies import problem, reply

if TYPE_CHECKING:
    from _typeshed.wsgi import StartResponse, WSGIApplication, WSGIEnvironment

log = logging.getLogger("flightlog.web")


def create_app(db: Database, url: str, workflow_url: str | None = None) -> Flask:
    """Our address as people see it, and as n8n does. Views find the arguments in `current_app.config`."""
    app = Flask("receiver.web", static_folder=None)
    app.config.update(DB=db, URL=url, WORKFLOW_URL=workflow_url or url)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    for blueprint in (ingest.blueprint, api.blueprint, pages.blueprint):
        app.register_blueprint(blueprint)
    app.add_url_rule("/openapi.json", "openapi", _openapi)
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(Exception, _failure)
    app.wsgi_app = _logged(app.wsgi_app)  # type: ignore[method-assign, assignment]
    return app


def _openapi() -> Response:
    from receiver.web import openapi  # apispec is loaded only where someone asks

    return reply(openapi.document())


def _refusal(error: HTTPException) -> Response:
    refusal = problem(error.code or 500, error.description or "")
    refusal.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return refusal


def _failure(error: Exception) -> Response:
    if isinstance(error, UNAVAILABLE):
        refusal = problem(
            503, "Postgres is down, full or too busy. Send this again shortly: a run is never stored twice."
        )
        refusal.headers["Retry-After"] = "2"
        return refusal
    log.exception("A request failed")
    return problem(500, "Flightlog failed. Its log says where.")


def _logged(application: "WSGIApplication") -> "WSGIApplication":
    """Log one line a request. It names the route and not the path, which may hold a search or a token."""

    def logged(environ: "WSGIEnvironment", start_response: "StartResponse") -> Iterable[bytes]:
        started = time.perf_counter()

        def start(status: str, *rest: Any) -> Callable[[bytes], object]:
            rule = getattr(environ.get("werkzeug.request"), "url_rule", None)
            logs.event(
                method=environ["REQUEST_METHOD"],
                route=rule and rule.rule,
                status=int(status[:3]),
                ms=round((time.perf_counter() - started) * 1000, 1),
                **environ.get("flightlog.log", {}),
            )
            return start_response(status, *rest)

        return application(environ, start)

    return logged
