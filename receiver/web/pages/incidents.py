"""The inbox, and an incident's own page."""

from flask import Blueprint, abort, g, redirect, render_template, request
from flask.typing import ResponseReturnValue

from receiver.store import incidents, run_log
from receiver.store.filters import read_choice, read_cursor
from receiver.web import access
from receiver.web.pages import frame
from receiver.web.pages.sign_in import local_path

PAGE = 30

blueprint = Blueprint("incidents", __name__)


@blueprint.get("/incidents")
def index() -> str:
    filters, after = access.filters(), read_cursor(request.args.get("cursor"), int)
    state = read_choice("state", request.args.get("state"), incidents.STATES) or "open"
    with access.transaction() as session:
        frame.in_view(session)
        found, following = incidents.page(session, filters, state, request.args.get("kind"), after, PAGE)
    asked = {
        name: request.args.get(name) for name in ("q", "workflow", "status", "tool", "since", "until", "kind")
    }
    return render_template("incidents.html", incidents=found, following=following, state=state, asked=asked)


@blueprint.get("/incidents/<int:incident_id>")
def show(incident_id: int) -> str:
    with access.transaction() as session:
        frame.in_view(session)
        incident = access.incident(session, incident_id)
        runs = run_log.lines(session, incidents.latest_runs(session, incident_id, PAGE))
        accused = incidents.accused_numbers(session, incident)
    return render_template("incident.html", incident=incident, runs=runs, accused=accused)


@blueprint.post("/incidents/<int:incident_id>/<any(resolve, dismiss):action>")
def close(incident_id: int, action: str) -> ResponseReturnValue:
    if g.key.role != "admin":
        abort(403, "Only an admin key changes incidents. Sign in with one.")
    state: incidents.Closed = "resolved" if action == "resolve" else "dismissed"
    facts = request.form.getlist("known_fact") if action == "dismiss" else []
    note = request.form.get("note")
    with access.transaction() as session:
        incidents.close(session, access.incident(session, incident_id), state, g.key.name, note, facts)
    return redirect(local_path(request.form.get("next"), f"/incidents/{incident_id}"), 303)
