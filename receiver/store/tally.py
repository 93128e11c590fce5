"""The daily sums behind the totals. The ledger's lock guards them, as they change when runs are sealed."""

from uuid import UUID

from receiver.store.database import Session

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


def rebuild(session: Session, project_id: int | None = None) -> None:
    """For when a price or the time zone has changed."""
    session.run("SELECT FROM ledger_head FOR UPDATE")
    scope = {"project": project_id}
    session.run("DELETE FROM tally WHERE project_id = coalesce(%(project)s, project_id)", scope)
    changes = """
        tally_change c WHERE project_id = coalesce(%(project)s, project_id)
        AND NOT EXISTS (SELECT FROM unsealed u WHERE (u.run_id, u.version) = (c.run_id, c.version))
    """
    session.run(_ADD.format(changes=changes), scope)
