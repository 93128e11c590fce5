"""The process that `serve` keeps beside its web workers. It runs each job in a thread of its own."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from receiver import logs, settings
from receiver.embedded.server import Postgres
from receiver.jobs.deliver import deliver, finish_sending
from receiver.jobs.digest import digest
from receiver.jobs.retention import retention
from receiver.jobs.seal import seal
from receiver.jobs.sync import sync
from receiver.jobs.watch import watch
from receiver.store.database import UNAVAILABLE, Database

Job = Callable[[Database], None]
# Each job, and the seconds between the end of one round and the start of the next.
JOBS: list[tuple[Job, float]] = [
    (seal, 1),
    (deliver, 0.25),
    (sync, 15),
    (watch, 15),
    (digest, 15),
    (retention, 600),
]

log = logging.getLogger("flightlog.jobs")


def repeat(job: Job, pause: float, db: Database, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            job(db)
        except UNAVAILABLE:
            log.warning("%s is waiting for Postgres", job.__name__)
            stop.wait(min(pause, 5))
        except Exception:
            log.exception("%s failed", job.__name__)
            stop.wait(max(pause, 5))
        else:
            stop.wait(pause)


def main() -> None:
    logs.configure()
    parent, stop = int(os.environ["FLIGHTLOG_SERVE_PID"]), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # `serve` tells us when
    configured = settings.load()
    postgres = Postgres(configured.home)
    db = Database(configured.database_url or postgres.url(), patience=3)

    def restart_postgres(_: Database) -> None:
        postgres.start()

    jobs = JOBS if configured.database_url else [*JOBS, (restart_postgres, 0.5)]
    threads = [
        threading.Thread(target=repeat, args=(job, pause, db, stop), daemon=True) for job, pause in jobs
    ]
    for thread in threads:
        thread.start()
    while os.getppid() == parent and not stop.is_set():
        time.sleep(0.1)
    stop.set()
    deadline = time.monotonic() + 5
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    finish_sending(deadline + 5 - time.monotonic())
    with suppress(*UNAVAILABLE):
        seal(db)
    db.close()


if __name__ == "__main__":
    main()
