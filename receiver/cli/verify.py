"""flightlog verify"""

import re
import sys

import click

from receiver.cli.opening import transaction
from receiver.store import ledger
from receiver.verification import Verification
from receiver.wording import plural


@click.command()
@click.option("--head", metavar="HASH", help="A head that you kept, from a digest or an earlier verify.")
def verify(head: str | None) -> None:
    """Exit with 0 if nothing recorded was changed or removed, and with 1 if something was."""
    if head is not None and not re.fullmatch(r"[0-9a-fA-F]{64}", head.strip()):
        raise click.BadParameter("a head is 64 hexadecimal digits.", param_hint="--head")
    verification, faults = Verification(), 0
    with transaction() as session:
        for fault in verification.faults(session, bytes.fromhex(head) if head else None):
            click.echo(fault)
            faults += 1
        pending = ledger.pending(session)
    click.echo(f"{verification.runs:,} runs sealed, {verification.erased:,} erased, {pending:,} pending.")
    if faults:
        click.echo(f"FAILED: the log does not match its ledger in {plural(faults, 'place')}.")
        sys.exit(1)
    click.echo(f"The log matches its ledger. Keep this head somewhere else: {verification.head.hex()}")
