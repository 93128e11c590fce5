import json
import os
import re
import signal
import socket
from contextlib import ExitStack

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from receiver.embedded.server import Postgres
from receiver.intake.body import MAX_BYTES
from tests import harness
from tests.bodies import a_run
from tests.harness import INGEST_KEY, Receiver, eventually


def upload(receiver, length):
    connection = socket.create_connection(("127.0.0.1", receiver.port))
    head = (
        f"POST /v1/runs HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {INGEST_KEY}\r\nContent-Length: {length}"
    )
    connection.sendall(f"{head}\r\n\r\n".encode())
    return connection


def test_the_built_in_postgres_from_first_start_to_stop(tmp_path):
    receiver = Receiver(tmp_path, FLIGHTLOG_API_KEY="", FLIGHTLOG_ADMIN_KEY="")
    postgres = Postgres(tmp_path / "home")
    with receiver:
        key = re.search(r"for n8n: +(\S+)", receiver.log.read_text())[1]
        assert receiver.post(a_run(), key).status_code == 201
        for user in ("postgres", "flightlog"):
            with pytest.raises(psycopg.OperationalError, match="password"):
                psycopg.connect(make_conninfo(postgres.url(user), password=""))
        reader = receiver.command("sql", "--url").stdout.strip()
        assert len(harness.query(reader, "SELECT * FROM flight_log")) == 1

        os.kill(killed := postgres.pid(), signal.SIGKILL)
        eventually(lambda: postgres.pid() not in (None, killed))
        eventually(lambda: receiver.post(a_run(execution_id="42"), key).is_success)
        receiver.kill()
        os.kill(postgres.pid(), signal.SIGKILL)
        receiver.start()
        assert receiver.post(a_run(execution_id="43"), key).status_code == 201
    assert postgres.pid() is None
    assert receiver.log.read_text().count(key) == 1
    assert "3 runs sealed, 0 erased, 0 pending" in receiver.command("verify").stdout
    assert postgres.pid() is None


def test_a_post_gets_503_while_postgres_is_away_and_succeeds_once_it_is_back(tmp_path):
    postgres = Postgres(tmp_path / "other")
    with ExitStack() as running:
        running.enter_context(postgres.in_use())
        with Receiver(tmp_path, postgres.url()) as receiver:
            assert receiver.post(a_run()).status_code == 201
            running.close()
            for reply in (receiver.post(a_run(execution_id="42")), receiver.http.get("/healthz")):
                assert (reply.status_code, reply.headers["Retry-After"]) == (503, "2")
            running.enter_context(postgres.in_use())
            assert [receiver.post(a_run(execution_id=n)).status_code for n in range(10)] == [201] * 10


def test_stalled_uploads_do_not_block_a_post_and_sigterm_lets_one_finish(receiver):
    body = json.dumps(a_run(execution_id="slow")).encode()
    stalled = [upload(receiver, len(body)) for _ in range(200)]
    assert receiver.post(a_run()).status_code == 201
    for connection in stalled[1:]:
        connection.close()
    receiver.process.terminate()
    with stalled[0] as connection:
        eventually(lambda: not listening(receiver.port))
        connection.sendall(body)
        assert connection.recv(100).startswith(b"HTTP/1.1 201")


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_body_that_is_too_large_gets_its_refusal_and_no_broken_pipe(receiver):
    assert receiver.post(b" " * 4 * MAX_BYTES).status_code == 413
    assert receiver.post(b" " * MAX_BYTES, key="wrong").status_code == 401
    chunks = (b" " * (1 << 20) for _ in range(40))
    headers = {"Authorization": f"Bearer {INGEST_KEY}"}
    assert receiver.http.post("/v1/runs", content=chunks, headers=headers).status_code == 413


def test_each_request_is_one_log_line_with_no_content_or_secret(receiver):
    run_id = receiver.post(a_run(question="zanzibarite")).json()["run_id"]
    receiver.post("zanzibarite")
    receiver.http.get("/zanzibarite?q=zanzibarite")
    log = receiver.log.read_text()
    lines = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    assert [(line["route"], line["status"], line.get("run_id")) for line in lines[-3:]] == [
        ("/v1/runs", 201, run_id),
        ("/v1/runs", 400, None),
        (None, 404, None),
    ]
    assert "zanzibarite" not in log
    assert INGEST_KEY not in log


def test_a_new_key_in_the_environment_replaces_the_old(database_url, tmp_path):
    with Receiver(tmp_path, database_url, FLIGHTLOG_API_KEY="rotated") as receiver:
        assert [receiver.post(a_run(), key).status_code for key in (INGEST_KEY, "rotated")] == [401, 201]


@pytest.mark.parametrize(
    ("variable", "value", "fix"),
    [
        ("FLIGHTLOG_BIND", "8480", "host and a port"),
        ("FLIGHTLOG_URL", "log.example.com", "whole address"),
        ("FLIGHTLOG_TIMEZONE", "Berlin", "Europe/Berlin"),
        ("FLIGHTLOG_DATABASE_URL", "db:hunter2", "postgresql://"),
    ],
)
def test_a_wrong_setting_is_named_with_its_fix(flightlog, variable, value, fix):
    message = flightlog("keys", "list", check=False, **{variable: value}).stderr
    assert variable in message and fix in message and "hunter2" not in message
