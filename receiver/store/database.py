"""Connections. Nothing is set for a whole session, so a transaction pooler may sit in between."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

Row = dict[str, Any]
Parameters = Sequence[Any] | Mapping[str, Any] | None
# Postgres is down, full, read-only or too busy. Trying again later may work.
UNAVAILABLE = (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction)

_DEFAULTS = {
    "connect_timeout": 5,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 60,  # or a firewall may forget a connection that waits for the next post
    "application_name": "flightlog",
}
# Times come back in the log's zone. JIT costs more than it saves on queries like ours.
_BEGIN = """
    SELECT set_config('search_path', 'agent_audit_log', true), set_config('jit', 'off', true),
           set_config('DateStyle', 'ISO', true), set_config('TimeZone', coalesce(
               (SELECT value FROM agent_audit_log.setting WHERE name = 'timezone'), 'UTC'), true)
"""


def connect(url: str) -> psycopg.Connection[Row]:
    return psycopg.connect(**_options(url))


def _options(url: str) -> dict[str, Any]:
    ours = {"autocommit": True, "row_factory": dict_row, "prepare_threshold": None, "client_encoding": "UTF8"}
    return {**_DEFAULTS, **conninfo_to_dict(url), **ours}


class Session:
    """One transaction, in which our tables and views need no schema name."""

    def __init__(self, connection: psycopg.Connection[Row]) -> None:
        self.connection = connection

    def all(self, query: str, parameters: Parameters = None) -> list[Row]:
        return self.connection.execute(query, parameters).fetchall()

    def one(self, query: str, parameters: Parameters = None) -> Row | None:
        return self.connection.execute(query, parameters).fetchone()

    def call(self, query: str, parameters: Parameters = None) -> Row:
        """A query that always returns one row."""
        (row,) = self.all(query, parameters)
        return row

    def run(self, query: str, parameters: Parameters = None) -> int:
        """Returns how many rows it touched."""
        return self.connection.execute(query, parameters).rowcount

    def stream(self, query: str, parameters: Parameters = None, batch: int = 500) -> Iterator[Row]:
        with self.connection.cursor("stream") as cursor:
            cursor.itersize = batch
            yield from cursor.execute(query, parameters)


class Database:
    """A pool. It connects when first used, so it may be made before a fork."""

    def __init__(self, url: str, *, size: int = 8, patience: float = 10) -> None:
        self.url = url
        # No background retries: they back off for minutes, while a new request can simply try at once.
        self._pool: ConnectionPool[psycopg.Connection[Row]] = ConnectionPool(
            kwargs=_options(url), min_size=0, max_size=size, timeout=patience, reconnect_timeout=0, open=False
        )
        # The pool hands connections out in turn, but the last one's process is still in the CPU's cache.
        self._warm: list[psycopg.Connection[Row]] = []

    def close(self) -> None:
        if connection := self._take_warm():
            self._pool.putconn(connection)
        self._pool.close()

    def call(self, query: str, parameters: Parameters = None) -> Row:
        """One statement in one round trip. It must name its schema, return one row, and be safe to repeat."""
        connection, row = self._first(query, parameters)
        if self._warm:
            self._pool.putconn(connection)
        else:
            self._warm.append(connection)
        return row

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """Commits when the block ends, unless it raises."""
        connection, _ = self._first(f"BEGIN; {_BEGIN}", None)
        try:
            with connection:  # a pool's connection is committed or rolled back by this, and not closed
                yield Session(connection)
        finally:
            self._pool.putconn(connection)

    def _first(
        self, query: str, parameters: Parameters, *, retry: bool = True
    ) -> tuple[psycopg.Connection[Row], Row]:
        """Take a connection and run its first statement. One retry hides a restart of Postgres."""
        if self._pool.closed:
            self._pool.open()
        connection = (retry and self._take_warm()) or self._pool.getconn()
        try:
            cursor = connection.execute(query, parameters)
            return connection, cursor.fetchall()[0] if cursor.rownumber is not None else {}
        except BaseException as error:
            dead = connection.broken and isinstance(error, psycopg.OperationalError)
            self._pool.putconn(connection)
            if not (dead and retry):
                raise
        self._pool.drain()
        return self._first(query, parameters, retry=False)

    def _take_warm(self) -> psycopg.Connection[Row] | None:
        with suppress(IndexError):
            return self._warm.pop()
        return None
