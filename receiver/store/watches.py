"""What the watches look at, and the incidents that they open and close."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

import msgspec

from receiver.store.database import Row, Session

_LOCK = 0x77617463
# As the index incident_watch has it.
_OPEN = "state = 'open' AND kind IN ('payloads_refused', 'sync_failing', 'budget_passed', 'workflow_silent')"
_OF_RULE = """
    t.dimension = 'status' AND t.project_id = r.project_id
    AND (r.workflow IS NULL OR lower(r.workflow) IN (lower(t.workflow_id), lower(t.workflow_name)))
"""


@dataclass(frozen=True, slots=True)
class Fault:
    project_id: int
    kind: str
    message: str
    since: datetime | None = None  # its latest fresh sign: one from after a person resolved it reopens it
    workflow: str | None = None
    subject: str = ""

    @property
    def key(self) -> UUID:
        parts = ("watch", self.project_id, self.kind, (self.workflow or "").lower(), self.subject)
        return UUID(bytes=hashlib.sha256(msgspec.json.encode(parts)).digest()[:16])


def take_turn(session: Session) -> bool:
    """False if another receiver is at it. The lock ends with the transaction."""
    return bool(session.call("SELECT pg_try_advisory_xact_lock(%s) AS ours", [_LOCK])["ours"])


def refusals(session: Session, within: timedelta) -> list[Row]:
    return session.all(
        """SELECT p.id AS project_id, latest FROM project p,
               LATERAL (SELECT max(received_at) AS latest FROM rejection WHERE project_id = p.id) r
           WHERE latest > now() - %s""",
        [within],
    )


def failing_syncs(session: Session, longer_than: timedelta) -> list[Row]:
    return session.all(
        """SELECT p.id AS project_id, s.failing_since, s.problem
           FROM sync_status s JOIN project p ON p.name = s.project WHERE s.failing_since < now() - %s""",
        [longer_than],
    )


def passed_budgets(session: Session) -> list[Row]:
    return session.all(
        f"""SELECT r.project_id, r.workflow, budget, month, spent, incomplete_runs
            FROM (SELECT *, value::numeric AS budget, date_trunc('month', now())::date AS month
                  FROM rule WHERE kind = 'budget' OFFSET 0) r,
            LATERAL (SELECT sum(cost) AS spent, sum(incomplete)::bigint AS incomplete_runs FROM totals t
                     WHERE {_OF_RULE} AND t.day >= month AND t.day < (month + interval '1 month')::date) s
            WHERE spent > budget"""
    )


def silences(session: Session) -> list[Row]:
    """A workflow that has never sent a run is silent from when its rule was set."""
    return session.all(
        f"""SELECT r.project_id, r.workflow, r.value AS duration, since
            FROM (SELECT *, value::interval AS allowed FROM rule WHERE kind = 'silence' OFFSET 0) r,
            LATERAL (SELECT greatest(max(last_seen), r.created_at) + allowed AS since FROM totals t
                     WHERE {_OF_RULE} AND t.day >= (now() - allowed)::date - 1
                       AND t.last_seen <= now() + interval '1 hour') s
            WHERE since < now()"""
    )


def report(session: Session, fault: Fault) -> None:
    """Add a finding if the fault is new or back. While it lasts, its summary is renewed hourly at most."""
    session.run(
        """SELECT add_finding(%(project)s, NULL, NULL, now(), %(workflow)s, jsonb_build_object(
               'incident', %(key)s, 'kind', %(kind)s::text, 'severity', 'flagged', 'message', %(message)s::text), true)
           WHERE coalesce((
               SELECT CASE i.state
                   WHEN 'open' THEN f.message <> %(message)s AND f.logged_at < now() - interval '1 hour'
                   WHEN 'resolved' THEN (i.changed_by = 'flightlog' OR %(since)s > i.changed_at) IS TRUE
                   ELSE false END
               FROM incident i,
               LATERAL (SELECT * FROM finding WHERE incident_id = i.id ORDER BY logged_at DESC, id DESC LIMIT 1) f
               WHERE i.key = %(key)s), true)""",
        {
            "project": fault.project_id,
            "key": fault.key,
            **{name: getattr(fault, name) for name in ("workflow", "kind", "message", "since")},
        },
    )


def resolve_all_but(session: Session, faults: list[Fault]) -> None:
    # A workflow's own finding may share a watch's kind, but it has a run.
    session.run(
        f"""UPDATE incident i SET state = 'resolved', changed_at = now(), changed_by = 'flightlog',
                note = 'Its cause is gone.'
            WHERE {_OPEN} AND key <> ALL (%s::uuid[])
              AND (SELECT run_id IS NULL FROM finding WHERE incident_id = i.id LIMIT 1)""",
        [[fault.key for fault in faults]],
    )


def keep_only(session: Session, project_id: int, workflow: str | None, kind: str, value: str) -> None:
    """A workflow has one budget and one silence: drop those that this one replaces."""
    session.run(
        """DELETE FROM rule WHERE project_id = %(project)s AND kind = %(kind)s
               AND lower(workflow) IS NOT DISTINCT FROM lower(%(workflow)s)
               AND (workflow, value) IS DISTINCT FROM (%(workflow)s, %(value)s)""",
        {"project": project_id, "workflow": workflow, "kind": kind, "value": value},
    )


def has_runs(session: Session, project_id: int, workflow: str | None) -> bool:
    return bool(
        session.one(
            f"SELECT 1 FROM (SELECT %s AS project_id, %s::text AS workflow) r, totals t WHERE {_OF_RULE} LIMIT 1",
            [project_id, workflow],
        )
    )
