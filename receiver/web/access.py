"""What the caller of the read API or of a page may see and do. Its key is in `g.key`."""

from contextlib import AbstractContextManager
from dataclasses import replace
from uuid import UUID

from flask import abort, current_app, g, request

from receiver.store import incidents, run_log
from receiver.store.database import Row, Session
from receiver.store.filters import Filters, read_filters

MAX_BODY = 64 * 1024


def transaction() -> AbstractContextManager[Session]:
    opened: AbstractContextManager[Session] = current_app.config["DB"].transaction()
    return opened


def own_project() -> str | None:
    """The one project that the caller sees. None for an admin, who sees all."""
    return None if g.key.role == "admin" else str(g.key.project)


def filters() -> Filters:
    asked, own = read_filters(request.args), own_project()
    if own and asked.project not in (None, own):
        abort(403, f"This key reads only the project {own}. An admin key reads all.")
    return replace(asked, project=own or asked.project)


def run(session: Session, run_id: UUID) -> Row:
    return run_log.get(session, run_id, own_project()) or abort(404, "This key sees no run with that id.")


def incident(session: Session, incident_id: int) -> Row:
    found = incidents.get(session, incident_id, own_project())
    return found or abort(404, "This key sees no incident with that id.")
