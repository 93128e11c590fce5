"""The read API, and closing incidents."""

from typing import Any
from uuid import UUID

import msgspec
from flask import Blueprint, Response, abort, g, request

from receiver.run import Problem
from receiver.store import incidents, run_log
from receiver.store.filters import Place, read_choice, read_cursor
from receiver.web import access, bearer
from receiver.web.replies import problem, reply

DEFAULT_LIMIT = 50
MAX_LIMIT = 500

blueprint = Blueprint("api", __name__, url_prefix="/v1")


class Resolution(msgspec.Struct, forbid_unknown_fields=True):
    note: str | None = None


class Dismissal(Resolution):
    known_facts: list[str] = []


@blueprint.before_request
def _authorize() -> None:
    secret = bearer.secret()
    request.max_content_length = access.MAX_BODY
    with access.transaction() as session:
        g.key = bearer.authorize(session, secret, "admin" if request.method == "POST" else "read")


@blueprint.errorhandler(Problem)
def _refuse(error: Problem) -> Response:
    return problem(422, str(error))


@blueprint.get("/runs")
def list_runs() -> Response:
    filters, after = access.filters(), read_cursor(request.args.get("cursor"), UUID)
    with access.transaction() as session:
        return _page("runs", *run_log.whole_page(session, filters, after, _limit()))


@blueprint.get("/runs/<uuid:run_id>")
def get_run(run_id: UUID) -> Response:
    with access.transaction() as session:
        return reply(access.run(session, run_id))


@blueprint.get("/incidents")
def list_incidents() -> Response:
    filters, after = access.filters(), read_cursor(request.args.get("cursor"), int)
    state = read_choice("state", request.args.get("state"), incidents.STATES)
    with access.transaction() as session:
        found = incidents.page(session, filters, state, request.args.get("kind"), after, _limit())
    return _page("incidents", *found)


@blueprint.get("/incidents/<int:incident_id>")
def get_incident(incident_id: int) -> Response:
    with access.transaction() as session:
        return reply(access.incident(session, incident_id))


@blueprint.post("/incidents/<int:incident_id>/resolve")
def resolve_incident(incident_id: int) -> Response:
    return _close(incident_id, "resolved", _body(Resolution).note, [])


@blueprint.post("/incidents/<int:incident_id>/dismiss")
def dismiss_incident(incident_id: int) -> Response:
    body = _body(Dismissal)
    return _close(incident_id, "dismissed", body.note, body.known_facts)


def _close(incident_id: int, state: incidents.Closed, note: str | None, known_facts: list[str]) -> Response:
    with access.transaction() as session:
        incident = access.incident(session, incident_id)
        return reply(incidents.close(session, incident, state, g.key.name, note, known_facts))


def _body(kind: type[Resolution]) -> Any:
    try:
        return msgspec.json.decode(request.get_data().strip() or b"{}", type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        abort(422, f'The body must be empty, or JSON such as {{"note": "Renewed the credential."}}: {error}.')


def _limit() -> int:
    text = request.args.get("limit") or str(DEFAULT_LIMIT)
    if not (text.isdecimal() and len(text) < 10 and 0 < int(text) <= MAX_LIMIT):
        raise Problem(f"limit must be a whole number from 1 to {MAX_LIMIT}.")
    return int(text)


def _page(name: str, rows: object, following: Place[Any] | None) -> Response:
    return reply({name: rows, "next_cursor": following and following.cursor})
