"""Bodies at and past each limit, with the status that each must get. Run it to time them."""

import json
import random
import resource
import tempfile
import time
from base64 import b64encode
from collections.abc import Iterator

import psutil

from receiver.intake.body import MAX_BYTES
from tests.bodies import a_run, step
from tests.harness import Receiver

MEMORY_CAP = 1_000_000_000


def _filled(field: str, item: str, tail: str = "0") -> str:
    """Almost 16 MiB of `item` in a list."""
    return f'{{"execution_id":"1","{field}":[{f"{item}," * ((MAX_BYTES - 1000) // (len(item) + 1))}{tail}]}}'


def cases() -> Iterator[tuple[str, str, int]]:
    draw = random.Random(1)
    yield "64 MiB", " " * 4 * MAX_BYTES, 413
    yield "16 MiB of opening brackets", "[" * MAX_BYTES, 422
    yield "16 MiB of numbers, then 101 levels", _filled("context", "1", "[" * 101 + "]" * 101), 422
    yield "16 MiB of lists, then 101 levels", _filled("context", "[]", "[" * 101 + "]" * 101), 422
    yield "16 MiB of steps", _filled("intermediate_steps", json.dumps(step())), 422
    yield "16 MiB of empty steps", _filled("intermediate_steps", "{}"), 422
    yield "16 MiB of model calls", _filled("model_calls", "{}", "{}"), 422
    yield "16 MiB of secrets, not JSON", "token=a1 " * (MAX_BYTES // 9), 400
    yield "16 MiB of numbers as context", _filled("context", "1"), 201
    image = b64encode(draw.randbytes(3_750_000)).decode()
    rows = [{"id": n, "name": f"lamp {n}", "price": draw.randrange(10**5) / 100} for n in range(100_000)]
    for name, result in [("a 5 MB image", {"data": image}), ("5 MB of rows", rows)]:
        yield name, json.dumps(a_run(session_id=None, intermediate_steps=[step(observation=result)])), 201
    steps = [step(given={"page": n}, observation=rows[n]) for n in range(2000)]
    yield "2,000 steps", json.dumps(a_run(session_id=None, intermediate_steps=steps)), 201
    answer = " ".join(f"Lamp {row['id']} is ${row['price']:.2f}." for row in rows[:500])
    yield (
        "1,000 numbers",
        json.dumps(a_run(session_id=None, output=answer, intermediate_steps=steps[:400])),
        201,
    )
    yield "a 5 MB question", json.dumps(a_run(session_id=None, question=image)), 201
    yield "a 5 MB answer of numbers", json.dumps(a_run(session_id=None, output=answer * 450)), 201


def cap_memory(receiver: Receiver) -> None:
    for process in psutil.Process(receiver.process.pid).children():
        process.rlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Receiver(folder) as receiver:
        cap_memory(receiver)
        for name, body, _ in cases():
            began = time.perf_counter()
            status = receiver.post(body).status_code
            print(f"| {name} | {status} | {time.perf_counter() - began:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
