"""flightlog sql"""

import signal
import subprocess
import sys

import click

from receiver.cli import postgres_tools
from receiver.cli.opening import database
from receiver.cli.output import json_option, print_json, print_table
from receiver.store import reader, settings


@click.command()
@click.argument("query", required=False)
@click.option(
    "--url", is_flag=True, help="Print a read-only login for Grafana, Metabase or n8n's Postgres node."
)
@json_option
def sql(query: str | None, url: bool, as_json: bool) -> None:
    """Run QUERY, or open psql. The views need no schema name."""
    with database() as db:
        if url:
            click.echo(reader.login_url(db))
        elif query:
            with db.transaction() as session:
                cursor = session.connection.execute(query.encode())
                while cursor.nextset():
                    pass
                if cursor.description is None:
                    click.echo(cursor.statusmessage)
                elif as_json:
                    print_json(cursor.fetchall())
                else:
                    print_table(cursor.fetchall(), empty="No rows.")
        else:
            with db.transaction() as session:
                zone = settings.timezone(session).key
            set_up = f"SET search_path = agent_audit_log; SET TIME ZONE '{zone}'"
            line, environment = postgres_tools.command(
                "psql", db.url, "--quiet", "--command", set_up, "--file=-"
            )
            signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for psql's query
            sys.exit(subprocess.run(line, env=environment).returncode)
