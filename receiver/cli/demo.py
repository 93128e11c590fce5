"""flightlog demo"""

import json
from datetime import UTC, datetime

import click

from receiver import settings
from receiver.cli import demo_runs
from receiver.cli.opening import database
from receiver.cli.output import print_table
from receiver.intake.body import read_run
from receiver.jobs.seal import seal
from receiver.record import record
from receiver.store import projects
from receiver.store import settings as stored


@click.command()
def demo() -> None:
    """Record a month of sample runs in the project "demo", and show the verdicts on the latest.

    They alert nobody, and count in no other project's totals.
    """
    now = datetime.now(UTC)
    story = demo_runs.story(now)
    bodies = [*demo_runs.history(now), *(body for _, body in story)]
    with database() as db:
        with db.transaction() as session:
            project = projects.ensure(session, projects.DEMO)
            url = stored.get(session, "url") or settings.load().url
            receipts = [
                record(session, project, read_run(json.dumps(body).encode(), now), live=False)
                for body in bodies
            ]
        seal(db)
    print_table(
        {"sample": shows, "status": receipt.status, "verdict": receipt.audit_note}
        for (shows, _), receipt in zip(story, receipts[-len(story) :], strict=True)
    )
    new = sum(not receipt.duplicate for receipt in receipts)
    click.echo(
        f"\nRecorded {new} sample runs in the project {projects.DEMO!r}."
        if new
        else f"\nThe {len(receipts)} sample runs were already recorded."
    )
    click.echo(f"See where each number came from: {url}/runs/{receipts[-1].run_id}")
    click.echo(f"Or here: flightlog show {receipts[-1].run_id}")
