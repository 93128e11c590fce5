"""The flightlog command."""

import importlib

import click

from receiver.run import Problem

# Each command's module and summary. A module is imported only when its command runs, so --help is quick.
COMMANDS = {
    "serve": ("serve", "Bring the schema up to date, serve, and run the jobs."),
    "demo": ("demo", "Record sample runs in a project of their own."),
    "workflow": ("workflow", "Print a bundled n8n workflow, pointed at this receiver."),
    "connect": ("sync", "Remember a project's n8n, to read true costs and unsent runs from it."),
    "sync": ("sync", "Read n8n's executions now."),
    "runs": ("runs", "List and search runs."),
    "show": ("runs", "Show one run whole."),
    "incidents": ("incidents", "List, resolve and dismiss incidents."),
    "costs": ("costs", "Show cost by month, workflow, model or session."),
    "export": ("export", "Write runs as CSV or JSON Lines."),
    "channels": ("channels", "Add, list, test and remove the places that alerts go."),
    "digest": ("digest", "Send the daily digest now."),
    "watch": ("watch", "Watch a workflow's budget, or for its silence."),
    "sql": ("sql", "Run a query, open psql, or print a read-only login."),
    "keys": ("keys", "Add, list and revoke keys."),
    "rules": ("rules", "Set what the checks expect of a workflow."),
    "prices": ("prices", "Set your own price for a model."),
    "verify": ("verify", "Check that nothing recorded was changed or removed."),
    "erase": ("erase", "Erase the text of a conversation or a run."),
    "retention": ("erase", "Show or set how long a project keeps its text."),
    "backup": ("backup", "Write the whole log to a file."),
    "restore": ("backup", "Read a backup into an empty log."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            importlib.import_module(f"{__name__}.{COMMANDS[cmd_name][0]}"), cmd_name
        )
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except Problem as problem:
            raise click.ClickException(str(problem)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="flightlog")
def main() -> None:
    """The flight recorder for n8n AI agents."""
