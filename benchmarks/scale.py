"""Times every interface on a log of a million runs, and compares its ingest rate with an empty log's."""

import argparse
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import httpx
import psutil

from benchmarks import contenders, history, ingest, meters, sync
from receiver.embedded.server import Postgres
from tests import harness
from tests.bodies import a_run

QUERIES = [
    *(
        f"SELECT * FROM {view} ORDER BY logged_at DESC LIMIT 50"
        for view in ("run_log", "flight_log", "model_usage")
    ),
    "SELECT * FROM run_log WHERE session_id = 'chat-1'",
    "SELECT * FROM run_log WHERE workflow_name = 'Support agent 3' ORDER BY logged_at DESC LIMIT 50",
    "SELECT * FROM run_log WHERE audit_status = 'flagged' ORDER BY logged_at DESC LIMIT 50",
    "SELECT count(*), sum(total_cost) FROM run_log WHERE logged_at > now() - interval '1 day'",
    "SELECT * FROM flight_log WHERE execution_id = '41'",
    "SELECT * FROM flight_log WHERE failed ORDER BY logged_at DESC LIMIT 50",
    "SELECT * FROM incidents WHERE state = 'open' AND last_seen > now() - interval '1 day'",
    "SELECT count(*) FROM incidents WHERE state = 'open'",
    "SELECT * FROM cost_by_month",
    "SELECT * FROM tool_stats",
]
SEARCHES = [
    "zanzibarite",
    "東京",
    "order",
    "voucher",
    "chat-1",
    "A-48213",
    "stock is on its way",
    "more of the order",
    "zq",
    "ñ",
]
PATHS = [
    "/",
    "/runs",
    "/runs?status=flagged&tool=Stock_Check",
    "/runs?q=lamp&status=flagged&tool=Stock_Check&workflow=Support agent 3",
    "/runs?q=voucher&status=clean",
    "/incidents",
    "/setup",
    "/v1/runs",
    "/v1/incidents",
]
COMMANDS = [
    "runs",
    "runs zanzibarite",
    "incidents",
    "costs",
    "costs --by model",
    "costs --by session",
    "keys list",
]


def timed(name: str, action: Callable[[], object], times: int = 3) -> None:
    seconds = []
    for _ in range(times):
        began = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - began)
    print(f"| {' '.join(name.split())[:110]} | {statistics.median(seconds) * 1000:,.0f} ms |", flush=True)


def time_reading(server: contenders.Server, receiver: harness.Receiver) -> None:
    admin = {"Authorization": f"Bearer {harness.ADMIN_KEY}"}
    http = httpx.Client(
        base_url=f"http://127.0.0.1:{server.port}", headers=admin, timeout=120, trust_env=False
    )
    old = (datetime.now(UTC) - timedelta(days=300)).isoformat()
    body = a_run(question="Is the zanzibarite lamp in 東京の店?", sent_at=old)
    run_id = http.post("/v1/runs", json=body).json()["run_id"]

    def get(path: str) -> None:
        http.get(path).raise_for_status()

    def command(line: str) -> None:
        arguments = [harness.FLIGHTLOG, *line.split()]
        subprocess.run(arguments, env=receiver.environment, stdout=subprocess.DEVNULL, check=True)

    for query in [*re.findall(r"```sql\n(.*?)```", Path("docs/sql.md").read_text(), re.S), *QUERIES]:
        timed(query.replace("agent_audit_log.", ""), partial(receiver.query, query))
    for path in [*PATHS, f"/runs/{run_id}", f"/v1/runs/{run_id}", *(f"/runs?q={text}" for text in SEARCHES)]:
        timed(f"GET {path}", partial(get, path))
    for line in [*COMMANDS, f"show {run_id}"]:
        timed(f"flightlog {line}", partial(command, line))
    month = f"{datetime.now(UTC) - timedelta(days=30):%Y-%m-%d}"
    exports = [f"export --format {form} --since {month}" for form in ("csv", "jsonl")]
    [turn] = receiver.query(
        "SELECT session_id FROM run_log WHERE session_id IS NOT NULL ORDER BY logged_at LIMIT 1"
    )
    erase = f"erase --session {turn['session_id']} --yes"
    for line in [erase, *exports, "prices set gpt-4.1 --input 2 --output 8", "verify"]:
        timed(f"flightlog {line}", partial(command, line), 1)


def compare_ingest(full: contenders.Server, empty: contenders.Server, postgres: psutil.Process) -> None:
    for seed in range(int(time.time()), int(time.time()) + 5):  # new runs, also on a log that is used again
        rates = [
            ingest.measure(server, postgres, seed, 5000, ingest.CLIENTS)["runs/s"] for server in (full, empty)
        ]
        print(f"Ingest: {rates[0]:.0f} runs/s, {rates[0] / rates[1]:.0%} of the empty log's {rates[1]:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the log (5 GB) for the next time")
    parser.add_argument("--runs", type=int, default=1_000_000)
    options = parser.parse_args()
    built_in = Postgres(options.folder.resolve() / "home")
    with built_in.in_use():
        receiver, postgres = harness.Receiver(options.folder, built_in.url()), psutil.Process(built_in.pid())
        with contenders.flightlog(options.folder, built_in.url()) as server:
            if not receiver.query("SELECT 1 FROM run LIMIT 1"):
                history.fill(server, options.runs)
            print(f"The log takes {meters.stored_bytes(built_in.url()) / 1e9:.1f} GB.")
            time_reading(server, receiver)
            with (
                harness.new_database(built_in.url("postgres")) as url,
                contenders.flightlog(options.folder, url) as empty,
            ):
                compare_ingest(server, empty, postgres)
        sync.measure(receiver, postgres, sync.EXECUTIONS)


if __name__ == "__main__":
    main()
