"""flightlog export"""

import csv
import io
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import IO

import click
import msgspec

from receiver.cli.filtering import chosen, filter_options
from receiver.cli.opening import database
from receiver.cli.output import plain
from receiver.store import run_log
from receiver.store.database import Row

COLUMNS = (
    *("run_id", "project", "logged_at", "utc_offset", "workflow_id", "workflow_name", "execution_id"),
    *("execution_mode", "session_id", "audit_status", "audit_note", "input", "output", "error", "tools"),
    *("model", "input_tokens", "output_tokens", "total_cost", "usage", "metadata", "erased_at"),
)
# Excel spills a cell of more than 32,767 UTF-16 units into the next row, where it could start a formula.
CELL_UNITS = 32_000
CUT = " [cut short here: --format jsonl has it all]"
# What a spreadsheet would run as a formula, or read as a number and lose digits of.
_NOT_TAKEN_AS_TEXT = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\n]|(?:0\d+|\d{12,}|\d+[eE]\d+)\Z")
# JSON lets these through, but a terminal obeys them, or a reader of lines splits at them.
_UNSAFE = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xa8-\xae]|\xe2\x81[\xa6-\xa9]")


@click.command()
@click.option(
    "--format",
    "form",
    type=click.Choice(["csv", "jsonl"], case_sensitive=False),
    default="csv",
    show_default=True,
)
@filter_options
def export(form: str, **given: str | None) -> None:
    """Write runs to standard output, newest first: a row each as CSV, or whole as JSON Lines."""
    with database() as db:
        with db.transaction() as session:
            filters = chosen(session, given)
        with click.open_file("-", "wb") as out:
            (_write_csv if form == "csv" else _write_lines)(run_log.stream(db, filters), out)
            out.flush()


def _write_lines(runs: Iterable[Row], out: IO[bytes]) -> None:
    encode = msgspec.json.Encoder(decimal_format="number").encode
    for run in runs:
        line = encode(run)
        if not line.isascii() or b"\x7f" in line:
            line = _UNSAFE.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), line)
        out.write(line + b"\n")


def _write_csv(runs: Iterable[Row], out: IO[bytes]) -> None:
    text = io.TextIOWrapper(out, encoding="utf-8", newline="")
    text.write("\ufeff")  # without it, Excel reads the file as Windows-1252
    # Quoting every cell keeps it whole where the spreadsheet also splits at ; or a tab.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(COLUMNS)
    for run in runs:
        run |= {
            "utc_offset": round(Decimal(run["logged_at"].utcoffset().total_seconds()) / 3600, 2).normalize(),
            "tools": "unknown" if run["tools"] is None else ", ".join(run["tools"]) or "none",
            "metadata": run["metadata"] and bytes(run["metadata"]).decode(),
        }
        writer.writerow([_cell(run[name]) for name in COLUMNS])
    text.detach()


def _cell(value: object) -> str:
    if value is None:
        return ""
    text = plain(value)
    if not isinstance(value, str):
        return text
    if len(text) > CELL_UNITS // 2 and len(units := text.encode("utf-16-le")) > 2 * CELL_UNITS:
        text = units[: 2 * CELL_UNITS].decode("utf-16-le", errors="ignore") + CUT
    return f"'{text}" if _NOT_TAKEN_AS_TEXT.match(text) else text
