"""Wiring n8n up, and seeing that it stays so."""

from flask import Blueprint, Response, current_app, render_template

from receiver import workflows
from receiver.store import overview, search
from receiver.store.database import Session
from receiver.store.filters import Filters
from receiver.web import access
from receiver.web.pages import frame
from receiver.web.replies import reply

REFUSALS = 10
BODY_SHOWN = 2000

blueprint = Blueprint("setup", __name__)


@blueprint.get("/setup")
def show() -> str:
    with access.transaction() as session:
        projects = overview.without_demo(frame.in_view(session))
        return render_template(
            "setup.html",
            snippet=workflows.workflow("snippet", current_app.config["WORKFLOW_URL"]),
            heard=overview.last_heard(session, projects),
            refusals=overview.refusals(session, projects, REFUSALS, BODY_SHOWN),
            syncs=overview.syncs(session, projects),
            channels=overview.channels(session, projects),
            news=_news(session, projects),
        )


@blueprint.get("/setup/news")
def news() -> Response:
    """The page asks this while it waits for the first run, and loads itself again when the answer changes."""
    with access.transaction() as session:
        return reply(_news(session, overview.without_demo(frame.in_view(session))))


def _news(session: Session, projects: list[str]) -> dict[str, str | None]:
    heard = overview.with_runs(session, projects)
    latest = search.find(session, Filters(project=heard[0]), None, 1) if heard else []
    refused = overview.refusals(session, projects, 1, 0)
    return {
        "run_id": str(latest[0].id) if latest else None,
        "refused_at": refused[0]["received_at"].isoformat() if refused else None,
    }
