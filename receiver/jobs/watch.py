from receiver.store.database import Database


def watch(db: Database) -> None:
    """Not built yet."""
