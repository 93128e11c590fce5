"""Keeps each connected project up to date with its n8n."""

import logging
import threading
import time

from receiver.run import Problem
from receiver.store import n8n
from receiver.store.database import UNAVAILABLE, Database
from receiver.store.n8n import Lease, LeaseLost

_WAIT = 5  # seconds; a longer round goes on by itself, so that it holds up no other project
_slots = threading.BoundedSemaphore(4)

log = logging.getLogger("flightlog.sync")


def sync(db: Database) -> None:
    rounds = []
    while _slots.acquire(timeout=_WAIT):
        try:
            with db.transaction() as session:
                lease = n8n.claim(session)
        except BaseException:
            _slots.release()
            raise
        if lease is None:
            _slots.release()
            break
        rounds.append(threading.Thread(target=_round, args=(db, lease), daemon=True))
        rounds[-1].start()
    deadline = time.monotonic() + _WAIT
    for thread in rounds:
        thread.join(max(0, deadline - time.monotonic()))


def _round(db: Database, lease: Lease) -> None:
    try:
        from receiver.jobs.catch_up import catch_up  # a log with no n8n is spared the checks and price lists

        catch_up(db, lease)
    except (Problem, LeaseLost, *UNAVAILABLE) as error:
        reason = error if isinstance(error, Problem) else type(error).__name__
        log.warning("sync of %s stopped: %s", lease.project, reason)
    except Exception:
        log.exception("sync of %s failed", lease.project)
    finally:
        _slots.release()
