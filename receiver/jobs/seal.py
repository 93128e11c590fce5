"""Takes new runs into the ledger and the totals, and now and then merges their text into the search index."""

from receiver.store import ledger, search
from receiver.store.database import Database

MERGE_EVERY = 1500  # entries of the ledger


def seal(db: Database) -> None:
    sealed = ledger.BATCH
    while sealed == ledger.BATCH:
        with db.transaction() as session:
            sealed = ledger.seal(session)
            is_due = sealed and ledger.head(session).position % MERGE_EVERY < sealed
        if is_due:
            with db.transaction() as session:
                search.merge_index(session)
