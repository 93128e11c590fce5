"""The filters of the commands that read."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import click

from receiver.run import WORST_FIRST
from receiver.store import projects
from receiver.store.database import Session
from receiver.store.filters import MEANINGS, Filters, read_filters

Command = TypeVar("Command", bound=Callable[..., object])

limit_option = click.option(
    "--limit", type=click.IntRange(1, 100_000), default=50, show_default=True, help="At most this many."
)


def filter_options(command: Command) -> Command:
    for name, meaning in reversed(MEANINGS.items()):
        names = ["-q", "--search", "q"] if name == "q" else [f"--{name}"]
        kind = click.Choice(WORST_FIRST, case_sensitive=False) if name == "status" else str
        command = click.option(*names, type=kind, help=meaning)(command)
    return command


def chosen(session: Session, given: Mapping[str, str | None]) -> Filters:
    filters = read_filters(given)
    if filters.project:
        projects.get(session, filters.project)  # a mistyped name is an error, and not an empty list
    return filters
