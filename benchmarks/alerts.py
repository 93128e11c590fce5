"""How soon a flagged post reaches a channel, and what a channel that hangs costs a post.

python -m benchmarks.alerts
"""

import itertools
import random
import statistics
import tempfile
import time

from tests.alerts.stand_ins import HANG, Discord, Json, StandIn, Webhook
from tests.bodies import a_run
from tests.harness import Receiver, eventually

ALERTS = 15
POSTS = 500

executions = itertools.count()


def flag(receiver: Receiver, key: str) -> float:
    """Post a run that opens an incident. Returns the seconds that the reply took."""
    number = next(executions)
    body = a_run(execution_id=number, session_id=f"chat-{number}", output="Your refund is $4,250.")
    start = time.monotonic()
    reply = receiver.post(body, key)
    seconds = time.monotonic() - start
    assert reply.json()["status"] == "flagged", reply.text
    return seconds


def project(receiver: Receiver, name: str, service: StandIn | None) -> str:
    """Returns its key."""
    key = receiver.command("keys", "add", "n8n", "--role", "ingest", "--project", name).stdout.strip()
    if service:
        printed = receiver.command("channels", "add", service.kind, service.url, "--project", name).stdout
        if isinstance(service, Webhook):
            service.learn_secret(printed)
    return key


def time_to_channel(receiver: Receiver, service: StandIn) -> None:
    key, seconds = project(receiver, service.kind, service), []
    for number in range(ALERTS):
        start = time.monotonic()
        flag(receiver, key)
        arrived = eventually(lambda number=number: service.accepted[number:])
        seconds.append(arrived[0].at - start)
        time.sleep(random.uniform(1, 1.25))  # past the channel's pace, at any point of the job's round
    first, median, worst = seconds[0], statistics.median(seconds), max(seconds)
    print(f"  {service.kind:8} first {first:.2f} s, median {median:.2f} s, worst {worst:.2f} s")


def cost_of_hanging(receiver: Receiver) -> None:
    with Discord() as hanging, Discord() as working:
        hanging.script.extend([HANG] * 1000)
        channels = {"no channel": None, "one that works": working, "one that hangs": hanging}
        keys = {name: project(receiver, name, service) for name, service in channels.items()}
        flag(receiver, keys["one that hangs"])
        eventually(lambda: hanging.requests)
        seconds: dict[str, list[float]] = {name: [] for name in keys}
        for _ in range(POSTS):
            for name in random.sample(list(keys), len(keys)):
                seconds[name].append(flag(receiver, keys[name]))
    for name, taken in seconds.items():
        p50, p99 = (1000 * statistics.quantiles(taken, n=100)[at] for at in (49, 98))
        print(f"  {name:15} p50 {p50:.2f} ms, p99 {p99:.2f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Receiver(folder, no_proxy="*") as receiver:
        print(f"From the start of a flagged post to the stand-in, {ALERTS} alerts each:")
        for kind in (Discord, Webhook, Json):
            with kind() as service:
                time_to_channel(receiver, service)
        print(f"A flagged post's latency, {POSTS} posts each, interleaved, in a project with:")
        cost_of_hanging(receiver)


if __name__ == "__main__":
    main()
