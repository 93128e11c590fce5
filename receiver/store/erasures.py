"""Erasing the text of runs, on request or by age. Counts and costs stay."""

import json
from datetime import datetime
from urllib.parse import quote
from uuid import UUID

from receiver.store.database import Row, Session

BATCH = 200


def projects_of_session(session: Session, session_id: str) -> list[str]:
    query = "SELECT DISTINCT project FROM content JOIN run_header USING (run_id) WHERE session_id = %s"
    return [row["project"] for row in session.all(query, [session_id])]


def close_session(session: Session, project_id: int, session_id: str) -> None:
    """From its commit on, turns from before now are stored without their text."""
    session.run("LOCK TABLE run IN SHARE MODE")  # waits for the runs that are being stored
    session.run(
        """INSERT INTO erased_session VALUES (%s, sha256(convert_to(%s, 'UTF8')), clock_timestamp())
           ON CONFLICT (project_id, session_hash) DO UPDATE SET erased_at = excluded.erased_at""",
        [project_id, session_id],
    )


def erase_session(session: Session, project_id: int, session_id: str) -> int:
    """Erase the turns that are stored, and the refused bodies that hold the id. Call close_session first."""
    _erase_rejections(session, project_id, session_id)
    rows = session.all(
        "SELECT r.id FROM content c JOIN run r ON r.id = c.run_id WHERE c.session_id = %s AND r.project_id = %s",
        [session_id, project_id],
    )
    return _erase(session, [row["id"] for row in rows], "request")


def erase_run(session: Session, run_id: UUID) -> int:
    return _erase(session, [run_id], "request")


def project_of(session: Session, run_id: UUID) -> str | None:
    row = session.one("SELECT project FROM run_header WHERE run_id = %s", [run_id])
    return row["project"] if row else None


def set_retention(session: Session, project_id: int, days: int | None) -> None:
    session.run("UPDATE project SET retention_days = %s WHERE id = %s", [days, project_id])


def retention(session: Session) -> list[Row]:
    return session.all("SELECT name AS project, retention_days FROM project ORDER BY id")


def erase_expired(session: Session, project: str, until: datetime | None) -> datetime | None:
    """Erase the newest batch of the runs that are past the project's retention, and have no open incident.

    Returns the time of its oldest, if any. As the next `until`, that spares reading the erased ones again.
    """
    rows = session.all(
        f"""SELECT old.* FROM project p CROSS JOIN LATERAL (
                SELECT r.id, r.logged_at FROM run r
                WHERE r.project_id = p.id AND r.logged_at < now() - make_interval(days => p.retention_days)
                  AND r.logged_at <= coalesce(%s::timestamptz, 'infinity')
                  AND NOT EXISTS (SELECT FROM erasure WHERE run_id = r.id)
                  AND NOT EXISTS (SELECT FROM current_finding f JOIN incident i ON i.id = f.incident_id
                                  WHERE f.run_id = r.id AND i.state = 'open')
                ORDER BY r.logged_at DESC LIMIT {BATCH} FOR UPDATE SKIP LOCKED) old
            WHERE p.name = %s AND p.retention_days IS NOT NULL""",
        [until, project],
    )
    if rows:
        _erase(session, [row["id"] for row in rows], "retention")
    return min((row["logged_at"] for row in rows), default=None)


def _erase(session: Session, runs: list[UUID], reason: str) -> int:
    return int(session.call("SELECT erase_runs(%s::uuid[], %s) AS erased", [runs, reason])["erased"])


def _erase_rejections(session: Session, project_id: int, session_id: str) -> None:
    """A refused body is not parsed, so look for the id as a whole word in each way that it may be written."""
    escaped = [json.dumps(session_id, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)]
    spellings = {
        session_id,
        quote(session_id, safe=""),
        *escaped,
        *(json.dumps(text)[1:-1] for text in escaped),
    }
    literals = (
        "".join(c if c.isalnum() or not c.isascii() else f"\\{c}" for c in text) for text in spellings
    )
    session.run(
        "DELETE FROM rejection WHERE project_id = %s AND body ~ %s",
        [project_id, f"(?<![[:alnum:]])({'|'.join(literals)})(?![[:alnum:]])"],
    )
