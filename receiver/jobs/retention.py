"""Removes what has been kept for long enough."""

from receiver.store import erasures, rejections
from receiver.store.database import Database


def retention(db: Database) -> None:
    with db.transaction() as session:
        rejections.expire(session)
        projects = [row["project"] for row in erasures.retention(session) if row["retention_days"]]
    for project in projects:
        until = None
        while True:
            with db.transaction() as session:
                if not (until := erasures.erase_expired(session, project, until)):
                    break
