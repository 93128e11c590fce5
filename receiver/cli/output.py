"""Tables and JSON on standard output. Stored text stays text: no markup, and no terminal escapes."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal

import click
import msgspec

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(value: object) -> str:
    """A value as it is safe to print. Unknown is a dash."""
    if value is None:
        return "-"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    text = f"{value:f}" if isinstance(value, Decimal) else str(value)
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text.replace("\r\n", "\n"))


def print_json(value: object) -> None:
    text = msgspec.json.format(msgspec.json.Encoder(decimal_format="number").encode(value)).decode()
    click.echo(_CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text))


def print_table(
    rows: Iterable[Mapping[str, object]], columns: Sequence[str] = (), empty: str = "None."
) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    rows = list(rows)
    if not rows:
        click.echo(empty)
        return
    columns = columns or list(rows[0])
    headers = (Column(Text(plain(name)), overflow="fold") for name in columns)
    table = Table(*headers, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(plain(row[name])) for name in columns))
    Console(width=None if sys.stdout.isatty() else 100_000).print(table)  # a pipe gets whole lines
