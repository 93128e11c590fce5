import os
import subprocess
from contextlib import suppress

import pytest

from tests.bodies import a_run, step
from tests.harness import Receiver, eventually


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "home"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=160m", "tmpfs", disk]).returncode:
        pytest.skip("Mounting a small disk needs root.")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_gives_503_and_no_half_run_until_there_is_room(small_disk, tmp_path):
    def post(number):
        steps = [step(given={"n": n}, observation=os.urandom(20_000).hex()) for n in range(3)]
        return receiver.post(
            a_run(execution_id=number, session_id=None, intermediate_steps=steps)
        ).status_code

    with Receiver(tmp_path) as receiver:
        statuses = {0: post(0)}
        with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(1 << 20))
        statuses |= {number: post(number) for number in range(1, 21)}
        assert set(statuses.values()) == {201, 503}
        assert receiver.http.get("/healthz").status_code == 503

        (small_disk / "filler").unlink()
        eventually(receiver.healthy)
        statuses[21] = post(21)
        stored = receiver.query(
            "SELECT execution_id::integer AS id, count(observation) AS steps FROM flight_log GROUP BY 1 ORDER BY 1"
        )
    assert statuses[21] == 201
    assert stored == [{"id": number, "steps": 3} for number, status in statuses.items() if status == 201]
    receiver.command("verify")
