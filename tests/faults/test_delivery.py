"""200 incidents, two receivers, kill -9 at random, and channels that fail half the time."""

import random
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta

import httpx

from tests.alerts.stand_ins import Discord, Webhook
from tests.bodies import a_run
from tests.harness import Receiver, eventually

INCIDENTS = 200
CLUMPS = 10
SHARED = {"FLIGHTLOG_URL": "http://flightlog.test", "WEB_CONCURRENCY": "1"}


def flaky(service, seed, accepted):
    class Flaky(service):
        chance = random.Random(seed)
        fates = ()

        def answer(self, request):
            fails, *self.fates = self.fates or self.chance.sample([True, False], 2)
            if fails:
                return 500, {}, ""
            reply = super().answer(request)
            accepted.set()
            time.sleep(0.3)  # widens the gap between sending and recording, for kills to fall in
            return reply

    return Flaky()


def post_all(receivers):
    chance = random.Random(1)

    def acknowledged(body):
        with suppress(httpx.TransportError):
            return chance.choice(receivers).post(body).is_success
        return False

    ends = set(chance.sample(range(INCIDENTS), CLUMPS))
    for number in range(INCIDENTS):
        body = a_run(
            execution_id=number, session_id=f"chat-{number}", output=f"You get ${7001 + number} back."
        )
        eventually(lambda body=body: acknowledged(body), 60)
        time.sleep(2.5 if number in ends else 0)


def test_every_incident_is_reported_and_only_a_kill_while_sending_repeats_one(database_url, tmp_path, query):
    accepted, chance, kills = threading.Event(), random.Random(2), []

    def kill(*victims):
        for victim in victims:
            victim.kill()
            kills.append(datetime.now(UTC))
        for victim in victims:
            victim.launch()
        for victim in victims:
            eventually(victim.healthy, 60)

    with ExitStack() as stack:
        receivers = [stack.enter_context(Receiver(tmp_path, database_url, **SHARED)) for _ in "ab"]
        services = [
            stack.enter_context(flaky(kind, n, accepted))
            for n, kind in enumerate([Discord, Webhook, Webhook])
        ]
        discord, *webhooks = services
        receivers[0].command("channels", "add", "discord", discord.url)
        for webhook in webhooks:
            webhook.learn_secret(receivers[0].command("channels", "add", "webhook", webhook.url).stdout)

        posting = stack.enter_context(ThreadPoolExecutor(1)).submit(post_all, receivers)
        assert accepted.wait(60)
        kill(*receivers)  # one kill is sure to fall in the gap
        while not posting.done():
            time.sleep(chance.uniform(0.5, 3))
            kill(chance.choice(receivers))
        posting.result()
        eventually(lambda: not query("SELECT 1 FROM channel_status WHERE waiting > 0"), 120)

    incidents = sorted(row["incident_id"] for row in query("SELECT incident_id FROM incidents"))
    attempts = query("SELECT * FROM delivery_attempts")
    cut_off = [attempt for attempt in attempts if attempt["outcome"] == "unknown"]
    assert len(incidents) == INCIDENTS
    assert cut_off
    for attempt in cut_off:
        assert any(timedelta(0) < at - attempt["attempted_at"] < timedelta(seconds=15) for at in kills)

    allowed = Counter(str(attempt["message_id"]) for attempt in cut_off)
    for webhook in webhooks:
        messages = {request.headers["webhook-id"]: request.json for request in webhook.accepted}
        told = [each["incident_id"] for message in messages.values() for each in message["data"]["incidents"]]
        assert sorted(told) == incidents
        for message_id, times in Counter(
            request.headers["webhook-id"] for request in webhook.accepted
        ).items():
            assert times - 1 <= allowed[message_id]

    distinct = set(discord.texts)
    summaries = [re.match(r"(\d+) new incidents", text) for text in distinct]
    assert sum(int(summary[1]) if summary else 1 for summary in summaries) == INCIDENTS
    assert len(discord.texts) - len(distinct) <= sum(attempt["channel_id"] == 1 for attempt in cut_off)

    repeats = sum(len(service.accepted) - len(set(service.texts)) for service in services)
    print(f"{len(kills)} kills, {len(attempts)} attempts, {len(cut_off)} cut off, {repeats} repeats")


def test_a_receiver_that_is_told_to_stop_records_the_send_under_way(receiver, query):
    class Slow(Discord):
        def answer(self, request):
            time.sleep(3)
            return super().answer(request)

    with Slow() as discord:
        receiver.command("channels", "add", "discord", discord.url)
        receiver.post(a_run(output="You get $4,250 back."))
        eventually(lambda: discord.requests)
        receiver.stop()
    assert query("SELECT outcome FROM delivery_attempts") == [{"outcome": "sent"}]
    assert query("SELECT waiting FROM channel_status") == [{"waiting": 0}]
