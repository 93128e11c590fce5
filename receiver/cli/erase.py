"""flightlog erase, and flightlog retention"""

from uuid import UUID

import click

from receiver.cli.opening import database, in_project
from receiver.cli.output import plain, print_table
from receiver.jobs.retention import retention as apply_retention
from receiver.jobs.seal import seal
from receiver.run import Problem
from receiver.store import erasures, projects
from receiver.store.database import Database
from receiver.wording import plural

yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")


@click.command()
@click.option("--session", "session_id", metavar="ID", help="A conversation, so far.")
@click.option("--run", "run_id", metavar="RUN", type=click.UUID, help="One run.")
@yes_option
@in_project
def erase(session_id: str | None, run_id: UUID | None, yes: bool, project: str) -> None:
    """Erase the text of a conversation or a run, for good. Counts and costs stay."""
    if bool(session_id) == bool(run_id):
        raise click.UsageError("Give either --session or --run.")
    if not yes:
        click.confirm(
            f"Erase {plain(session_id or run_id)} from {project}? This cannot be undone.", abort=True
        )
    with database() as db:
        count = (
            _erase_run(db, project, run_id)
            if run_id
            else _erase_session(db, project, str(session_id).strip())
        )
        seal(db)
    click.echo(f"Erased the text of {plural(count, 'run')}.")


def _erase_run(db: Database, project: str, run_id: UUID) -> int:
    with db.transaction() as session:
        holder = erasures.project_of(session, run_id)
        if holder != project:
            raise Problem(f"That run is in {holder!r}: add --project." if holder else "There is no such run.")
        return erasures.erase_run(session, run_id)


def _erase_session(db: Database, project: str, session_id: str) -> int:
    with db.transaction() as session:
        project_id = projects.get(session, project).id
        erasures.close_session(session, project_id, session_id)
    with db.transaction() as session:
        count = erasures.erase_session(session, project_id, session_id)
        others = [name for name in erasures.projects_of_session(session, session_id) if name != project]
    if others:
        click.echo(
            f"A conversation with that id is in {', '.join(others)}. To erase it, add --project.", err=True
        )
    return count


@click.command()
@click.argument("days", required=False, metavar="[DAYS|forever]")
@yes_option
@in_project
def retention(days: str | None, yes: bool, project: str) -> None:
    """Erase the text of runs once they are DAYS old, unless they have an open incident."""
    if days and days.lower() != "forever" and not (days.isdecimal() and 0 < int(days) <= 36500):
        raise click.BadParameter("give a whole number of days, or forever.", param_hint="DAYS")
    period = int(days) if days and days.isdecimal() else None
    if period and not yes:
        click.confirm(
            f"Erase the text of all runs in {project} over {period} days old, from now on?", abort=True
        )
    with database() as db:
        with db.transaction() as session:
            if days:
                erasures.set_retention(session, projects.get(session, project).id, period)
            rows = erasures.retention(session)
        if period:
            apply_retention(db)
            seal(db)
    print_table({"project": row["project"], "days kept": row["retention_days"] or "forever"} for row in rows)
