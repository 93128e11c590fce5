"""How every command reaches the log."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import click
import psycopg
import tzlocal

from receiver import settings
from receiver.embedded.server import Postgres
from receiver.run import Problem
from receiver.store import migrations, projects
from receiver.store import settings as stored
from receiver.store.database import Database, Session, connect

# For commands that change something, and for those that read.
in_project = click.option(
    "--project", default=projects.DEFAULT, show_default=True, help="The project to act on."
)
any_project = click.option("--project", help="Only this project.")


@contextmanager
def database_url() -> Iterator[str]:
    """The address of a running Postgres: the user's, or else our own."""
    configured = settings.load()
    with ExitStack() as stack:
        url = configured.database_url
        if url is None:
            postgres = Postgres(configured.home)
            try:
                stack.enter_context(postgres.in_use())
            except OSError as error:
                raise Problem(
                    f"FLIGHTLOG_HOME cannot be used: {error}. Choose a folder that you own."
                ) from None
            url = postgres.url()
        try:
            psycopg.conninfo.conninfo_to_dict(url)
        except psycopg.Error:  # its message would show the password
            raise Problem(
                "FLIGHTLOG_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE."
            ) from None
        try:
            yield url
        except psycopg.Error as error:
            raise Problem(f"Postgres: {error}") from None


@contextmanager
def database() -> Iterator[Database]:
    """The log, with its schema up to date."""
    with database_url() as url, closing(Database(url)) as db:
        with connect(url) as connection:
            migrations.migrate(connection)
        with db.transaction() as session:
            if zone := settings.load().timezone:
                stored.set_timezone(session, zone)
            elif stored.get(session, "timezone") is None:
                stored.set_timezone(session, tzlocal.get_localzone_name() or "UTC")
        yield db


@contextmanager
def transaction() -> Iterator[Session]:
    with database() as db, db.transaction() as session:
        yield session
