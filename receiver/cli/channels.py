"""flightlog channels"""

import click

from receiver.channels import KINDS, label, webhook
from receiver.channels.message import Channel
from receiver.cli.opening import any_project, database, in_project, transaction
from receiver.cli.output import json_option, print_json, print_table
from receiver.jobs.deliver import send_test
from receiver.run import Problem
from receiver.store import channels as store
from receiver.store import projects
from receiver.wording import plural


@click.group()
def channels() -> None:
    """Add, list, test and remove the places that alerts go."""


@channels.command()
@click.argument("kind", type=click.Choice(list(KINDS), case_sensitive=False))
@click.argument("url")
@in_project
def add(kind: str, url: str, project: str) -> None:
    """Add a channel. It sends nothing. Give - as URL to type it in, and keep it out of the shell's history."""
    if project == projects.DEMO:
        raise Problem("The demo project's runs are samples, so it has no channels. Choose another project.")
    url = (click.prompt("URL", hide_input=True, err=True) if url == "-" else url).strip()
    name, secret = label(kind, url), webhook.new_secret() if kind == "webhook" else None
    with transaction() as session:
        added = store.add(session, projects.get(session, project).id, kind, url, name, secret)
    click.echo(
        f"Channel {added['id']} is set: {kind}, {name}. Try it with `flightlog channels test {added['id']}`."
    )
    if added["secret"]:
        click.echo(f"Its messages are signed with this secret: {added['secret']}")


@channels.command("list")
@any_project
@json_option
def list_channels(project: str | None, as_json: bool) -> None:
    """List the channels and how they fare, without their addresses."""
    with transaction() as session:
        rows = store.listed(session, project and projects.get(session, project).name)
    if as_json:
        print_json(rows)
    else:
        print_table(rows, empty="No channels, so nobody is alerted. See `flightlog channels add --help`.")


@channels.command()
@click.argument("channel_id", metavar="[ID]", type=int, required=False)
@in_project
def test(channel_id: int | None, project: str) -> None:
    """Send a test message to one channel, or to all of the project's. One that arrives mends a broken channel."""
    with database() as db:
        with db.transaction() as session:
            rows = store.addresses(session, projects.get(session, project).id, channel_id)
        if not rows:
            raise _unknown(channel_id) if channel_id is not None else no_channels(project)
        failed = False
        for channel in (Channel(**row) for row in rows):
            failure = send_test(db, channel)
            click.echo(f"Channel {channel.id} ({channel.label}): {failure.problem if failure else 'sent.'}")
            failed |= failure is not None
    if failed:
        raise SystemExit(1)


@channels.command()
@click.argument("channel_id", metavar="ID", type=int)
def remove(channel_id: int) -> None:
    """Remove a channel."""
    with transaction() as session:
        waiting = store.remove(session, channel_id)
    if waiting is None:
        raise _unknown(channel_id)
    click.echo(f"Channel {channel_id} is removed.")
    if waiting:
        click.echo(f"It was never sent {plural(waiting, 'alert')}. See `flightlog incidents`.")


def no_channels(project: str) -> Problem:
    return Problem(
        f"The project {project!r} has no channel to send to. Add one with `flightlog channels add`."
    )


def _unknown(channel_id: int) -> Problem:
    return Problem(f"There is no channel {channel_id}. See `flightlog channels list`.")
