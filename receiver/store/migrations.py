"""Applies the numbered files in sql/."""

from pathlib import Path

import psycopg

from receiver.run import Problem
from receiver.settings import BUNDLED
from receiver.store.database import Row

FOLDER = BUNDLED / "sql"
_LOCK = 0x666C6967  # any number that other programs on this database are unlikely to use


def files() -> dict[int, Path]:
    return {int(path.name[:3]): path for path in sorted(FOLDER.glob("[0-9][0-9][0-9]_*.sql"))}


def refuse_newer(versions: set[int], what: str) -> None:
    if unknown := versions - files().keys():
        raise Problem(
            f"{what} is from a newer Flightlog (schema {max(unknown)}; this one knows {max(files())}). "
            "Upgrade Flightlog."
        )


def migrate(connection: psycopg.Connection[Row]) -> None:
    if connection.info.server_version < 150000:
        raise Problem("Flightlog needs Postgres 15 or later. Upgrade it, or unset FLIGHTLOG_DATABASE_URL.")
    if connection.info.parameter_status("server_encoding") != "UTF8":
        raise Problem("The database cannot hold every language. Create one with ENCODING 'UTF8'.")
    if not _missing(connection):
        return
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        for path in _missing(connection):
            connection.execute(path.read_bytes())
        connection.execute("RESET search_path")


def _missing(connection: psycopg.Connection[Row]) -> list[Path]:
    applied: set[int] = set()
    if connection.execute(
        "SELECT 1 FROM pg_tables WHERE schemaname = 'agent_audit_log' AND tablename = 'migration'"
    ).fetchone():
        applied = {
            row["version"] for row in connection.execute("SELECT version FROM agent_audit_log.migration")
        }
    refuse_newer(applied, "The database")
    return [path for version, path in files().items() if version not in applied]
