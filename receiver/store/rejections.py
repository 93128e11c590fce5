"""Bodies that were refused."""

from receiver.store.database import Session

KEPT_DAYS = 30


def add(session: Session, project_id: int, reason: str, body: str | None) -> None:
    session.run(
        "INSERT INTO rejection (project_id, reason, body) VALUES (%s, %s, %s)", [project_id, reason, body]
    )


def expire(session: Session) -> None:
    """A project that keeps its runs for less than KEPT_DAYS keeps these no longer."""
    session.run(
        """DELETE FROM rejection r USING project p
           WHERE p.id = r.project_id AND r.received_at < now() - make_interval(days => least(%s, p.retention_days))""",
        [KEPT_DAYS],
    )
