"""Posts that a worker has in hand at the same moment share one statement and one commit."""

from dataclasses import dataclass, field

import gevent
from gevent.event import Event
from psycopg.errors import DeadlockDetected

from receiver.store import runs
from receiver.store.database import UNAVAILABLE, Database
from receiver.store.projects import Project
from receiver.store.runs import Receipt, Rows

MOST_RUNS = 32
LONGEST_WAIT = 0.02  # seconds, for a worker that is never idle


@dataclass(slots=True)
class _Batch:
    runs: list[Rows] = field(default_factory=list)
    sent: Event = field(default_factory=Event)
    receipts: list[Receipt | None] = field(default_factory=list)
    error: Exception | None = None


class Batches:
    """The first post of a batch sends it, as soon as the worker has nothing else to do."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._open: dict[object, _Batch] = {}

    def insert(self, project: Project, rows: Rows) -> Receipt | None:
        """As runs.insert."""
        key = gevent.get_hub(), project.id, project.revision  # each thread has a hub of its own
        batch = self._open.get(key)
        if batch is None or len(batch.runs) == MOST_RUNS:
            batch = self._open[key] = _Batch()
        place = len(batch.runs)
        batch.runs.append(rows)
        if place:
            batch.sent.wait()
        else:
            self._send(key, batch, project)
        if batch.receipts:
            return batch.receipts[place]
        is_outage = isinstance(batch.error, UNAVAILABLE) and not isinstance(batch.error, DeadlockDetected)
        if batch.error and (is_outage or len(batch.runs) == 1):
            raise batch.error
        return runs.insert(self._db, project, [rows])[0]  # alone, so that no run fails for another's fault

    def _send(self, key: object, batch: _Batch, project: Project) -> None:
        try:
            try:
                with gevent.Timeout(LONGEST_WAIT, False):
                    gevent.idle()
            finally:
                if self._open.get(key) is batch:
                    del self._open[key]
            batch.receipts = runs.insert(self._db, project, batch.runs)
        except Exception as error:
            batch.error = error
        finally:
            batch.sent.set()
