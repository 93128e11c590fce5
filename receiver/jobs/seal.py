"""Takes new runs into the ledger and the totals."""

from receiver.store import ledger
from receiver.store.database import Database


def seal(db: Database) -> None:
    while True:
        with db.transaction() as session:
            if ledger.seal(session) < ledger.BATCH:
                return
