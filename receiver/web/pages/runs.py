"""The list of runs, and a run's own page."""

from uuid import UUID

from flask import Blueprint, Response, abort, render_template, request

from receiver.store import incidents, overview, run_log, search
from receiver.store.filters import MEANINGS, read_cursor
from receiver.web import access
from receiver.web.pages import frame, run_view
from receiver.web.replies import reply

PAGE = 50

blueprint = Blueprint("runs", __name__)


@blueprint.get("/runs")
def index() -> str:
    filters, after = access.filters(), read_cursor(request.args.get("cursor"), UUID)
    with access.transaction() as session:
        projects = frame.in_view(session)
        places, following = search.page(session, filters, after, PAGE)
        runs = run_log.lines(session, [place.id for place in places])
        choices = overview.choices(session, projects)
    asked = {name: request.args[name] for name in MEANINGS if request.args.get(name)}
    return render_template("runs.html", runs=runs, following=following, choices=choices, asked=asked)


@blueprint.get("/runs/<uuid:run_id>")
def show(run_id: UUID) -> str:
    with access.transaction() as session:
        frame.in_view(session)
        run = access.run(session, run_id)
        earlier = run_log.whole(session, [UUID(turn) for turn in run_view.earlier_runs(run)])
        turns = run_log.conversation(session, run_id)
        states = incidents.states(session, [finding["incident_id"] for finding in run["findings"]])
    view = run_view.RunView(run, {str(turn["run_id"]): turn for turn in earlier})
    return render_template("run.html", run=run, view=view, turns=turns, states=states)


@blueprint.get("/runs/<uuid:run_id>.json")
def download(run_id: UUID) -> Response:
    with access.transaction() as session:
        return reply(access.run(session, run_id))


@blueprint.get("/runs/<uuid:run_id>/<name>.txt")
def text(run_id: UUID, name: str) -> Response:
    with access.transaction() as session:
        whole = run_view.stored_text(access.run(session, run_id), name)
    if whole is None:
        abort(404, "This run has no such text.")
    return Response(whole, mimetype="text/plain")
