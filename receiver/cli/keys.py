"""flightlog keys"""

import click

from receiver.cli.opening import any_project, in_project, transaction
from receiver.cli.output import json_option, print_json, print_table
from receiver.run import Problem
from receiver.store import keys as store
from receiver.store import projects


@click.group()
def keys() -> None:
    """Add, list and revoke keys."""


@keys.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(["ingest", "read", "admin"], case_sensitive=False),
    required=True,
    help="An ingest key posts and a read key reads, each in its project. An admin key spans all.",
)
@in_project
def add(name: str, role: store.Role, project: str) -> None:
    """Print a new key. Makes the project if it is new."""
    with transaction() as session:
        secret = store.add(session, projects.ensure(session, project).id, name, role)
    click.echo(secret)


@keys.command("list")
@any_project
@json_option
def list_keys(project: str | None, as_json: bool) -> None:
    """List the keys' names and roles."""
    with transaction() as session:
        rows = store.listed(session, project)
    (print_json if as_json else print_table)(rows)


@keys.command()
@click.argument("name")
@in_project
def revoke(name: str, project: str) -> None:
    """Stop a key from working, at once."""
    with transaction() as session:
        if not store.revoke(session, projects.get(session, project).id, name):
            raise Problem(
                f"The project {project!r} has no working key called {name!r}. See `flightlog keys list`."
            )
    click.echo(f"Revoked {name}.")
