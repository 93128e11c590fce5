"""Whether a run could be stored right now."""

from receiver.store.database import Database


def probe(db: Database) -> None:
    """Write and take it back, which fails on a replica and on a full disk. Raises UNAVAILABLE."""
    with db.transaction() as session:
        # A table of its own must find room on the disk, where one of ours may have a free page left.
        session.run("CREATE TEMPORARY TABLE probe ON COMMIT DROP AS SELECT 1")
