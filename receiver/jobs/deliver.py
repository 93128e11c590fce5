from receiver.store.database import Database


def deliver(db: Database) -> None:
    """Not built yet."""
