"""flightlog incidents"""

import getpass
from collections.abc import Sequence

import click

from receiver.cli.filtering import chosen, filter_options, limit_option
from receiver.cli.opening import any_project, transaction
from receiver.cli.output import json_option, plain, print_json, print_table
from receiver.run import Problem
from receiver.store import incidents as store
from receiver.wording import shorten

id_argument = click.argument("incident_id", metavar="ID", type=int)
note_option = click.option("--note", help="What was done, or why it was no fault.")


@click.group(invoke_without_command=True)
@click.option(
    "--state",
    type=click.Choice([*store.STATES, "all"], case_sensitive=False),
    default="open",
    show_default=True,
)
@click.option("--kind", help="Only this kind, such as tool_failed.")
@filter_options
@limit_option
@json_option
@click.pass_context
def incidents(
    context: click.Context, /, state: str, kind: str | None, limit: int, as_json: bool, **given: str | None
) -> None:
    """List incidents, or resolve or dismiss one."""
    if context.invoked_subcommand:
        return
    with transaction() as session:
        rows, more = store.page(
            session, chosen(session, given), None if state == "all" else state, kind, None, limit
        )
    if as_json:
        print_json(rows)
    else:
        lines = (
            {
                "id": row["incident_id"],
                **{name: row[name] for name in ("state", "severity", "project", "runs")},
                "workflow": row["workflow_name"] and shorten(row["workflow_name"], 30),
                "last seen": f"{row['last_seen']:%Y-%m-%d %H:%M}",
                "summary": shorten(" ".join(f"{row['kind']}: {row['summary']}".split()), 140),
            }
            for row in rows
        )
        print_table(lines, empty="No incidents." if state == "all" else f"No {state} incidents.")
    if more:
        click.echo("There are more: raise --limit, or add a filter.", err=True)


@incidents.command()
@id_argument
@note_option
@any_project
def resolve(incident_id: int, note: str | None, project: str | None) -> None:
    """The fault is put right. If it comes back, the incident opens again and alerts."""
    _close(incident_id, project, "resolved", note)


@incidents.command()
@id_argument
@note_option
@click.option(
    "--known-fact",
    "facts",
    metavar="NUMBER",
    multiple=True,
    help="An accused number that this workflow may state from now on. Repeat it for several.",
)
@any_project
def dismiss(incident_id: int, note: str | None, facts: tuple[str, ...], project: str | None) -> None:
    """It was a false alarm. The incident stays closed even if it happens again."""
    _close(incident_id, project, "dismissed", note, facts)
    for fact in facts:
        click.echo(f"{plain(fact)} is now a known fact of its workflow.")


def _close(
    incident_id: int, project: str | None, state: store.Closed, note: str | None, facts: Sequence[str] = ()
) -> None:
    with transaction() as session:
        incident = store.get(session, incident_id, chosen(session, {"project": project}).project)
        if incident is None:
            raise Problem(f"There is no incident {incident_id}. See `flightlog incidents --state all`.")
        try:
            store.close(session, incident, state, _user(), note, facts)
        except Problem as problem:
            raise Problem(plain(problem)) from None  # it may quote the answer
    click.echo(f"Incident {incident_id} is {state}.")


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "command line"
