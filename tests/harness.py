"""Real parts for tests and benchmarks: the built-in Postgres, and `flightlog` as a process."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.rows import dict_row

FLIGHTLOG = str(Path(sys.executable).with_name("flightlog"))
INGEST_KEY = "test-ingest-key"
ADMIN_KEY = "test-admin-key"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=30):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.05)
    return value


@contextmanager
def new_database(superuser_url, template="template0"):
    """An empty database, whose owner has no special rights."""
    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(superuser_url, autocommit=True) as server:
        with suppress(psycopg.errors.DuplicateObject, psycopg.errors.UniqueViolation):
            server.execute("CREATE ROLE test_owner LOGIN PASSWORD 'test'")
        server.execute(f"CREATE DATABASE {name} OWNER test_owner TEMPLATE {template}")
    try:
        yield make_conninfo(superuser_url, dbname=name, user="test_owner", password="test")
    finally:
        with psycopg.connect(superuser_url, autocommit=True) as server:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def query(url, text, parameters=None):
    with psycopg.connect(url, autocommit=True, row_factory=dict_row) as connection:
        connection.execute("SET search_path = agent_audit_log")
        cursor = connection.execute(text, parameters)
        return cursor.fetchall() if cursor.description else None


def columns(url, table):
    text = "SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 ORDER BY attnum"
    return [row["attname"] for row in query(url, text, [table])]


class Receiver:
    """`flightlog serve` on a free loopback port. With no `database_url` it brings its own Postgres."""

    def __init__(self, folder, database_url=None, **environment):
        self.folder, self.database_url = Path(folder), database_url
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.folder / f"serve-{self.port}.log"
        self.process = None
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("FLIGHTLOG_")},
            "FLIGHTLOG_HOME": str(self.folder / "home"),
            "FLIGHTLOG_DATABASE_URL": database_url or "",
            "FLIGHTLOG_BIND": f"127.0.0.1:{self.port}",
            "FLIGHTLOG_API_KEY": INGEST_KEY,
            "FLIGHTLOG_ADMIN_KEY": ADMIN_KEY,
            "FLIGHTLOG_TIMEZONE": "UTC",
            **environment,
        }
        self.http = httpx.Client(
            base_url=self.url, timeout=60, trust_env=False, headers={"Connection": "close"}
        )

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def launch(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [FLIGHTLOG, "serve"], env=self.environment, stdout=log, stderr=log, start_new_session=True
            )

    def start(self):
        self.launch()
        eventually(self.healthy, 120)
        return self

    def healthy(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return self.http.get("/healthz").status_code == 200
        return False

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait(60)

    def kill(self):
        """kill -9 the receiver with its workers and jobs. Postgres is in a process group of its own."""
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def post(self, body, key=INGEST_KEY):
        sent = {"content": body} if isinstance(body, bytes | str) else {"json": body}
        return self.http.post("/v1/runs", headers={"Authorization": f"Bearer {key}"}, **sent)

    def command(self, *arguments, check=True, **environment):
        done = subprocess.run(
            [FLIGHTLOG, *map(str, arguments)],
            env=self.environment | environment,
            capture_output=True,
            text=True,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def query(self, text, parameters=None):
        from receiver.embedded.server import Postgres

        return query(self.database_url or Postgres(self.folder / "home").url(), text, parameters)
