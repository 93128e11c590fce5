import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("target", ["steps", "execution", "masking", "numbers"])
def test_no_input_breaks_a_parser(target, tmp_path):
    pytest.importorskip("atheris")
    seconds = os.environ.get("FUZZ_SECONDS", "180")
    options = [f"-max_total_time={seconds}", "-seed=1", "-timeout=20", "-len_control=0", "-max_len=400"]
    command = [sys.executable, "-m", "tests.faults.fuzz", target, *options, f"-artifact_prefix={tmp_path}/"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-1000:]
