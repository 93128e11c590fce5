"""What channels are owed, and the attempts to deliver it.

A receiver leases a whole channel, so that its messages go in order and at a pace that the service allows.
"""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID, uuid4

from receiver.store.channels import ADDRESS
from receiver.store.database import Database, Row, Session

LEASE = 20  # seconds: longer than any send
BURST = 4  # this many waiting runs become one summary
BURST_LULL = 2  # seconds without a new incident that end a burst
BURST_PACE = 60  # seconds between the summaries of a burst that goes on
LARGEST = 500  # runs in one summary
LONGEST_BACKOFF = 60
KEPT_DAYS = 30

_READY = "NOT c.broken AND c.next_try_at <= now() AND (c.leased_until IS NULL OR c.leased_until <= now())"


@dataclass(frozen=True, slots=True)
class Attempt:
    id: int
    channel_id: int
    message_id: UUID
    leased_until: datetime | None


def due(db: Database) -> list[int]:
    """The channels that are owed something and may be sent it now."""
    row = db.call(
        f"""SELECT ARRAY(SELECT c.id FROM agent_audit_log.channel c WHERE {_READY} AND (
                SELECT true FROM agent_audit_log.alert a WHERE a.channel_id = c.id ORDER BY a.id LIMIT 1)) AS ids"""
    )
    return list(row["ids"])


def claim(session: Session, channel_id: int) -> Row | None:
    """The channel's address, if it is ours until this transaction ends."""
    return session.one(
        f"SELECT {ADDRESS} FROM channel c WHERE c.id = %s AND {_READY} FOR UPDATE SKIP LOCKED", [channel_id]
    )


def next_message(session: Session, channel_id: int) -> list[Row]:
    """The alerts that make up a claimed channel's next message: one that failed, or else the oldest."""
    begun = """SELECT a.*, (SELECT incident_id FROM finding WHERE id = a.finding_id)
               FROM alert a WHERE channel_id = %s AND message_id IS NOT NULL ORDER BY id"""
    if alerts := session.all(begun, [channel_id]):
        return alerts
    session.run(
        "UPDATE alert SET message_id = %s WHERE id = ANY (%s)", [uuid4(), _gather(session, channel_id)]
    )
    return session.all(begun, [channel_id])


def _gather(session: Session, channel_id: int) -> list[int]:
    waiting = session.all(
        f"""SELECT a.id, a.finding_id, (SELECT run_id FROM finding WHERE id = a.finding_id) AS run_id
            FROM alert a WHERE a.channel_id = %s ORDER BY a.id LIMIT {LARGEST * 10}""",
        [channel_id],
    )
    if not waiting or waiting[0]["finding_id"] is None:
        return [digest["id"] for digest in waiting[:1]]
    by_run: dict[object, list[int]] = {}
    for alert in waiting:
        if alert["finding_id"]:
            by_run.setdefault(alert["run_id"] or alert["id"], []).append(alert["id"])
    runs = list(by_run.values())
    if len(runs) < BURST:
        return runs[0]
    return [] if _wait_for_lull(session, channel_id) else [alert for run in runs[:LARGEST] for alert in run]


def _wait_for_lull(session: Session, channel_id: int) -> bool:
    """A channel that has just heard of trouble can wait for the rest of it."""
    return bool(
        session.run(
            f"""UPDATE channel c SET next_try_at = newest.owed_at + interval '{BURST_LULL} s'
                FROM (SELECT owed_at FROM alert WHERE channel_id = %(id)s ORDER BY id DESC LIMIT 1) newest
                WHERE c.id = %(id)s AND newest.owed_at > now() - interval '{BURST_LULL} s'
                  AND c.last_sent_at > now() - interval '{BURST_PACE} s'""",
            {"id": channel_id},
        )
    )


def incidents(session: Session, finding_ids: list[int]) -> list[Row]:
    """Each finding's incident as its run saw it, with 300 characters on each side of its unsupported numbers."""
    return session.all(
        """SELECT f.incident_id, i.state, f.kind, f.severity, f.logged_at, f.run_id, a.tools,
                  coalesce(f.workflow_name, r.workflow_id) AS workflow_name, r.execution_id,
                  coalesce((SELECT string_agg(left(g.message, 2000), ' ' ORDER BY g.id) FROM finding g
                            WHERE (g.run_id, g.version, g.incident_id, g.severity)
                                = (f.run_id, f.version, f.incident_id, f.severity)), f.message) AS summary,
                  ARRAY(SELECT json_build_object(
                            'text', substr(c.output, n.start - lead + 1, lead + width + 300),
                            'start', lead, 'end', lead + width)
                        FROM content c, json_to_recordset(a.numbers) n (start integer, "end" integer, source text),
                             least(n.start, 300) lead, least(n."end" - n.start, 100) width
                        WHERE f.kind = 'unsupported_number' AND NOT f.own AND n.source IS NULL
                          AND (c.run_id, c.version) = (a.run_id, a.content_version)
                        LIMIT 20) AS passages
           FROM unnest(%s::bigint[]) WITH ORDINALITY wanted (id, place)
           JOIN finding f USING (id)
           JOIN incident i ON i.id = f.incident_id
           LEFT JOIN run r ON r.id = f.run_id
           LEFT JOIN assessment a ON (a.run_id, a.version) = (f.run_id, f.version)
           ORDER BY wanted.place""",
        [finding_ids],
    )


def lease(session: Session, channel_id: int) -> datetime:
    row = session.call(
        f"UPDATE channel SET leased_until = clock_timestamp() + interval '{LEASE} s' WHERE id = %s RETURNING *",
        [channel_id],
    )
    until: datetime = row["leased_until"]
    return until


def begin(
    session: Session,
    channel_id: int,
    message_id: UUID,
    subject: str,
    incident_ids: list[int],
    leased_until: datetime | None = None,
) -> Attempt:
    row = session.call(
        """INSERT INTO attempt (channel_id, message_id, subject, incident_ids)
           VALUES (%s, %s, %s, %s::bigint[]) RETURNING id""",
        [channel_id, message_id, subject, incident_ids],
    )
    return Attempt(row["id"], channel_id, message_id, leased_until)


def record_sent(session: Session, attempt: Attempt) -> None:
    # Slack and Telegram allow one message a second, and Telegram 20 a minute in a group. Past that, the
    # longer pause also lets a steady stream of incidents gather into summaries.
    session.run(
        """UPDATE channel c SET broken = false, failures = 0, problem = NULL, last_sent_at = now(),
               leased_until = nullif(leased_until, %s),
               next_try_at = now() + CASE WHEN (
                   SELECT count(*) < 20 FROM attempt
                   WHERE channel_id = c.id AND attempted_at > now() - interval '1 minute')
                   THEN interval '1 s' ELSE interval '5 s' END
           WHERE id = %s""",
        [attempt.leased_until, attempt.channel_id],
    )
    session.run(
        "DELETE FROM alert WHERE channel_id = %s AND message_id = %s",
        [attempt.channel_id, attempt.message_id],
    )
    if attempt.leased_until is None:  # a test has shown that the address was at fault, and not the text
        session.run(
            "UPDATE alert SET refused = false WHERE channel_id = %s AND refused", [attempt.channel_id]
        )
    _close(session, attempt, "sent", None)


def record_failed(session: Session, attempt: Attempt, problem: str, nature: str, retry_after: float) -> None:
    """A refused message gets one more try, as a bare notice. What a broken channel is owed stays owed."""
    session.run(
        "SELECT FROM channel WHERE id = %s FOR UPDATE", [attempt.channel_id]
    )  # always before its alerts
    first_refusal = nature == "refused" and session.run(
        "UPDATE alert SET refused = true WHERE channel_id = %s AND message_id = %s AND NOT refused",
        [attempt.channel_id, attempt.message_id],
    )
    session.run(
        f"""UPDATE channel SET broken = broken OR %s, failures = failures + 1, problem = %s,
                leased_until = nullif(leased_until, %s),
                next_try_at = now() + make_interval(
                    secs => greatest(%s, least(2 ^ least(failures, 10), {LONGEST_BACKOFF})))
            WHERE id = %s""",
        [
            nature != "passing" and not first_refusal,
            problem,
            attempt.leased_until,
            retry_after,
            attempt.channel_id,
        ],
    )
    _close(session, attempt, "failed", problem)


def _close(session: Session, attempt: Attempt, outcome: str, problem: str | None) -> None:
    session.run("UPDATE attempt SET outcome = %s, problem = %s WHERE id = %s", [outcome, problem, attempt.id])
    session.run(
        f"DELETE FROM attempt WHERE channel_id = %s AND attempted_at < now() - interval '{KEPT_DAYS} days'",
        [attempt.channel_id],
    )


def still_owed(session: Session, alert_ids: list[int]) -> set[int]:
    """The working channels that have yet to be sent any of these."""
    rows = session.all(
        "SELECT c.id FROM alert a JOIN channel c ON c.id = a.channel_id WHERE a.id = ANY (%s) AND NOT c.broken",
        [alert_ids],
    )
    return {row["id"] for row in rows}
