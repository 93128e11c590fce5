"""What the ingest benchmark compares: Flightlog, MLflow, and the limits of the web stack and of Postgres."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import httpx
import platformdirs
import psutil
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from psycopg.conninfo import conninfo_to_dict

from benchmarks import load
from benchmarks.traffic import Body, compact
from receiver.embedded.programs import program
from tests import harness

MLFLOW = "3.18"
WORKERS = "2"


@dataclass
class Server:
    port: int
    process: psutil.Process
    start_seconds: float
    encode: Callable[[Body], bytes]
    committed: Callable[[], int] | None = None  # waits until all the work that a run causes is done
    database: str | None = None


def as_post(body: Body) -> bytes:
    headers = {"Authorization": f"Bearer {harness.INGEST_KEY}", "Content-Type": "application/json"}
    return load.request("/v1/runs", headers, compact(body).encode())


@contextmanager
def flightlog(folder: Path, url: str) -> Iterator[Server]:
    def committed() -> int:
        time.sleep(1.5)  # for the seal job; to keep asking would add our own connections to Postgres's CPU
        harness.eventually(lambda: not harness.query(url, "SELECT 1 FROM unsealed LIMIT 1"), 300)
        return int(harness.query(url, "SELECT position FROM ledger_head")[0]["position"])

    receiver = harness.Receiver(folder, url, WEB_CONCURRENCY=WORKERS)
    command = [harness.FLIGHTLOG, "serve"]
    with _serving(command, receiver.environment, folder, receiver.port, "/healthz") as (process, seconds):
        yield Server(receiver.port, process, seconds, as_post, committed, url)


@contextmanager
def empty_flask(folder: Path) -> Iterator[Server]:
    port = harness.free_port()
    options = [
        f"--bind=127.0.0.1:{port}",
        f"--workers={WORKERS}",
        "--worker-class=gevent",
        "--no-control-socket",
    ]
    command = [sys.executable, "-m", "gunicorn", *options, "benchmarks.empty:app"]
    with _serving(command, {"PYTHONPATH": os.getcwd()}, folder, port, "/") as (process, seconds):
        yield Server(port, process, seconds, as_post)


@contextmanager
def mlflow(folder: Path, url: str) -> Iterator[Server]:
    home = platformdirs.user_cache_path("flightlog-tests") / f"mlflow-{MLFLOW}"
    if not (home / "bin/mlflow").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run(
            [home / "bin/pip", "install", "-q", f"mlflow=={MLFLOW}.*", "psycopg2-binary"], check=True
        )
    port = harness.free_port()
    store = "postgresql+psycopg2://{user}:{password}@{host}:{port}/{dbname}".format(**conninfo_to_dict(url))
    command = [str(home / "bin/mlflow"), "server", f"--backend-store-uri={store}", f"--workers={WORKERS}"]
    command += ["--host=127.0.0.1", f"--port={port}"]
    quiet = {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_MODEL_CATALOG_URI": "",
    }

    def committed() -> int:
        return int(harness.query(url, "SELECT count(*) FROM public.trace_info")[0]["count"])

    with _serving(command, quiet, folder, port, "/health") as (process, seconds):
        yield Server(port, process, seconds, as_trace, committed, url)


def as_trace(body: Body) -> bytes:
    """One OTLP trace with the run's text: a span for the agent, and one for each tool call and model call."""
    export, trace_id, root_id = ExportTraceServiceRequest(), os.urandom(16), os.urandom(8)
    spans = export.resource_spans.add().scope_spans.add().spans
    now = int(datetime.now(UTC).timestamp() * 1e9)

    def add(name: str, kind: str, attributes: Body) -> None:
        ids = {"span_id": os.urandom(8), "parent_span_id": root_id} if spans else {"span_id": root_id}
        span = spans.add(
            trace_id=trace_id, name=name, start_time_unix_nano=now, end_time_unix_nano=now + 1, **ids
        )
        for key, value in {"mlflow.spanType": kind, **attributes}.items():
            span.attributes.add(key=key).value.string_value = (
                value if isinstance(value, str) else compact(value)
            )

    asked = {"question": body["question"], "system_message": body["system_message"]}
    ids = {"session.id": body["session_id"], "execution_id": body["execution_id"]}
    add(
        body["workflow_name"],
        "AGENT",
        {"mlflow.spanInputs": asked, "mlflow.spanOutputs": body["output"], **ids},
    )
    for step in body["intermediateSteps"]:
        texts = {"mlflow.spanInputs": step["action"]["toolInput"], "mlflow.spanOutputs": step["observation"]}
        add(step["action"]["tool"], "TOOL", texts)
    for call in body["model_calls"]:
        usage = {name: call[name] for name in ("input_tokens", "output_tokens")}
        usage["total_tokens"] = sum(usage.values())
        add("Chat Model", "CHAT_MODEL", {"mlflow.llm.model": call["model"], "mlflow.chat.tokenUsage": usage})
    headers = {"Content-Type": "application/x-protobuf", "x-mlflow-experiment-id": "0"}
    return load.request("/v1/traces", headers, export.SerializeToString())


def pgbench(folder: Path, url: str, runs: int, clients: int) -> None:
    """Postgres's limit: plain inserts of one stored run's rows, under new ids, in the same tables."""
    (sample,) = harness.query(url, "SELECT run_id FROM assessment WHERE status = 'clean' ORDER BY 1 LIMIT 1")
    inserts = []
    for table in ("run", "content", "step", "assessment", "model_call"):
        key = "id" if table == "run" else "run_id"
        fresh = {
            key: "new.id",
            "duplicate_key": "new.id",
            "conversation": "new.id",
            "execution_id": "new.id::text",
        }
        # Its vacuum would run in another contender's round.
        harness.query(url, f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
        names = harness.columns(url, table)
        columns = ", ".join(fresh.get(name, f"t.{name}") for name in names)
        inserts.append(
            f"{table}_rows AS (INSERT INTO agent_audit_log.{table} SELECT {columns} "
            f"FROM new, agent_audit_log.{table} t WHERE t.{key} = '{sample['run_id']}')"
        )
    script = folder / "pgbench.sql"
    script.write_text(f"WITH new AS (SELECT uuidv7() AS id), {', '.join(inserts)} SELECT 1;")
    options = ["-n", "-M", "prepared", "-f", str(script), "-c", str(clients), "-t", str(runs // clients)]
    subprocess.run([program("pgbench"), *options, url], check=True, capture_output=True)


@contextmanager
def _serving(
    command: list[str], environment: dict[str, str], folder: Path, port: int, probe: str
) -> Iterator[tuple[psutil.Process, float]]:
    log = folder / f"{port}.log"
    with log.open("w") as output, httpx.Client(trust_env=False, timeout=60) as http:
        began = time.perf_counter()
        process = psutil.Popen(
            command, env=os.environ | environment, cwd=folder, stdout=output, stderr=output
        )

        def answers() -> bool:
            assert process.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                return http.get(f"http://127.0.0.1:{port}{probe}").status_code < 500
            return False

        try:
            harness.eventually(answers, 300)
            yield process, time.perf_counter() - began
        finally:
            if process.poll() is None:
                family = [process, *process.children(recursive=True)]
                for member in family:
                    with suppress(psutil.NoSuchProcess):
                        member.terminate()
                psutil.wait_procs(family, 30)
