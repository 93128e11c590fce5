"""Running psql, pg_dump and pg_restore on the log."""

import os

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from receiver.embedded.programs import program


def command(name: str, url: str, *arguments: str) -> tuple[list[str], dict[str, str]]:
    """The command line and its environment. The password goes in the latter, which other users cannot read."""
    parts = conninfo_to_dict(url)
    environment = {**os.environ, "PGCLIENTENCODING": "UTF8"}
    if password := parts.pop("password", None):
        environment["PGPASSWORD"] = str(password)
    return [program(name), f"--dbname={make_conninfo('', **parts)}", *arguments], environment
