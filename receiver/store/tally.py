"""The daily sums behind the totals. The ledger's lock guards them, as they change when runs are sealed."""

from uuid import UUID

from receiver.store.database import Row, Session

_LOCK = "SELECT FROM ledger_head FOR UPDATE"
_GROUP = "project_id, day, workflow_id, workflow_name, dimension, name"
_SUMS = [
    *("count", "failures", "incomplete", "estimated", "unpriced", "counted", "priced"),
    *("input_tokens", "output_tokens", "cost"),
]
_ADD = f"""
    INSERT INTO tally (key, {_GROUP}, last_seen, {", ".join(_SUMS)})
    SELECT left(encode(sha256(record_send(ROW({_GROUP}))), 'hex'), 32)::uuid, {_GROUP}, max(last_seen),
           {", ".join(f"sum({name})" for name in _SUMS)}
    FROM {{changes}} GROUP BY {_GROUP}
    ON CONFLICT (key) DO UPDATE SET last_seen = greatest(tally.last_seen, excluded.last_seen),
        {", ".join(f"{name} = tally.{name} + excluded.{name}" for name in _SUMS)}
"""


def add(session: Session, runs: list[UUID], versions: list[int]) -> None:
    changes = """
        unnest(%b::uuid[], %b::integer[]) sealed (run_id, version) CROSS JOIN LATERAL (
            SELECT * FROM tally_change c WHERE (c.run_id, c.version) = (sealed.run_id, sealed.version) OFFSET 0) c
    """
    session.run(_ADD.format(changes=changes), [runs, versions])


def rebuild(session: Session) -> None:
    """For when the time zone has changed."""
    session.run(_LOCK)
    _sum_again(session, "true", "tally_change c", {})


def reprice(session: Session, project_id: int, models: list[str]) -> None:
    """Sum again only the days and workflows that used these models."""
    session.run(_LOCK)
    used = session.call(
        """SELECT array_agg(DISTINCT day) AS days, array_agg(DISTINCT coalesce(workflow_name, '')) AS workflows
           FROM tally WHERE project_id = %s AND dimension = 'model' AND name = ANY (%s)""",
        [project_id, models],
    )
    ours = "project_id = %(project)s AND coalesce(workflow_name, '') = ANY (%(workflows)s::text[])"
    changes = f"""
        unnest(%(days)s::date[]) wanted CROSS JOIN LATERAL (
            SELECT id FROM run WHERE logged_at BETWEEN wanted - 1 AND wanted + 2 AND logged_at::date = wanted AND {ours}
            OFFSET 0) r
        CROSS JOIN LATERAL (SELECT * FROM tally_change WHERE run_id = r.id OFFSET 0) c
    """
    _sum_again(session, f"{ours} AND day = ANY (%(days)s::date[])", changes, used | {"project": project_id})


def _sum_again(session: Session, stale: str, changes: str, values: Row) -> None:
    session.run(f"DELETE FROM tally WHERE {stale}", values)
    sealed = f"{changes} WHERE (c.run_id, c.version) NOT IN (SELECT run_id, version FROM unsealed)"
    session.run(_ADD.format(changes=sealed), values)
