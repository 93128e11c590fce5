"""flightlog digest"""

import time
from datetime import datetime
from uuid import uuid4

import click

from receiver.channels import DEADLINE
from receiver.channels.message import as_text
from receiver.cli.channels import no_channels
from receiver.cli.opening import database, in_project
from receiver.cli.output import plain
from receiver.jobs import deliver
from receiver.jobs.seal import seal
from receiver.store import alerts, channels, digests, projects, settings
from receiver.store.database import Database

PATIENCE = 10  # seconds of retries before the rest is left to `serve`


@click.command()
@in_project
def digest(project: str) -> None:
    """Send the digest of the last 24 hours now. The one at 08:00 still goes out."""
    with database() as db:
        seal(db)  # so that the head covers every run, even while `serve` is down
        with db.transaction() as session:
            project_id, now = projects.get(session, project).id, datetime.now(settings.timezone(session))
            figures = digests.figures(session, project_id, now)
            envelope = deliver.envelope(session, uuid4(), "digest", project, now)
            message = deliver.compose_digest(session, envelope, figures)
            owed = digests.owe_extra(session, project_id, figures)
        click.echo(plain(f"{message.title}\n\n{as_text(message, 10_000)}\n").replace("\u200b", ""))
        _send(db, owed)
        with db.transaction() as session:
            unsent, rows = alerts.still_owed(session, owed), channels.listed(session, project)
    if not rows:
        raise no_channels(project)
    failed = False
    for row in rows:
        if row["state"] == "broken":
            outcome = f"broken. {row['problem']}"
        elif row["channel_id"] in unsent:
            outcome = f"waiting, and `flightlog serve` will keep trying. {row['problem'] or ''}"
        else:
            outcome = "sent."
        click.echo(f"Channel {row['channel_id']} ({row['label']}): {outcome}")
        failed |= outcome != "sent."
    if failed:
        raise SystemExit(1)


def _send(db: Database, owed: list[int]) -> None:
    """Take turns with any running receiver, by the same leases."""
    give_up = time.monotonic() + PATIENCE
    while time.monotonic() < give_up:
        with db.transaction() as session:
            unsent = alerts.still_owed(session, owed)
        if not unsent:
            break
        for channel_id in unsent:
            deliver.start_sending(db, channel_id)
        time.sleep(0.1)
    deliver.finish_sending(DEADLINE + 1)
