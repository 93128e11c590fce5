"""The wheel, installed away from the checkout, with only its own dependencies."""

import json
import re
import subprocess
import sys

from tests import harness
from tests.bodies import a_run


def test_the_installed_wheel_records_a_run_and_shows_it(tmp_path, monkeypatch, pytestconfig):
    root, venv = pytestconfig.rootpath, tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/pip", "wheel", "-q", "--no-deps", "-w", tmp_path, root], check=True)
    (wheel,) = tmp_path.glob("flightlog-*.whl")
    subprocess.run([venv / "bin/pip", "install", "-q", "-c", root / "requirements.txt", wheel], check=True)
    monkeypatch.setattr(harness, "FLIGHTLOG", str(venv / "bin/flightlog"))
    monkeypatch.chdir(tmp_path)

    with harness.Receiver(tmp_path) as receiver:
        run_id = receiver.post(a_run(question="Where is my zanzibarite lamp?")).json()["run_id"]
        receiver.http.post("/sign-in", data={"key": harness.ADMIN_KEY})
        page = receiver.http.get(f"/runs/{run_id}").text
        assert "zanzibarite" in page
        assert receiver.http.get(re.search(r'href="(/static/[^"]+\.css[^"]*)"', page)[1]).status_code == 200
        assert receiver.url in json.dumps(json.loads(receiver.command("workflow").stdout)["nodes"])
        assert "flagged" in receiver.command("demo").stdout
    assert '"error"' not in receiver.log.read_text()
