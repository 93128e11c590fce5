"""Removes what has been kept for long enough."""

from receiver.store import erasures, rejections
from receiver.store.database import Database


def retention(db: Database) -> None:
    with db.transaction() as session:
        rejections.expire(session)
    while True:
        with db.transaction() as session:
            if not erasures.erase_expired(session):
                return
