"""Posts at full speed for ten minutes, and shows the receiver's memory after each."""

import tempfile
import time
from itertools import islice
from pathlib import Path

from benchmarks import contenders, load, meters, traffic
from receiver.embedded.server import Postgres


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        postgres, bodies = Postgres(Path(name, "home")), traffic.bodies(4)
        with postgres.in_use(), contenders.flightlog(Path(name), postgres.url()) as server:
            began, runs = time.monotonic(), 0
            for minute in range(1, 11):
                while time.monotonic() < began + 60 * minute:
                    runs += len(load.send(server.port, map(server.encode, islice(bodies, 500)), 8))
                print(
                    f"{minute} min: {runs:,} runs, {meters.megabytes(server.process)[0]:.1f} MB PSS",
                    flush=True,
                )


if __name__ == "__main__":
    main()
