"""Removes what has been kept for long enough."""

from receiver.store import erasures, projects, rejections
from receiver.store.database import Database


def retention(db: Database) -> None:
    with db.transaction() as session:
        rejections.expire(session)
        names = projects.names(session)
    for project in names:
        until = None
        while True:
            with db.transaction() as session:
                if not (until := erasures.erase_expired(session, project, until)):
                    break
