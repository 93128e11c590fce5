"""The read-only login for other tools."""

import secrets
from contextlib import suppress
from urllib.parse import quote

from psycopg import sql
from psycopg.errors import InsufficientPrivilege

from receiver.run import Problem
from receiver.store import migrations, settings
from receiver.store.database import Database


def login_url(db: Database) -> str:
    """Make the role if need be, and let it read every view. The address stays the same from call to call."""
    with db.transaction() as session:
        password = settings.keep(session, "reader_password", secrets.token_hex(20))
    with db.transaction() as session:
        connection = session.connection
        database = session.call("SELECT current_database() AS name")["name"]
        role = sql.Identifier(f"{database}_reader")
        try:
            connection.execute((migrations.FOLDER / "readonly_role.sql").read_bytes())
        except InsufficientPrivilege:
            create = sql.SQL("CREATE ROLE {} LOGIN PASSWORD {};").format(role, password).as_string()
            raise Problem(
                f"This Postgres user may not make roles. Have an administrator run this, then try again:\n{create}"
            ) from None
        with suppress(InsufficientPrivilege), connection.transaction():  # an administrator has set it
            connection.execute(sql.SQL("ALTER ROLE {} PASSWORD {}").format(role, password))
        info = connection.info
        host = f"[{info.host}]" if ":" in info.host else quote(info.host, safe="")
        ssl = "?sslmode=require" if connection.pgconn.ssl_in_use else ""
        return (
            f"postgresql://{quote(database)}_reader:{password}@{host}:{info.port}/{quote(info.dbname)}{ssl}"
        )
