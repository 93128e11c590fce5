import itertools
import socket
from contextlib import ExitStack

import pytest
from apprise.plugins.slack import NotifySlack
from apprise.plugins.telegram import NotifyTelegram

from receiver.jobs.deliver import deliver, finish_sending
from tests.alerts.stand_ins import Discord, Json, Slack, Telegram, Webhook
from tests.bodies import a_run


@pytest.fixture
def only_loopback(monkeypatch, database_url):
    resolve = socket.getaddrinfo

    def loopback(host, *arguments, **options):
        assert host == "127.0.0.1" or host in database_url, f"a test tried to reach {host}"
        return resolve(host, *arguments, **options)

    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(socket, "getaddrinfo", loopback)


@pytest.fixture
def channel(flightlog, monkeypatch, only_loopback, db):
    """Start a stand-in, and add it as a channel. Sends under way end before `db` closes."""
    with ExitStack() as stack:
        stack.callback(finish_sending, 30)

        def channel(service, *options):
            stand_in = stack.enter_context(service())
            if service is Slack:
                monkeypatch.setattr(NotifySlack, "webhook_url", stand_in.origin)
                monkeypatch.setattr(NotifySlack, "api_url", f"{stand_in.origin}/{{}}")
            if service is Telegram:
                monkeypatch.setattr(NotifyTelegram, "notify_url", f"{stand_in.origin}/bot")
            printed = flightlog("channels", "add", stand_in.kind, stand_in.url, *options).stdout
            if service is Webhook:
                stand_in.learn_secret(printed)
            return stand_in

        yield channel


@pytest.fixture
def discord(channel):
    stand_in = channel(Discord)
    stand_in.spacing = 0
    return stand_in


@pytest.fixture
def webhook(channel):
    return channel(Webhook)


@pytest.fixture
def services(channel):
    return [channel(service) for service in (Discord, Slack, Telegram, Webhook, Json)]


@pytest.fixture
def one_round(db):
    def one_round():
        deliver(db)
        finish_sending(30)

    return one_round


@pytest.fixture
def send_all(db, one_round):
    """Deliver all that is owed, skipping the pauses."""

    def send_all():
        for _ in range(20):
            with db.transaction() as session:
                session.run("UPDATE alert SET owed_at = least(owed_at, now() - interval '5 s')")
                if not session.run(
                    "UPDATE channel SET next_try_at = now() WHERE NOT broken AND id IN (SELECT channel_id FROM alert)"
                ):
                    return
            one_round()
        raise AssertionError("something is still owed")

    return send_all


@pytest.fixture
def flag(post):
    """Post a new run, by default with an invented number. Returns the verdict."""
    ids = itertools.count(1)

    def flag(output="Your refund of $4,250 is approved.", **fields):
        number = next(ids)
        reply = post(
            a_run(**{"execution_id": number, "session_id": f"chat-{number}", "output": output, **fields})
        )
        assert reply.status_code == 201, reply.text
        return reply.json

    return flag
