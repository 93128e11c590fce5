import json
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from itertools import islice

import psutil

from benchmarks import traffic
from receiver.embedded.server import Postgres
from tests.harness import INGEST_KEY, Receiver, eventually

RUNS = int(os.environ.get("RUNS", 50_000))


def test_every_acknowledged_run_is_there_once_and_whole_after_any_kill(tmp_path):
    bodies = list(islice(traffic.bodies(7), RUNS))
    receiver, postgres = Receiver(tmp_path), Postgres(tmp_path / "home")
    acknowledged, statuses, allowed = {}, set(), 0
    deadline = time.monotonic() + 1200

    def deliver(index):
        while time.monotonic() < deadline:
            if index < allowed:  # so that there is always work in flight when a kill lands
                connection = HTTPConnection("127.0.0.1", receiver.port, timeout=30)
                with suppress(OSError, HTTPException), closing(connection):
                    headers = {"Authorization": f"Bearer {INGEST_KEY}"}
                    connection.request("POST", "/v1/runs", json.dumps(bodies[index]), headers)
                    reply = connection.getresponse()
                    statuses.add(reply.status)
                    if reply.status < 300:
                        acknowledged[bodies[index]["execution_id"]] = json.loads(reply.read())["run_id"]
                        return
            time.sleep(0.1)

    def kill_workers():
        for child in psutil.Process(receiver.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                child.kill()

    def kill_receiver():
        receiver.kill()
        receiver.start()

    def kill_postgres():
        server = psutil.Process(eventually(postgres.pid))
        for process in [server, *server.children()]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)

    kills = [kill_workers, kill_receiver, kill_postgres] * 5
    random.Random(7).shuffle(kills)
    with receiver, ThreadPoolExecutor(32) as clients:
        try:
            deliveries = clients.map(deliver, range(RUNS))
            for number, kill in enumerate(kills):
                allowed = RUNS * (number + 1) // len(kills)
                eventually(lambda: len(acknowledged) > allowed - RUNS / len(kills) / 2, 300)  # noqa: B023
                kill()
            list(deliveries)
        finally:
            deadline = 0
        eventually(receiver.healthy, 120)
        stored = receiver.query(
            """SELECT execution_id, run_id::text, output, input_tokens,
                      ARRAY(SELECT step ->> 'observation' FROM json_array_elements(actions) step) AS observations
               FROM run_log ORDER BY execution_id"""
        )
        assert receiver.query("SELECT sum(runs) AS runs FROM cost_by_month") == [{"runs": RUNS}]

    assert statuses <= {200, 201, 503}
    assert stored == [
        {
            "execution_id": body["execution_id"],
            "run_id": acknowledged[body["execution_id"]],
            "output": body["output"],
            "input_tokens": sum(call["input_tokens"] for call in body["model_calls"]),
            "observations": [step["observation"] for step in body["intermediateSteps"]],
        }
        for body in bodies
    ]
    assert f"{RUNS:,} runs sealed" in receiver.command("verify").stdout
