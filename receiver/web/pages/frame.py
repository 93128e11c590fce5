"""What all pages share: headers, error pages, and the helpers that templates use."""

from datetime import UTC, datetime
from http import HTTPStatus
from urllib.parse import urlsplit

import psycopg
from flask import Blueprint, Response, abort, current_app, g, render_template, request, url_for
from werkzeug.exceptions import HTTPException

from receiver import wording
from receiver.run import Problem
from receiver.store import incidents, projects
from receiver.store.database import UNAVAILABLE, Session
from receiver.web import access

MOST_COUNTED = 1000  # open incidents
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # an address may hold a search
}


def attach(blueprint: Blueprint) -> None:
    blueprint.before_request(_refuse_other_sites)
    blueprint.after_request(_add_headers)
    for kind in (HTTPException, Problem, *UNAVAILABLE):
        blueprint.register_error_handler(kind, _error_page)
    for helper in (
        wording.kind,
        wording.dollars,
        wording.cost,
        wording.plural,
        wording.shorten,
        when,
        ago,
        figure,
    ):
        blueprint.add_app_template_filter(helper)
    blueprint.add_app_template_global(link)


def in_view(session: Session) -> list[str]:
    """The projects that this page is about. It also notes in `g` what the top bar shows."""
    own, chosen = access.own_project(), access.filters().project
    g.projects = [own] if own else projects.names(session)
    if chosen and chosen not in g.projects:
        abort(404, f"There is no project called {wording.shorten(chosen, 100)}.")
    g.project = None if own else chosen
    shown = [chosen] if chosen else list(g.projects)
    g.open_incidents = count_label(incidents.count_open(session, shown, MOST_COUNTED))
    return shown


def count_label(count: int) -> str:
    return f"{count - 1}+" if count == MOST_COUNTED else str(count)


def link(page: str, **values: object) -> str:
    """The address of a page, keeping to the project that an admin has chosen."""
    given = {"project": g.get("project"), **values}
    return url_for(f"pages.in.{page}", **{name: value for name, value in given.items() if value})


def when(time: datetime) -> str:
    return f"{time.day} {time:%b %Y, %H:%M}"


def ago(time: datetime) -> str:
    seconds = (datetime.now(UTC) - time).total_seconds()
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{wording.plural(int(seconds // length), unit)} ago"
    return "just now" if seconds > -60 else when(time)


def figure(count: int | None) -> str:
    return "unknown" if count is None else f"{count:,}"


def _refuse_other_sites() -> None:
    """This also guards the sign-in form, which has no sign-in yet to tie a token to."""
    request.max_content_length = access.MAX_BODY
    if request.method != "POST":
        return
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    # Browsers send Sec-Fetch-Site only over HTTPS and to localhost.
    ours = (request.host, request.headers.get("X-Forwarded-Host"), urlsplit(current_app.config["URL"]).netloc)
    if site not in ("same-origin", "none") and (site or (origin and origin.partition("://")[2] not in ours)):
        abort(403, "This form was sent from another site. Behind a proxy, set FLIGHTLOG_URL to this address.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _error_page(error: Exception) -> Response:
    status, detail, headers = 422, str(error), []
    if isinstance(error, HTTPException):
        status, detail, headers = error.code or 500, error.description or "", error.get_headers()
    elif isinstance(error, psycopg.Error):
        status, detail = 503, "Postgres is down, full or too busy. Try again shortly."
        headers = [("Retry-After", "2")]
    return Response(
        render_template("error.html", title=HTTPStatus(status).phrase, detail=detail), status, headers
    )
