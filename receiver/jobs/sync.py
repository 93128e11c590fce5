from receiver.store.database import Database


def sync(db: Database) -> None:
    """Not built yet."""
