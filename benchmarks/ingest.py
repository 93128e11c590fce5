"""Committed runs a second and CPU per run: Flightlog beside MLflow and the two limits, in interleaved rounds."""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import psutil

from benchmarks import contenders, load, meters, traffic
from benchmarks.contenders import Server
from receiver.embedded.server import Postgres
from tests import harness

CLIENTS = 8
# The machine's speed drifts, so rounds are short and many.
RUNS = {"Flightlog": 4000, "MLflow": 400, "empty Flask": 4000}


def measure(server: Server, postgres: psutil.Process, seed: int, runs: int, clients: int) -> dict[str, float]:
    requests = [server.encode(body) for body in islice(traffic.bodies(seed), runs)]
    before = server.committed() if server.committed else 0
    cpu, began = meters.cpu_seconds(server.process, postgres), time.perf_counter()
    own_cpu = meters.cpu_seconds(server.process)
    times = sorted(load.send(server.port, requests, clients))
    seconds = time.perf_counter() - began
    if server.committed and (committed := server.committed() - before) != runs:
        raise RuntimeError(f"{runs} runs were acknowledged, but {committed} were committed.")
    return {
        "runs/s": runs / seconds,
        "CPU ms": (meters.cpu_seconds(server.process, postgres) - cpu) / runs * 1000,
        "of it, server": (meters.cpu_seconds(server.process) - own_cpu) / runs * 1000,
        "p50 ms": times[runs // 2] * 1000,
        "p99 ms": times[int(runs * 0.99)] * 1000,
    }


def measure_pgbench(folder: Path, url: str, postgres: psutil.Process) -> dict[str, float]:
    runs, cpu, began = RUNS["Flightlog"], meters.cpu_seconds(postgres), time.perf_counter()
    contenders.pgbench(folder, url, runs, CLIENTS)
    seconds = time.perf_counter() - began
    time.sleep(0.5)  # a backend's CPU is counted once it has been reaped
    return {"runs/s": runs / seconds, "CPU ms": (meters.cpu_seconds(postgres) - cpu) / runs * 1000}


def report(figures: dict[str, dict[str, list[float]]]) -> None:
    columns = list(figures["Flightlog"])
    print("| | " + " | ".join(columns) + " |\n" + "| --- " * (len(columns) + 1) + "|")
    for name, row in figures.items():
        cells = (f"{statistics.median(row[column]):.4g}" if column in row else "" for column in columns)
        print(f"| {name} | " + " | ".join(cells) + " |")
    if "MLflow" in figures:
        for column in ("runs/s", "CPU ms"):
            pairs = zip(figures["Flightlog"][column], figures["MLflow"][column], strict=True)
            ratios = [max(ours, theirs) / min(ours, theirs) for ours, theirs in pairs]
            print(f"{column}, ratio in each round:", ", ".join(f"{ratio:.1f}" for ratio in ratios))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--alone", action="store_true", help="only Flightlog, for tuning")
    options = parser.parse_args()
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def note(name: str, row: dict[str, float]) -> None:
        for column, value in row.items():
            figures[name][column].append(value)

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        built_in = Postgres(folder / "home")
        stack.enter_context(built_in.in_use())
        postgres = psutil.Process(built_in.pid())
        ours, theirs, scratch = (
            stack.enter_context(harness.new_database(built_in.url("postgres"))) for _ in "123"
        )
        servers = {"Flightlog": stack.enter_context(contenders.flightlog(folder, ours))}
        if not options.alone:
            servers["MLflow"] = stack.enter_context(contenders.mlflow(folder, theirs))
            servers["empty Flask"] = stack.enter_context(contenders.empty_flask(folder))
            with contenders.flightlog(folder, scratch) as seeder:
                measure(seeder, postgres, 1, 100, CLIENTS)
        for server in servers.values():
            measure(server, postgres, 1, 200, CLIENTS)  # warms up
        sizes = {
            name: meters.stored_bytes(server.database) for name, server in servers.items() if server.database
        }

        for seed in range(10, 10 + options.rounds):
            for name, server in servers.items():
                note(name, measure(server, postgres, seed, RUNS[name], CLIENTS))
                single = measure(server, postgres, seed + 100, RUNS[name] // 8, 1)
                note(name, {f"1 client {column}": single[column] for column in ("p50 ms", "p99 ms")})
            if not options.alone:
                note("pgbench", measure_pgbench(folder, scratch, postgres))

        for name, server in servers.items():
            pss, rss = meters.megabytes(server.process)
            note(name, {"PSS MB": pss, "RSS MB": rss, "first start s": server.start_seconds})
            if server.database:
                runs = options.rounds * (RUNS[name] + RUNS[name] // 8)
                note(name, {"KB a run": (meters.stored_bytes(server.database) - sizes[name]) / runs / 1000})
    report(figures)


if __name__ == "__main__":
    main()
