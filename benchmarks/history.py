"""A log with a year of history: 10,000 runs are posted, and copied back in time under new ids."""

from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice

from benchmarks import contenders, load, traffic
from receiver.jobs.seal import seal
from receiver.store.database import Database
from tests import harness

POSTED = 10_000
_TABLES = ("run", "content", "step", "assessment", "model_call", "incident", "finding")
_PER_RUN = "kind <> 'tool_failed'"  # the one kind in this traffic whose incident spans runs


def fill(server: contenders.Server, runs: int) -> None:
    assert server.database and server.committed
    copies = runs // POSTED
    period = timedelta(days=365) / copies
    bodies = traffic.bodies(2, datetime.now(UTC) - period, period / POSTED)
    load.send(server.port, map(server.encode, islice(bodies, POSTED)), 8)
    server.committed()
    with closing(Database(server.database)) as db:
        for table in _TABLES:
            harness.query(db.url, f"CREATE UNLOGGED TABLE public.posted_{table} AS TABLE {table}")
        for copy in range(copies - 1, 0, -1):
            harness.query(db.url, "; ".join(_copy(db.url, table, copy, period) for table in _TABLES))
            seal(db)
    for table in _TABLES:
        harness.query(server.database, f"DROP TABLE public.posted_{table}")
    harness.query(server.database, "VACUUM ANALYZE")


def _copy(url: str, table: str, copy: int, period: timedelta) -> str:
    def older_id(column: str) -> str:  # a UUIDv7 starts with its time
        return f"overlay({column}::text PLACING '{0x1000 - copy:08x}' FROM 1)::uuid"

    def other_hash(column: str) -> str:
        return f"md5({column}::text || {copy})::uuid"

    changed = {
        "id": older_id("id") if table == "run" else f"id - {copy * 2 * POSTED}",
        "run_id": older_id("run_id"),
        "incident_id": f"incident_id - CASE WHEN {_PER_RUN} THEN {copy * 2 * POSTED} ELSE 0 END",
        **{name: other_hash(name) for name in ("duplicate_key", "conversation", "key")},
        "session_id": f"md5(session_id || {copy})",
        "execution_id": f"{copy} || execution_id",
        **{
            name: f"{name} - interval '{copy * period.total_seconds()} s'"
            for name in ("logged_at", "created_at")
        },
    }
    names = harness.columns(url, table)
    columns = ", ".join(changed.get(name, name) for name in names)
    insert = f"INSERT INTO {table} SELECT {columns} FROM public.posted_{table}"
    if table == "assessment":
        return f"{insert}; INSERT INTO unsealed SELECT {older_id('run_id')}, version FROM public.posted_assessment"
    return f"{insert} WHERE {_PER_RUN}" if table == "incident" else insert
