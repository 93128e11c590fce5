"""flightlog costs"""

from datetime import datetime

import click

from receiver.cli.opening import any_project, transaction
from receiver.cli.output import json_option, plain, print_json, print_table
from receiver.jsontext import storable
from receiver.store import costs as store
from receiver.store import projects
from receiver.store.database import Row


@click.command()
@click.option(
    "--by",
    type=click.Choice(["month", "workflow", "model", "session"], case_sensitive=False),
    default="month",
    show_default=True,
    help="What to sum by.",
)
@click.option("--month", type=click.DateTime(["%Y-%m"]), metavar="YYYY-MM", help="Only this month.")
@click.option("--workflow", help="Only this workflow, by name or id.")
@click.option("--session", "session_id", help="Only this conversation.")
@click.option(
    "--limit",
    type=click.IntRange(1, 1_000_000),
    default=50,
    show_default=True,
    help="With --by session: how many of the latest conversations.",
)
@any_project
@json_option
def costs(
    by: str,
    month: datetime | None,
    workflow: str | None,
    session_id: str | None,
    limit: int,
    project: str | None,
    as_json: bool,
) -> None:
    """Show cost in dollars. Months are cut in the log's time zone, and a dash is unknown."""
    with transaction() as session:
        scope = store.Scope(
            projects.get(session, project).name if project else None,
            storable(workflow) if workflow else None,
            month.date() if month else None,
        )
        if session_id:
            rows, total = store.of_sessions(session, scope, [storable(session_id)]), None
        elif by == "session":
            rows = store.of_sessions(session, scope, store.latest_sessions(session, scope, limit))
            total = store.total(session, scope)
        else:
            rows, total = store.summed(session, scope, by), store.total(session, scope)
    if as_json:
        print_json(rows)
        return
    print_table(map(_shown, rows), empty="Nothing to sum.")
    if total and total["runs"]:
        cost = "unknown" if total["total_cost"] is None else f"${plain(total['total_cost'])}"
        click.echo(
            f"\nAll runs: {total['runs']:,}. Cost: {cost}. Incomplete runs: {total['incomplete_runs']:,}."
        )
    for advice in {row["advice"] for row in ([total] if total else rows)} - {None}:
        click.echo(advice)


def _shown(row: Row) -> Row:
    shown = {name: value for name, value in row.items() if name not in ("advice", "workflow_id")}
    if "month" in row:
        shown["month"] = f"{row['month']:%Y-%m}"
    if "workflow_name" in row:
        shown["workflow_name"] = row["workflow_name"] or row["workflow_id"]
    return shown
