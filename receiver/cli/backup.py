"""flightlog backup and restore, over Postgres's own tools."""

import re
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import click

from receiver.cli import postgres_tools
from receiver.cli.opening import database, database_url
from receiver.embedded.programs import program
from receiver.run import Problem
from receiver.store import migrations, restoring


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write the whole log to FILE, also while serving. It holds channel and n8n secrets: keep it safe."""
    if file.exists() and file.stat().st_size:
        raise Problem(f"{file} exists. Choose another name, so that no backup is lost.")
    try:
        # In a folder of its own until it is whole, so that a failed backup never looks like one.
        with database() as db, tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder, "backup")
            options = ("--format=custom", "--data-only", "--schema=agent_audit_log", f"--file={draft}")
            line, environment = postgres_tools.command("pg_dump", db.url, *options)
            if subprocess.run(line, env=environment).returncode:
                raise Problem("pg_dump failed, so there is no backup.")
            draft.chmod(0o600)
            draft.replace(file)
    except OSError as error:
        raise Problem(f"{file} cannot be written: {error.strerror}.") from None
    click.echo(f"Wrote {file}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, resolve_path=True))
def restore(file: str) -> None:
    """Read a backup into a database with no runs. Its keys and channels replace any that are there."""
    rows = [program("pg_restore"), "--data-only", "--file=-", file]
    listing = subprocess.run([*rows, "--table=migration"], capture_output=True)
    versions = {int(version) for version in re.findall(rb"^(\d+)\t", listing.stdout, re.MULTILINE)}
    if not versions:
        raise Problem(f"{file} is not a whole backup from `flightlog backup`.")
    migrations.refuse_newer(versions, "This backup")
    with database_url() as url:
        options = ("--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse")
        line, environment = postgres_tools.command("psql", url, *options)
        psql = subprocess.Popen(line, env=environment, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        with suppress(BrokenPipeError), psql, subprocess.Popen(rows, stdout=subprocess.PIPE) as reader:
            assert psql.stdin and reader.stdout
            psql.stdin.write(restoring.before_rows(versions))
            # pg_restore sets this for every server, though those before 17 refuse it.
            psql.stdin.writelines(row for row in reader.stdout if row != b"SET transaction_timeout = 0;\n")
            if reader.wait() == 0:  # or else there is no COMMIT
                psql.stdin.write(restoring.after_rows())
        if psql.wait() or reader.returncode:
            raise Problem("Nothing was restored.")
        with database():  # brings an older backup's schema up to date
            click.echo(f"Restored {file}. `flightlog verify` checks it.")
