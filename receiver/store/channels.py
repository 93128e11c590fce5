"""The places that alerts go. Only `addresses` and a claim return their secrets."""

from receiver.store.database import Row, Session

ADDRESS = (
    "c.id, (SELECT name FROM project WHERE id = c.project_id) AS project, c.kind, c.label, c.url, c.secret"
)


def add(session: Session, project_id: int, kind: str, url: str, label: str, secret: str | None) -> Row:
    """Returns its id and secret. An address that is there already keeps both, and is tried again if broken."""
    return session.call(
        """INSERT INTO channel (project_id, kind, url, label, secret) VALUES (%s, %s, %s, %s, %s)
           ON CONFLICT (project_id, kind, md5(url)) DO UPDATE
               SET broken = false, failures = 0, problem = NULL, next_try_at = now()
           RETURNING id, secret""",
        [project_id, kind, url, label, secret],
    )


def listed(session: Session, project: str | None) -> list[Row]:
    return session.all(
        "SELECT * FROM channel_status WHERE project = coalesce(%s, project) ORDER BY channel_id", [project]
    )


def addresses(session: Session, project_id: int, channel_id: int | None = None) -> list[Row]:
    """One channel, or else all of the project's."""
    return session.all(
        f"SELECT {ADDRESS} FROM channel c WHERE coalesce(c.id = %s, c.project_id = %s) ORDER BY c.id",
        [channel_id, project_id],
    )


def remove(session: Session, channel_id: int) -> int | None:
    """Returns how many alerts were waiting for it, or None if there is no such channel."""
    if not session.run("DELETE FROM channel WHERE id = %s", [channel_id]):
        return None
    return session.run("DELETE FROM alert WHERE channel_id = %s", [channel_id])
