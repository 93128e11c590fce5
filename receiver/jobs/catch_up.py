"""One round of sync for one project: list what is new, and read it, oldest first."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby

from msgspec import Raw
from psycopg.errors import DeadlockDetected, LockNotAvailable

from receiver.intake.execution import read_runs
from receiver.intake.execution.shapes import Execution, Unreadable, decode
from receiver.jobs.listing import note_unread
from receiver.jobs.n8n_api import Api, Busy
from receiver.record import record_executions
from receiver.run import Problem, Run
from receiver.store import n8n, projects, runs, settings
from receiver.store.database import UNAVAILABLE, Database
from receiver.store.n8n import Lease, LeaseLost, Unread

PAUSE = 10  # seconds until any receiver may start the project's next round
_WORTH_A_PAGE = 10
_BATCH = 25  # executions a transaction; a post for one of them waits for it
_BATCH_BYTES = 4_000_000

log = logging.getLogger("flightlog.sync")


@dataclass(slots=True)
class Outcome:
    executions: int = 0
    recorded: int = 0
    completed: int = 0


def catch_up(
    db: Database, lease: Lease, *, retry: bool = False, progress: Callable[[int], None] = lambda _: None
) -> Outcome:
    """Raises Problem if n8n cannot be read. `progress` hears how many executions each step dealt with."""
    pause: float = PAUSE
    try:
        with _renewed(db, lease), closing(Api(lease.url, lease.api_key)) as api:
            note_unread(db, lease, api)
            progress(0)
            outcome = _Reader(db, lease, api, progress).read_all(retry)
        with db.transaction() as session:
            n8n.succeeded(session, lease)
        return outcome
    except (LeaseLost, *UNAVAILABLE):
        raise
    except Exception as error:
        pause = max(pause, error.seconds if isinstance(error, Busy) else 0)
        with db.transaction() as session:
            n8n.failed(session, lease, _worded(error))
        raise
    finally:
        with db.transaction() as session:
            n8n.release(session, lease, pause)


@contextmanager
def _renewed(db: Database, lease: Lease) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(n8n.LEASE_SECONDS / 4):
            with suppress(LeaseLost, *UNAVAILABLE), db.transaction() as session:
                n8n.renew(session, lease)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()


class _Reader:
    def __init__(self, db: Database, lease: Lease, api: Api, progress: Callable[[int], None]) -> None:
        self._db, self._lease, self._api, self._progress = db, lease, api, progress
        self._outcome = Outcome()
        with db.transaction() as session:
            self._zone = settings.timezone(session)

    def read_all(self, retry: bool) -> Outcome:
        after = -1
        while True:
            with self._db.transaction() as session:
                unread = n8n.next_unread(session, self._lease, after, 1000, retry=retry)
            if not unread:
                return self._outcome
            after = unread[-1].id
            for cursor, group in groupby(unread, lambda each: each.page):
                self._read_page(cursor, list(group))

    def _read_page(self, cursor: str | None, unread: list[Unread]) -> None:
        page = self._api.page(cursor) if cursor is not None and len(unread) >= _WORTH_A_PAGE else {}
        batch: dict[Unread, list[Run]] = {}
        size = 0
        for each in unread:
            with self._reporting(each):
                if (found := self._runs(each, page.get(each.id))) is not None:
                    batch[each] = found
                    size += sum(map(_size, found))
            if batch and (len(batch) == _BATCH or size > _BATCH_BYTES or each is unread[-1] or not page):
                self._store(batch)
                batch, size = {}, 0
            self._progress(1)

    def _runs(self, unread: Unread, listed: Raw | None) -> list[Run] | None:
        """None if it has yet to end."""
        execution = None if listed is None else decode(listed, Execution)
        if execution is None or execution.data is None or execution.data_too_large_to_display:
            execution = self._api.execution(unread.id)
        if execution is None:
            return []
        if not execution.ended:
            with self._db.transaction() as session:
                n8n.set_ended(session, self._lease, [unread.id], False)
            return None
        found = read_runs(execution, self._lease.url)
        for run in found:
            run.logged_at = run.logged_at.astimezone(self._zone)  # the checks ask which day it was
        return found

    def _store(self, batch: dict[Unread, list[Run]]) -> None:
        if len(batch) > 1:
            with suppress(Exception):  # taken one at a time below, the fault shows whose it is
                return self._commit(batch)
        for each, found in batch.items():
            with self._reporting(each):
                self._commit({each: found})
        return None

    def _commit(self, batch: dict[Unread, list[Run]]) -> None:
        executions = {str(each.id): found for each, found in batch.items() if found}
        live = {str(each.id): each.live for each in batch}
        while True:
            with suppress(runs.Stale, LockNotAvailable, DeadlockDetected):
                with self._db.transaction() as session:
                    n8n.begin_reading(session, self._lease)
                    project = projects.get(session, self._lease.project)
                    recorded, completed = record_executions(session, project, executions, live)
                    n8n.mark_read(session, self._lease, [each.id for each in batch])
                break
            time.sleep(0.1)
        self._outcome.executions += len(batch)
        self._outcome.recorded += recorded
        self._outcome.completed += completed

    @contextmanager
    def _reporting(self, unread: Unread) -> Iterator[None]:
        """One execution's fault is noted, and stops no other."""
        try:
            yield
        except (Problem, LeaseLost, *UNAVAILABLE):
            raise
        except Exception as error:
            if not isinstance(error, Unreadable):
                log.exception("execution %s could not be read", unread.id)
            with self._db.transaction() as session:
                n8n.mark_unreadable(session, self._lease, unread.id, _worded(error))


def _worded(error: Exception) -> str:
    if isinstance(error, Problem | Unreadable):
        return str(error)
    return f"Flightlog failed with {type(error).__name__}; its log says where."  # the message may quote a run


def _size(run: Run) -> int:
    steps = (text for call in run.tool_calls or () for text in (call.input, call.observation))
    return sum(len(text or "") for text in (run.question, run.output, run.system_message, *steps))
