"""Reading runs for people: in a line each, or whole."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import accumulate
from uuid import UUID

import msgspec

from receiver.run import Number
from receiver.store import search
from receiver.store.database import Database, Row, Session
from receiver.store.filters import Filters
from receiver.store.search import RunPlace

EXCERPT = 240
PAGE_CHARACTERS = 8_000_000  # a page of whole runs ends early once it holds this much
TURNS_EACH_WAY = 10

_decode = msgspec.json.Decoder(float_hook=Decimal).decode
_EACH_RUN = """
    unnest(%b::uuid[]) WITH ORDINALITY wanted (id, place)
    CROSS JOIN LATERAL (SELECT * FROM current_assessment WHERE run_id = wanted.id OFFSET 0) a
    LEFT JOIN LATERAL (
        SELECT * FROM content WHERE run_id = a.run_id AND version = a.content_version OFFSET 0) c ON true
    CROSS JOIN LATERAL (SELECT * FROM assessment_cost WHERE run_id = a.run_id AND version = a.version OFFSET 0) u
"""
_ERASED_AT = "(SELECT erased_at FROM erasure e WHERE e.run_id = a.run_id) AS erased_at"
# The columns of the view run_log, and what it leaves to other views.
_WHOLE = f"""
    SELECT a.project, a.run_id, a.logged_at, a.received_at, a.origin, a.execution_id, a.execution_mode,
           c.session_id, a.workflow_id, a.workflow_name, a.instance_url, a.node, a.node_run, a.node_output,
           a.item_index, a.status AS audit_status, a.audit_note, c.question AS input, c.output, c.error,
           c.system_message, c.context, c.metadata::text, a.tools,
           (SELECT actions FROM run_log WHERE run_id = a.run_id)::text AS actions,
           a.durations_ms, a.numbers::text,
           (SELECT coalesce(json_agg(f), '[]') FROM (
                SELECT kind, severity, message, incident_id FROM finding
                WHERE run_id = a.run_id AND version = a.version ORDER BY id) f)::text AS findings,
           a.model,
           (SELECT coalesce(json_agg(m), '[]') FROM (
                SELECT model, provider, input_tokens, cached_tokens, cache_write_tokens, output_tokens,
                       reasoning_tokens, cost, priced_by, estimated
                FROM priced_call WHERE run_id = a.run_id AND version = a.version ORDER BY call_index) m
           )::text AS model_calls,
           u.input_tokens + u.output_tokens AS tokens, u.input_tokens, u.output_tokens, u.total_cost, a.usage,
           cost_advice(a.usage IN ('partial', 'unknown'), a.usage = 'estimated', u.unpriced) AS advice,
           (SELECT json_agg(h) FROM (
                SELECT assessed_at, status AS audit_status, audit_note FROM assessment
                WHERE run_id = a.run_id ORDER BY version) h)::text AS assessments,
           {_ERASED_AT}
    FROM {_EACH_RUN} ORDER BY wanted.place
"""


def lines(session: Session, ids: Sequence[UUID]) -> list[Row]:
    """Enough of each run for a list."""
    return session.all(
        f"""SELECT a.project, a.run_id, a.logged_at, a.execution_id, a.execution_mode, a.workflow_id,
                   a.workflow_name, a.status AS audit_status, a.audit_note, a.tools[:20] AS tools, a.usage,
                   left(c.question, {EXCERPT}) AS input, left(c.output, {EXCERPT}) AS output,
                   left(c.error, {EXCERPT}) AS error, u.total_cost, {_ERASED_AT}
            FROM {_EACH_RUN} ORDER BY wanted.place""",
        [list(ids)],
    )


def whole(session: Session, ids: Sequence[UUID]) -> list[Row]:
    """Runs as the API, `show --json` and JSON Lines give them."""
    rows = session.all(_WHOLE, [list(ids)])
    for row in rows:
        row["metadata"] = row["metadata"] and msgspec.Raw(
            row["metadata"]
        )  # its digits stay as they were sent
        row["numbers"] = row["numbers"] and msgspec.json.decode(row["numbers"], type=list[Number])
        for name in ("actions", "findings", "model_calls", "assessments"):
            row[name] = row[name] and _decode(row[name])
        for assessment in row["assessments"]:
            assessment["assessed_at"] = datetime.fromisoformat(assessment["assessed_at"])
    return rows


def get(session: Session, run_id: UUID, project: str | None) -> Row | None:
    ours = "SELECT 1 FROM run_header WHERE run_id = %s AND project = coalesce(%s, project)"
    return whole(session, [run_id])[0] if session.one(ours, [run_id, project]) else None


def whole_page(
    session: Session, filters: Filters, after: RunPlace | None, size: int
) -> tuple[list[Row], RunPlace | None]:
    places, following = search.page(session, filters, after, size)
    ids = [place.id for place in places]
    sizes = session.all(
        """SELECT coalesce((SELECT max(size + coalesce(octet_length(system_message), 0)
                                       + coalesce(octet_length(error), 0) + coalesce(pg_column_size(metadata), 0))
                            FROM content WHERE run_id = id), 0) AS size
           FROM unnest(%b::uuid[]) WITH ORDINALITY wanted (id, place) ORDER BY place""",
        [ids],
    )
    fitting = 1 + sum(total < PAGE_CHARACTERS for total in accumulate(row["size"] for row in sizes))
    return whole(session, ids[:fitting]), places[fitting - 1] if fitting < len(ids) else following


def stream(db: Database, filters: Filters, batch: int = 1000) -> Iterator[Row]:
    """Whole runs, newest first. No transaction stays open while the reader takes its time."""
    after = None
    while True:
        with db.transaction() as session:
            rows, after = whole_page(session, filters, after, batch)
        yield from rows
        if after is None:
            return


def conversation(session: Session, run_id: UUID) -> list[Row]:
    """The run and the turns around it, oldest first. Empty if it has no session."""
    side = """(SELECT DISTINCT logged_at, run_id FROM content
               WHERE conversation = this.conversation AND logged_at {0}= this.logged_at
                 AND (logged_at, run_id) {0}= (this.logged_at, this.run_id)
               ORDER BY logged_at {1}, run_id {1} LIMIT {2})"""
    before, later = side.format("<", "DESC", TURNS_EACH_WAY + 1), side.format(">", "ASC", TURNS_EACH_WAY + 1)
    turns = session.all(
        f"""SELECT turn.run_id FROM (SELECT * FROM content WHERE run_id = %s ORDER BY version DESC LIMIT 1) this
            CROSS JOIN LATERAL ({before} UNION {later}) turn ORDER BY turn.logged_at, turn.run_id""",
        [run_id],
    )
    return lines(session, [turn["run_id"] for turn in turns])


def of_execution(session: Session, execution_id: str, project: str | None) -> list[UUID]:
    rows = session.all(
        """SELECT run_id FROM run_header WHERE execution_id = %s AND project = coalesce(%s, project)
           ORDER BY logged_at, run_id LIMIT 50""",
        [execution_id, project],
    )
    return [row["run_id"] for row in rows]
