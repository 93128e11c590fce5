"""Executions a second, and peak memory, of a first `flightlog sync` from a local stand-in for n8n."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import meters
from receiver.embedded.server import Postgres
from tests import harness
from tests.sync.executions import Execution, Item, Tool
from tests.sync.stand_in import KEY, StandIn

EXECUTIONS = 10_000


def execution(id: int) -> Execution:
    """About 17 KB, as real ones are: two tool calls and three model calls, in conversations of four turns."""
    total = 100 + id % 900
    tools = [
        Tool("Order Lookup", f"A-{id}", f'{{"order":"A-{id}","status":"shipped","total":{total}}}'),
        Tool("Calculator", f"{total}*2", str(total * 2)),
    ]
    invented = " Delivery costs $7.95." if id % 10 == 0 else ""
    item = Item(
        f"What do 2 of order A-{id} cost?", f"A-{id} is ${total}, so 2 cost ${total * 2}.{invented}", tools
    )
    made = Execution(id, session=f"chat-{id // 4}").agent(item)
    made.node("CRM", "n8n-nodes-base.httpRequest")
    made.task("CRM", None, "main", [[{"json": {"row": n, "note": "x" * 60}} for n in range(130)]])
    return made


def measure(receiver: harness.Receiver, server: psutil.Process, count: int) -> None:
    """Into a new project. No receiver may be serving, or its own sync would share the work."""
    project = f"sync-{time.time_ns()}"
    with StandIn() as n8n:
        for id in range(1, count + 1):
            n8n.add(execution(id))
        receiver.command("connect", n8n.url, "--project", project, FLIGHTLOG_N8N_API_KEY=KEY)
        cpu, began = meters.cpu_seconds(server), time.perf_counter()
        process = subprocess.Popen([harness.FLIGHTLOG, "sync"], env=receiver.environment)
        peak = 0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak = max(peak, psutil.Process(process.pid).memory_info().rss)
            time.sleep(0.05)
        seconds, own = time.perf_counter() - began, ended[2].ru_utime + ended[2].ru_stime
        cpu, requests = meters.cpu_seconds(server) - cpu, len(n8n.requests)
        complete = "SELECT count(*) FROM run_log WHERE usage = 'complete' AND project = %s"
        if (stored := receiver.query(complete, [project])[0]["count"]) != count:
            raise RuntimeError(f"{count} executions gave {stored} complete runs.")
        receiver.command("sync")
        receiver.command("connect", "--forget", "--project", project)
    size = sum(len(whole) for _, whole in n8n.executions.values()) / count / 1000
    print(f"{count:,} executions of {size:.0f} KB in {seconds:.1f} s: {count / seconds:.0f} a second")
    print(f"CPU ms each: {own / count * 1000:.2f} in sync, {cpu / count * 1000:.2f} in Postgres")
    print(f"peak memory: {peak / 1e6:.0f} MB")
    print(f"requests to n8n: {requests}, then {len(n8n.requests) - requests} with nothing new")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--executions", type=int, default=EXECUTIONS)
    count = parser.parse_args().executions
    with tempfile.TemporaryDirectory() as folder:
        postgres = Postgres(Path(folder) / "home")
        with postgres.in_use():
            measure(harness.Receiver(folder), psutil.Process(postgres.pid()), count)


if __name__ == "__main__":
    main()
