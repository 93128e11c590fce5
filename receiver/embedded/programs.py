"""Postgres's own programs, fetched once from conda-forge."""

import asyncio
import fcntl
import os
import subprocess
import sys
from pathlib import Path

import platformdirs

from receiver.run import Problem

MAJOR = 18  # a data folder opens only under the major version that made it


def program(name: str) -> str:
    """The path of psql, pg_dump, postgres and the like."""
    # As root, Postgres runs as an unprivileged user, who cannot reach into root's home.
    cache = platformdirs.site_cache_path if os.geteuid() == 0 else platformdirs.user_cache_path
    prefix = cache("flightlog") / f"postgresql-{MAJOR}"
    if not (prefix / "installed").exists():
        # In a process of its own: the installer's threads and memory would otherwise stay in the server.
        command = [sys.executable, "-P", "-m", __name__, str(prefix)]
        if subprocess.run(command, umask=0o022, stdout=sys.__stderr__).returncode:
            raise Problem(
                f"Postgres {MAJOR} could not be installed from conda-forge. Check the network and try again, "
                "or set FLIGHTLOG_DATABASE_URL to a Postgres of your own."
            )
    return str(prefix / "bin" / name)


async def _install(prefix: Path) -> None:
    import rattler

    print(f"Installing Postgres {MAJOR} in {prefix}. This happens once.", flush=True)
    records = await rattler.solve(
        ["conda-forge"], [f"postgresql {MAJOR}.*"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, cache_dir=prefix.parent / "packages", show_progress=False)
    (prefix / "installed").touch()


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.mkdir(parents=True, exist_ok=True)
    with (target / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            if not (target / "installed").exists():
                asyncio.run(_install(target))
        except Exception as error:
            sys.exit(str(error))
    os._exit(0)  # the installer's threads can crash an interpreter that is shutting down
