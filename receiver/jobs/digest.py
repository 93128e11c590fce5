from receiver.store.database import Database


def digest(db: Database) -> None:
    """Not built yet."""
