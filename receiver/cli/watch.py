"""flightlog watch"""

import re
from decimal import Decimal

import click

from receiver.cli.opening import in_project, transaction
from receiver.cli.rules import add_rule
from receiver.run import Problem
from receiver.store import projects, watches
from receiver.wording import plural

UNITS = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}
LONGEST_SILENCE = 366 * UNITS["day"]

_DOLLARS = re.compile(
    r"\$? *((?:[1-9]\d{0,2}(?:,\d{3}){1,3}|\d{0,12})(?:\.\d{1,12})?) *(?:\$|usd)?", re.I | re.A
)
_PART = re.compile(
    r"(\d{1,9}(?:\.\d{1,3})?) *(w|weeks?|d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?)(?![a-z]) *",
    re.A,
)

for_workflow = click.option("--workflow", help="A workflow's name or id. Without it: the project as a whole.")


@click.group()
def watch() -> None:
    """Watch a workflow's budget, or for its silence. `flightlog rules` lists and removes these."""


@watch.command()
@click.argument("dollars")
@for_workflow
@in_project
def budget(dollars: str, workflow: str | None, project: str) -> None:
    """Alert when a calendar month's cost passes DOLLARS."""
    match = _DOLLARS.fullmatch(dollars.strip())
    if not match or not match[1] or not (amount := Decimal(match[1].replace(",", ""))):
        raise Problem(f"{dollars!r} is not a budget. Give dollars above zero, such as 25 or 12.50.")
    _set(project, workflow, "budget", f"{amount:f}")


@watch.command()
@click.argument("duration")
@for_workflow
@in_project
def silence(duration: str, workflow: str | None, project: str) -> None:
    """Alert when no run has arrived for DURATION, such as 30m, 6h or 2d."""
    text, by_initial = duration.strip().lower(), {unit[0]: size for unit, size in UNITS.items()}
    seconds = int(sum(Decimal(count) * by_initial[unit[0]] for count, unit in _PART.findall(text)))
    if _PART.sub("", text) or not 0 < seconds <= LONGEST_SILENCE:
        raise Problem(
            f"{duration!r} is not a duration of up to a year. Give one such as 30m, 6h, 2d or 1h30m."
        )
    words = []
    for unit, size in UNITS.items():
        count, seconds = divmod(seconds, size)
        words += [plural(count, unit)] if count else []
    _set(project, workflow, "silence", " ".join(words))  # Postgres reads this as an interval


def _set(project: str, workflow: str | None, kind: str, value: str) -> None:
    if workflow is not None and not (workflow := workflow.strip()):
        raise Problem("--workflow is blank. Give a workflow's name or id, or leave the option out.")
    add_rule(project, workflow, kind, value)
    with transaction() as session:
        project_id = projects.get(session, project).id
        watches.keep_only(session, project_id, workflow, kind, value)
        if workflow and not watches.has_runs(session, project_id, workflow):
            click.echo(
                f"No run of {workflow!r} is in the log yet. If there should be, check the name.", err=True
            )
