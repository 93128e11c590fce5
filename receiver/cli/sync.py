"""flightlog connect and flightlog sync"""

import os
import sys
import time
from contextlib import closing, suppress

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from receiver.cli.opening import any_project, database, in_project, transaction
from receiver.cli.output import plain
from receiver.jobs.catch_up import Outcome, catch_up
from receiver.jobs.n8n_api import Api, base_url
from receiver.jobs.seal import seal
from receiver.run import Problem
from receiver.store import n8n, projects
from receiver.store.database import Database

_NAMED = 20


@click.command()
@click.argument("url", required=False)
@click.option("--forget", is_flag=True, help="Stop syncing, and delete the key. The runs stay.")
@in_project
def connect(url: str | None, forget: bool, project: str) -> None:
    """Remember the n8n at URL, to read true costs and unsent runs from it.

    Its API key comes from a prompt, or from FLIGHTLOG_N8N_API_KEY.
    """
    if forget:
        with transaction() as session:
            if not n8n.disconnect(session, projects.get(session, project).id):
                raise Problem(f"{project} is not connected to an n8n.")
        click.echo(f"{project} is no longer connected.")
        return
    url = base_url(url or "")
    key = os.environ.get("FLIGHTLOG_N8N_API_KEY", "").strip() or _ask_for_key()
    with closing(Api(url, key)) as api:
        api.newest()
    with transaction() as session:
        n8n.connect(session, projects.ensure(session, project).id, url, key)
    click.echo(
        f"{project} is connected to {url}. `flightlog serve` keeps up with it; `flightlog sync` reads it now."
    )


def _ask_for_key() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("API key (in n8n: Settings > n8n API)", hide_input=True, err=True)).strip()
    if key := sys.stdin.readline().strip():
        return key
    raise Problem(
        "No API key was given. Make one in n8n under Settings > n8n API, and set FLIGHTLOG_N8N_API_KEY."
    )


@click.command()
@any_project
def sync(project: str | None) -> None:
    """Read n8n's executions now."""
    failed = False
    with database() as db:
        with db.transaction() as session:
            names = [projects.get(session, project).name] if project else n8n.connected(session)
        if not names:
            raise Problem("No n8n is connected. Run `flightlog connect URL` first.")
        for name in names:
            try:
                _report(db, name, _sync(db, name))
            except Problem as problem:
                click.echo(f"Error: {name}: {plain(problem)}", err=True)
                failed = True
        seal(db)
    if failed:
        sys.exit(1)


def _sync(db: Database, project: str) -> Outcome:
    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Listing executions", total=None)

        def advance(count: int) -> None:
            if not count:
                with db.transaction() as session:
                    bar.update(task, description="Reading executions", total=n8n.backlog(session, project))
            bar.advance(task, count)

        while True:
            with db.transaction() as session:
                if project not in n8n.connected(session):
                    raise Problem("It is not connected to an n8n. Run `flightlog connect URL` first.")
                lease, left = n8n.claim(session, project), n8n.backlog(session, project)
            if lease:
                with suppress(n8n.LeaseLost):
                    return catch_up(db, lease, retry=True, progress=advance)
            bar.update(task, description=f"Waiting for the sync that is under way: {left:,} to go")
            time.sleep(0.2)


def _report(db: Database, project: str, outcome: Outcome) -> None:
    click.echo(
        f"{project}: executions read: {outcome.executions:,}; new runs: {outcome.recorded:,}; "
        f"posted runs completed: {outcome.completed:,}."
    )
    with db.transaction() as session:
        unreadable = n8n.unreadable(session, project)
    for row in unreadable[:_NAMED]:
        click.echo(f"Execution {row['id']} could not be read. {plain(row['problem'])}", err=True)
    if len(unreadable) > _NAMED:
        click.echo(f"{len(unreadable) - _NAMED:,} more could not be read.", err=True)
