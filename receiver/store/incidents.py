"""Listing incidents, and closing them. add_finding, in SQL, opens and reopens them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Literal
from uuid import UUID

from receiver.jsontext import storable
from receiver.run import Problem
from receiver.store import rules
from receiver.store.database import Row, Session
from receiver.store.filters import Filters, Place
from receiver.store.search import like_patterns

Closed = Literal["resolved", "dismissed"]

STATES = ("open", "resolved", "dismissed")
MAX_ID = 2**63 - 1
MAX_NOTE = 2000

_CHANGED = "coalesce(i.changed_at, i.created_at)"
_CONDITIONS = {
    "project": "i.project_id = (SELECT id FROM project WHERE name = %(project)s)",
    "kind": "i.kind = %(kind)s",
    "after_id": f"({_CHANGED}, i.id) < (%(after_time)s, %(after_id)s)",
}
# These are about the incident's row in the view, and so about its latest run.
_VIEW_CONDITIONS = {
    "status": "v.severity = %(status)s",
    "since": "v.last_seen >= %(since)s::timestamptz",
    "until": "v.first_seen < %(until)s::timestamptz",
    "workflow": "%(workflow)s IN (v.workflow_name, (SELECT workflow_id FROM run WHERE id = v.run_id))",
    "tool": "(SELECT %(tool)s = ANY (tools) FROM assessment WHERE run_id = v.run_id ORDER BY version DESC LIMIT 1)",
    "q": "(v.summary ILIKE ANY (%(patterns)s) OR %(q)s IN (v.run_id::text, v.execution_id, v.session_id))",
}


def page(
    session: Session,
    filters: Filters,
    state: str | None,
    kind: str | None,
    after: Place[int] | None,
    size: int,
) -> tuple[list[Row], Place[int] | None]:
    """The latest to have opened or changed come first."""
    values = asdict(filters) | {
        "states": [state] if state else list(STATES),
        "kind": kind and storable(kind),
        "patterns": like_patterns(filters.q or ""),
        "after_time": after and after.time,
        "after_id": after and after.id,
    }
    conditions = ["i.state = wanted.state", *(sql for name, sql in _CONDITIONS.items() if values[name])]
    if of_view := " AND ".join(sql for name, sql in _VIEW_CONDITIONS.items() if values[name]):
        conditions.append(f"(SELECT {of_view} FROM incidents v WHERE v.incident_id = i.id)")
    found = session.all(
        f"""SELECT newest.* FROM unnest(%(states)s::text[]) wanted (state) CROSS JOIN LATERAL (
                SELECT {_CHANGED} AS time, i.id FROM incident i WHERE {" AND ".join(conditions)}
                ORDER BY 1 DESC, 2 DESC LIMIT {size + 1}) newest
            ORDER BY 1 DESC, 2 DESC LIMIT {size + 1}""",
        values,
    )
    rows = session.all(
        """SELECT v.* FROM unnest(%s::bigint[]) WITH ORDINALITY wanted (id, place)
           CROSS JOIN LATERAL (SELECT * FROM incidents WHERE incident_id = wanted.id OFFSET 0) v ORDER BY place""",
        [[row["id"] for row in found[:size]]],
    )
    return rows, Place(**found[size - 1]) if len(found) > size else None


def get(session: Session, incident_id: int, project: str | None) -> Row | None:
    if not 0 < incident_id <= MAX_ID:
        return None
    query = "SELECT * FROM incidents WHERE incident_id = %s AND project = coalesce(%s, project)"
    return session.one(query, [incident_id, project])


def states(session: Session, ids: Sequence[int]) -> dict[int, str]:
    rows = session.all("SELECT id, state FROM incident WHERE id = ANY (%s::bigint[])", [list(ids)])
    return {row["id"]: row["state"] for row in rows}


def count_open(session: Session, projects: Sequence[str], most: int) -> int:
    row = session.call(
        """SELECT count(*) FROM (
               SELECT FROM incident
               WHERE state = 'open' AND project_id = ANY (ARRAY(SELECT id FROM project WHERE name = ANY (%s)))
               LIMIT %s) some_of_them""",
        [list(projects), most],
    )
    return int(row["count"])


def latest_runs(session: Session, incident_id: int, most: int) -> list[UUID]:
    rows = session.all(
        """SELECT run_id FROM finding WHERE incident_id = %s AND run_id IS NOT NULL
           ORDER BY logged_at DESC, id DESC LIMIT %s""",
        [incident_id, most],
    )
    return list(dict.fromkeys(row["run_id"] for row in rows))


def accused_numbers(session: Session, incident: Row) -> list[str]:
    if incident["kind"] != "unsupported_number":
        return []
    rows = session.all(
        "SELECT number FROM number_sources WHERE run_id = %s AND NOT supported ORDER BY start_offset",
        [incident["run_id"]],
    )
    return list(dict.fromkeys(row["number"] for row in rows))


def close(
    session: Session, incident: Row, state: Closed, by: str, note: str | None, known_facts: Sequence[str] = ()
) -> Row:
    """`known_facts` are accused numbers that the incident's workflow may state from now on."""
    note = storable(note or "").strip() or None
    if note and len(note) > MAX_NOTE:
        raise Problem(f"The note is over {MAX_NOTE:,} characters. Shorten it, or link to the rest.")
    if known_facts:
        _make_known(session, incident, known_facts)
    session.run(
        "UPDATE incident SET state = %s, changed_at = now(), changed_by = %s, note = %s WHERE id = %s",
        [state, storable(by), note, incident["incident_id"]],
    )
    return session.call("SELECT * FROM incidents WHERE incident_id = %s", [incident["incident_id"]])


def _make_known(session: Session, incident: Row, facts: Sequence[str]) -> None:
    accused = accused_numbers(session, incident)
    if not set(facts) <= set(accused):
        choices = f"choose from {' and '.join(accused[:10])}" if accused else "it accuses none"
        raise Problem(
            f"A known fact must be a number that this incident accuses, and {choices}. "
            "`flightlog rules fact` sets any other."
        )
    run = session.call(
        "SELECT project_id, coalesce(workflow_id, workflow_name) AS workflow FROM run WHERE id = %s",
        [incident["run_id"]],
    )
    for fact in facts:
        rules.add(session, run["project_id"], run["workflow"], "known_fact", fact)
