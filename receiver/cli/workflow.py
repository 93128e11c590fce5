import click

from receiver import settings, workflows


@click.command()
@click.argument("name", type=click.Choice(workflows.names()), default="support-agent")
def workflow(name: str) -> None:
    """Print an n8n workflow that posts to this receiver.

    Paste it onto n8n's canvas, or save it and choose Import from File.
    If n8n reaches Flightlog at another address, set FLIGHTLOG_WORKFLOW_URL to it.

    \b
    support-agent   a chat agent to try Flightlog with (the default)
    assistant       a Telegram agent that records its failures too
    snippet         nodes to paste after an agent of your own
    resend          delivers the runs that waited while Flightlog was away
    error-workflow  records executions that die before they reach Flightlog
    """
    click.echo(workflows.workflow(name, settings.load().workflow_url), nl=False)
