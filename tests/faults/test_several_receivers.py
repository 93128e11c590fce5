"""Several receivers on one database, behind PgBouncer in transaction mode. Needs pgbouncer installed."""

import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice

import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from benchmarks import traffic
from tests import harness
from tests.harness import ADMIN_KEY, Receiver, eventually


@pytest.fixture
def pooled_url(superuser_url, tmp_path):
    with harness.new_database(superuser_url) as url:
        port, server = harness.free_port(), conninfo_to_dict(url)
        (tmp_path / "users.txt").write_text(f'"{server["user"]}" "{server["password"]}"\n')
        (tmp_path / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={server['host']} port={server['port']}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "pool_mode = transaction\ndefault_pool_size = 4\nauth_type = scram-sha-256\n"
            f"auth_file = {tmp_path}/users.txt\n"
            # So that nothing that we set for a session could outlive its transaction by luck.
            "server_reset_query = DISCARD ALL\nserver_reset_query_always = 1\n"
        )
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "Install pgbouncer."
        account = ["--user=nobody"] if os.geteuid() == 0 else []
        with subprocess.Popen([program, "--quiet", *account, tmp_path / "pgbouncer.ini"]) as pooler:
            eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            yield make_conninfo(url, port=port), url
            pooler.terminate()


def test_two_receivers_start_at_once_and_do_each_job_once(pooled_url, tmp_path):
    pooled, direct = pooled_url
    receivers = [Receiver(tmp_path, pooled) for _ in range(2)]
    bodies = list(islice(traffic.bodies(3), 300))
    with ExitStack() as running, ThreadPoolExecutor(8) as clients:
        for receiver in receivers:
            receiver.launch()
            running.callback(receiver.stop)
        assert eventually(lambda: all(receiver.healthy() for receiver in receivers), 60)

        replies = list(clients.map(lambda n: receivers[n % 2].post(bodies[n // 2]), range(2 * len(bodies))))
        assert sorted(reply.status_code for reply in replies) == [200] * 300 + [201] * 300
        eventually(lambda: not harness.query(direct, "SELECT 1 FROM unsealed"))
        page = receivers[0].http.get("/v1/runs", headers={"Authorization": f"Bearer {ADMIN_KEY}"})
        assert page.status_code == 200
        assert "300 runs sealed, 0 erased, 0 pending" in receivers[1].command("verify").stdout

    assert harness.query(direct, "SELECT sum(runs) AS runs FROM cost_by_month") == [{"runs": 300}]
    assert [
        line for receiver in receivers for line in receiver.log.read_text().splitlines() if '"error"' in line
    ] == []
