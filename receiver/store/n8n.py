"""Each project's n8n, and the executions that sync has yet to read from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from receiver.store.database import Row, Session

LEASE_SECONDS = 10
_LEASE = f"now() + interval '{LEASE_SECONDS} seconds'"
_FREE = "(leased_until IS NULL OR leased_until < now())"


class LeaseLost(Exception):
    """The project was connected anew, or another receiver has taken over."""


@dataclass(slots=True)
class Lease:
    """The right to sync one project."""

    project_id: int
    project: str
    holder: UUID
    url: str
    api_key: str = field(repr=False)
    connected_at: datetime
    newest_id: int | None
    newest_started_at: datetime | None


class Unread(NamedTuple):
    id: int
    ended: bool
    live: bool
    page: str | None = None  # "" is the first


def connect(session: Session, project_id: int, url: str, api_key: str) -> None:
    """Sync then reads all that n8n has, and adds only what is new."""
    disconnect(session, project_id)
    session.run("INSERT INTO n8n (project_id, url, api_key) VALUES (%s, %s, %s)", [project_id, url, api_key])


def disconnect(session: Session, project_id: int) -> bool:
    connected = session.run("DELETE FROM n8n WHERE project_id = %s", [project_id]) > 0
    session.run("DELETE FROM unread_execution WHERE project_id = %s", [project_id])
    return connected


def connected(session: Session) -> list[str]:
    return [row["project"] for row in session.all("SELECT project FROM sync_status ORDER BY project")]


def claim(session: Session, project: str | None = None) -> Lease | None:
    """The named project, due or not; or else the one that has been due the longest."""
    row = session.one(
        f"""UPDATE n8n SET holder = gen_random_uuid(), leased_until = {_LEASE} FROM project p
            WHERE p.id = project_id AND project_id = (
                SELECT project_id FROM n8n n JOIN project p ON p.id = n.project_id
                WHERE {_FREE} AND coalesce(p.name = %s, due_at <= now())
                ORDER BY due_at LIMIT 1 FOR UPDATE OF n SKIP LOCKED)
            RETURNING project_id, p.name AS project, holder, url, api_key, connected_at, newest_id, newest_started_at""",
        [project],
    )
    return Lease(**row) if row else None


def renew(session: Session, lease: Lease) -> None:
    _update(session, lease, f"leased_until = {_LEASE}")


def release(session: Session, lease: Lease, pause: float) -> None:
    session.run(
        """UPDATE n8n SET holder = NULL, leased_until = NULL, due_at = now() + make_interval(secs => %s)
           WHERE holder = %s""",
        [pause, lease.holder],
    )


def succeeded(session: Session, lease: Lease) -> None:
    _update(session, lease, "last_success_at = now(), failing_since = NULL, problem = NULL")


def failed(session: Session, lease: Lease, problem: str) -> None:
    _update(session, lease, "failing_since = coalesce(failing_since, now()), problem = %s", problem)


def _update(session: Session, lease: Lease, changes: str, *values: object) -> None:
    if not session.run(f"UPDATE n8n SET {changes} WHERE holder = %s", [*values, lease.holder]):
        raise LeaseLost


def add_unread(
    session: Session, lease: Lease, unread: Sequence[Unread], newest_id: int, started_at: datetime | None
) -> None:
    _update(session, lease, "newest_id = %s, newest_started_at = %s", newest_id, started_at)
    if unread:
        session.run(
            """INSERT INTO unread_execution (project_id, id, ended, live, page)
               SELECT %s, * FROM unnest(%b::bigint[], %b::boolean[], %b::boolean[], %b::text[])
               ON CONFLICT DO NOTHING""",
            [lease.project_id, *map(list, zip(*unread, strict=True))],
        )


def unended(session: Session, lease: Lease) -> set[int]:
    rows = session.all(
        "SELECT id FROM unread_execution WHERE project_id = %s AND NOT ended", [lease.project_id]
    )
    return {row["id"] for row in rows}


def set_ended(session: Session, lease: Lease, ids: Sequence[int], ended: bool) -> None:
    session.run(
        "UPDATE unread_execution SET ended = %s, page = NULL WHERE project_id = %s AND id = ANY (%s::bigint[])",
        [ended, lease.project_id, ids],
    )


def next_unread(session: Session, lease: Lease, after: int, limit: int, *, retry: bool) -> list[Unread]:
    """Oldest first. `retry` takes in the unreadable ones before their time."""
    rows = session.all(
        """SELECT id, ended, live, page FROM unread_execution
           WHERE project_id = %s AND id > %s AND ended AND (%s OR coalesce(retry_at <= now(), true))
           ORDER BY id LIMIT %s""",
        [lease.project_id, after, retry, limit],
    )
    return [Unread(**row) for row in rows]


def backlog(session: Session, project: str) -> int:
    query = """SELECT count(*) FROM unread_execution e JOIN project p ON p.id = e.project_id
               WHERE p.name = %s AND ended"""
    return int(session.call(query, [project])["count"])


def begin_reading(session: Session, lease: Lease) -> None:
    """Start a transaction that stores runs."""
    # What a crash loses here is read again. In a deadlock, sync gives way before Postgres may pick the post.
    settings = "set_config('synchronous_commit', 'off', true), set_config('lock_timeout', '500ms', true)"
    if not session.one(f"SELECT {settings} FROM n8n WHERE holder = %s FOR KEY SHARE", [lease.holder]):
        raise LeaseLost


def mark_read(session: Session, lease: Lease, ids: Sequence[int]) -> None:
    session.run(
        "DELETE FROM unread_execution WHERE project_id = %s AND id = ANY (%s::bigint[])",
        [lease.project_id, ids],
    )


def mark_unreadable(session: Session, lease: Lease, execution_id: int, problem: str) -> None:
    """It is tried again in the next round, then ever more rarely."""
    session.run(
        """UPDATE unread_execution SET problem = %s, page = NULL, tries = tries + 1,
               retry_at = now() + interval '10 seconds' * 4 ^ least(tries, 6)
           WHERE project_id = %s AND id = %s""",
        [problem, lease.project_id, execution_id],
    )


def unreadable(session: Session, project: str) -> list[Row]:
    return session.all(
        """SELECT e.id, e.problem FROM unread_execution e JOIN project p ON p.id = e.project_id
           WHERE p.name = %s AND e.problem IS NOT NULL ORDER BY e.id""",
        [project],
    )
