"""The hash chain over all that was recorded.

The fingerprints are spelled out here and not in a stored function, which whoever changed a run could
change too. They use Postgres's binary form of a row, which no setting of the session affects.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from receiver.store import tally
from receiver.store.database import Row, Session

GENESIS = hashlib.sha256().digest()
BATCH = 2000

# For an entry e (run_id, version). Version 0 is an erasure. Each is NULL where what it covers is gone.
_FACTS = """
    CASE WHEN e.version = 0 THEN (
        SELECT sha256(record_send(ROW(run_id, erased_at, reason))) FROM erasure WHERE run_id = e.run_id)
    ELSE (
        SELECT sha256(record_send(ROW(
            r.id, r.duplicate_key, r.logged_at, r.received_at, r.project_id, r.node_run, r.node_output, r.item_index,
            r.origin, r.execution_id, r.execution_mode, r.workflow_id, r.workflow_name, r.instance_url, r.node,
            a.assessed_at, a.content_version, a.status, a.usage, a.model, a.tools, a.failed, a.durations_ms,
            (SELECT string_agg(record_send(ROW(
                        call_index, m.project_id, input_tokens, cached_tokens, cache_write_tokens, output_tokens,
                        reasoning_tokens, estimated, model, reported_model, provider, reported_cost, listed_cost)),
                        '' ORDER BY call_index)
             FROM model_call m WHERE (m.run_id, m.version) = (e.run_id, e.version)),
            (SELECT string_agg(record_send(ROW(
                        f.id, f.incident_id, f.logged_at, f.own, f.announces, f.kind, f.severity, f.workflow_name,
                        (SELECT record_send(ROW(key, project_id, kind)) FROM incident WHERE id = f.incident_id))),
                        '' ORDER BY f.id)
             FROM finding f WHERE (f.run_id, f.version) = (e.run_id, e.version)))))
        FROM run r WHERE r.id = a.run_id)
    END
"""
_CONTENT = """
    (SELECT sha256(record_send(ROW(
         c.salt, c.conversation, c.logged_at, c.size, c.session_id, c.question, c.output, c.error, c.system_message,
         c.context, c.metadata, a.audit_note, a.flight_log, a.numbers,
         (SELECT string_agg(record_send(ROW(step_index, input, observation)), '' ORDER BY step_index)
          FROM step s WHERE (s.run_id, s.version) = (c.run_id, c.version)),
         (SELECT string_agg(record_send(ROW(message)), '' ORDER BY id)
          FROM finding f WHERE (f.run_id, f.version) = (e.run_id, e.version)))))
     FROM content c WHERE (c.run_id, c.version) = (a.run_id, a.content_version))
"""
_ASSESSMENT = """
    LEFT JOIN LATERAL (SELECT * FROM assessment WHERE (run_id, version) = (e.run_id, e.version) OFFSET 0) a ON true
"""


@dataclass(frozen=True, slots=True)
class Head:
    position: int
    hash: bytes


def link(
    previous: bytes, position: int, run_id: UUID, version: int, facts: bytes, content: bytes | None
) -> bytes:
    entry = b"%b %d %b %d %b %b" % (previous, position, run_id.bytes, version, facts, content or b"")
    return hashlib.sha256(entry).digest()


def head(session: Session) -> Head:
    row = session.one("SELECT position, hash FROM ledger_head")
    return Head(**row) if row else Head(0, GENESIS)


def seal(session: Session) -> int:
    """Take a batch of what is unsealed into the ledger and the tally. Returns its size."""
    if not session.one("SELECT 1 FROM unsealed LIMIT 1"):
        return 0
    if not (end := session.one("SELECT position, hash FROM ledger_head FOR UPDATE SKIP LOCKED")):
        return 0  # another receiver is at it
    entries = session.all(
        f"""WITH e AS (
                DELETE FROM unsealed WHERE ctid = ANY (ARRAY(SELECT ctid FROM unsealed LIMIT {BATCH})) RETURNING *)
            SELECT e.run_id, e.version, coalesce({_FACTS}, '') AS facts, {_CONTENT} AS content
            FROM e {_ASSESSMENT}"""
    )
    position, digest = end["position"], end["hash"]
    with session.connection.cursor().copy("COPY ledger FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["bigint", "uuid", "integer", "bytea", "bytea", "bytea"])
        for entry in entries:
            position += 1
            digest = link(digest, position, *entry.values())
            copy.write_row((position, *entry.values(), digest))
    session.run("UPDATE ledger_head SET position = %s, hash = %s", [position, digest])
    tally.add(session, [entry["run_id"] for entry in entries], [entry["version"] for entry in entries])
    return len(entries)


def entries(session: Session) -> Iterator[Row]:
    """The chain in order, each entry with whether what it covers is still as it was sealed."""
    return session.stream(
        f"""SELECT e.*, CASE
                WHEN now.facts IS NULL THEN 'removed'
                WHEN now.facts <> e.facts THEN 'changed'
                WHEN EXISTS (SELECT FROM erasure WHERE run_id = e.run_id) THEN CASE WHEN
                    now.content IS NOT NULL OR num_nonnulls(a.audit_note, a.flight_log, a.numbers) > 0
                    OR EXISTS (SELECT FROM step WHERE run_id = e.run_id)
                    OR EXISTS (SELECT FROM finding WHERE run_id = e.run_id AND message IS NOT NULL) THEN 'changed' END
                WHEN now.content IS DISTINCT FROM e.content THEN 'changed'
            END AS fault
            FROM ledger e {_ASSESSMENT}
            CROSS JOIN LATERAL (SELECT {_FACTS} AS facts, {_CONTENT} AS content OFFSET 0) now
            ORDER BY e.position""",
        batch=5000,
    )


def unaccounted(session: Session) -> Iterator[UUID]:
    """Runs with a part that is neither in the ledger nor waiting for it, or that wait for it and are gone."""
    rows = session.stream(
        """SELECT DISTINCT run_id FROM (
               SELECT run_id, version FROM assessment
               UNION ALL SELECT run_id, 0 FROM erasure
               UNION ALL SELECT id, 1 FROM run) part
           WHERE NOT EXISTS (SELECT FROM ledger e WHERE (e.run_id, e.version) = (part.run_id, part.version))
             AND NOT EXISTS (SELECT FROM unsealed u WHERE (u.run_id, u.version) = (part.run_id, part.version))
           UNION SELECT run_id FROM unsealed u WHERE NOT EXISTS (SELECT FROM run WHERE id = u.run_id)"""
    )
    return (row["run_id"] for row in rows)


def pending(session: Session) -> int:
    return int(session.call("SELECT count(DISTINCT run_id) FROM unsealed")["count"])
