"""flightlog prices"""

import re
from decimal import Decimal

import click

from receiver.cli.opening import any_project, in_project, transaction
from receiver.cli.output import json_option, plain, print_json, print_table
from receiver.pricing import model_name
from receiver.run import Problem
from receiver.store import prices as store
from receiver.store import projects


def _dollars(text: str) -> Decimal:
    if not re.fullmatch(r"\$?(\d{1,9}(\.\d{0,12})?|\.\d{1,12})", text.strip()):
        raise click.BadParameter("give dollars per million tokens, such as 0.40.")
    return Decimal(text.strip().removeprefix("$"))


def _spellings(model: str) -> list[str]:
    """Its name in the public list, and as it is typed: a provider that is not in that list keeps its own."""
    if not (0 < len(model.strip()) < 200 and model.isprintable()):
        raise Problem("Give the model's name as `flightlog costs --by model` shows it.")
    return [model_name(model), model.strip().lower().rpartition("/")[2]]


@click.group()
def prices() -> None:
    """Set your own price for a model. It applies to past runs too."""


@prices.command("set")
@click.argument("model")
@click.option("--input", type=_dollars, metavar="USD", required=True, help="Per million input tokens.")
@click.option("--output", type=_dollars, metavar="USD", required=True, help="Per million output tokens.")
@click.option(
    "--cached", type=_dollars, metavar="USD", help="Per million cached tokens. Without it: as input."
)
@in_project
def set_price(model: str, input: Decimal, output: Decimal, cached: Decimal | None, project: str) -> None:
    """Price MODEL, in dollars per million tokens."""
    spellings = _spellings(model)
    with transaction() as session:
        project_id = projects.get(session, project).id
        used = store.names_for(session, project_id, spellings)
        name = spellings[1] if spellings[1] in used else spellings[0]
        store.put(session, project_id, name, input, input if cached is None else cached, output)
    click.echo(
        f"{plain(name)} is priced, in past runs too."
        if used
        else f"{plain(name)} is priced. No run has used it yet."
    )


@prices.command("list")
@any_project
@json_option
def list_prices(project: str | None, as_json: bool) -> None:
    """List your prices, in dollars per million tokens."""
    with transaction() as session:
        rows = store.listed(session, project and projects.get(session, project).name)
    (print_json if as_json else print_table)(rows)


@prices.command()
@click.argument("model")
@in_project
def remove(model: str, project: str) -> None:
    """Go back to the public price of MODEL."""
    with transaction() as session:
        if not store.remove(session, projects.get(session, project).id, _spellings(model)):
            raise Problem(f"{project} has no price of its own for {model}. See `flightlog prices list`.")
    click.echo(f"Your price for {model} is removed.")
