"""POST /v1/runs, and the health check that says whether it can work."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import IO, Any
from urllib.parse import unquote_plus

import gevent
from flask import Blueprint, Response, abort, current_app, request
from flask.blueprints import BlueprintSetupState
from werkzeug.wsgi import get_content_length

from receiver.intake.body import MAX_BYTES, Refused, read_run
from receiver.masking import mask
from receiver.record import record
from receiver.store import health, projects, rejections
from receiver.store.batches import Batches
from receiver.store.database import Database
from receiver.store.projects import Project
from receiver.store.runs import Receipt, Stale
from receiver.web import bearer
from receiver.web.replies import problem, reply
from receiver.wording import ERASED

UPLOAD_SECONDS = 60
SMALL = 100_000  # bytes; a larger body is stored by itself, so that no other waits for it

blueprint = Blueprint("ingest", __name__)


@blueprint.record_once
def _set_up(state: BlueprintSetupState) -> None:
    # Each key's project, to spare every post a query. Storing a run fails if the copy is out of date.
    state.app.config["SENDERS"] = {}
    state.app.config["BATCHES"] = Batches(state.app.config["DB"])


@blueprint.post("/v1/runs")
def post_run() -> Response:
    config, environ, secret = current_app.config, request.environ, bearer.secret()
    db: Database = config["DB"]
    project: Project = config["SENDERS"].get(secret) or _sender(secret)
    form = environ.get("CONTENT_TYPE", "").startswith(("application/x-www-form", "multipart/"))
    raw = None
    try:
        raw = _read_body(environ)
        run = read_run(raw, datetime.now(UTC), form=form)
    except Refused as refusal:
        project, kept = _sender(secret), None if raw is None else _readable(raw, form)
        with db.transaction() as session:
            rejections.add(session, project.id, str(refusal), kept)
        return problem(refusal.status, str(refusal))
    while True:
        try:
            receipt = record(db, project, run, batches=config["BATCHES"] if len(raw) < SMALL else None)
        except Stale:
            project = _sender(secret)
        else:
            environ["flightlog.log"] = {"project": project.name, "run_id": receipt.run_id}
            return reply(_verdict(receipt, config["URL"]), 200 if receipt.duplicate else 201)


@blueprint.get("/healthz")
def healthz() -> Response:
    health.probe(current_app.config["DB"])
    return reply({"status": "ok"})


def _sender(secret: str) -> Project:
    senders = current_app.config["SENDERS"]
    senders.pop(secret, None)
    with current_app.config["DB"].transaction() as session:
        project = projects.get(session, bearer.authorize(session, secret, "ingest").project)
        bearer.authorize(session, secret, "ingest")  # it may have been revoked before that revision was read
    senders[secret] = project
    return project


def _read_body(environ: dict[str, Any]) -> bytes:
    too_large = "The body is over 16 MiB. Have the tool return a link to a large file, and not the file."
    length = get_content_length(environ)
    if length is not None and length > MAX_BYTES:
        raise Refused(413, too_large)
    stream: IO[bytes] = environ["wsgi.input"]
    raw = None
    with suppress(OSError), gevent.Timeout(UPLOAD_SECONDS, False):
        raw = stream.read(MAX_BYTES + 1 if length is None else length)
    if raw is None or len(raw) < (length or 0):
        abort(400, f"The upload broke off, or took over {UPLOAD_SECONDS} seconds. Send it again.")
    if len(raw) > MAX_BYTES:
        raise Refused(413, too_large)
    return raw


def _readable(raw: bytes, form: bool) -> str:
    """A refused body as it is kept. Masking would not know a secret in a form's encoding."""
    text = raw.decode("utf-8-sig", errors="backslashreplace")
    return mask(unquote_plus(text) if form and not text.lstrip().startswith(("{", "[")) else text)


def _verdict(receipt: Receipt, url: str) -> dict[str, object]:
    # n8n treats a 2xx body with a top-level "error" key as a failure and sends the run again.
    return {
        "run_id": receipt.run_id,
        "duplicate": receipt.duplicate,
        "status": receipt.status,
        "audit_note": receipt.audit_note or ERASED,
        "flight_log": receipt.flight_log or ERASED,
        "unsupported_numbers": [
            {"text": number.text, "start": number.start, "end": number.end}
            for number in receipt.numbers
            if number.source is None
        ],
        "findings": [
            {"kind": finding.kind, "severity": finding.severity, "message": finding.message or ERASED}
            for finding in receipt.findings
        ],
        "input_tokens": receipt.input_tokens,
        "output_tokens": receipt.output_tokens,
        "cost_usd": receipt.cost_usd,
        "usage": receipt.usage,
        "url": f"{url}/runs/{receipt.run_id}",
    }
