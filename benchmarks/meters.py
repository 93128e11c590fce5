"""CPU, memory and disk, for a process with all that it started."""

from contextlib import suppress

import psutil

from tests import harness


def cpu_seconds(*roots: psutil.Process) -> float:
    total = 0.0
    for process in (process for root in roots for process in (root, *root.children(recursive=True))):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def megabytes(root: psutil.Process) -> tuple[float, float]:
    """PSS, which shares out the pages that processes have in common, and the plain sum of RSS."""
    uses = [process.memory_full_info() for process in (root, *root.children(recursive=True))]
    return sum(use.pss for use in uses) / 1e6, sum(use.rss for use in uses) / 1e6


def stored_bytes(url: str) -> int:
    return int(harness.query(url, "SELECT pg_database_size(current_database()) AS size")[0]["size"])
