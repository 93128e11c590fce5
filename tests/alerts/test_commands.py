import json
import subprocess
import sys


def test_adding_sends_nothing_and_listing_shows_no_secret(services, flightlog):
    listed = flightlog("channels", "list", "--json").stdout
    assert [row["label"] for row in json.loads(listed)] == [
        "127.0.0.1",
        "Slack",
        "Telegram",
        "127.0.0.1",
        "JSON",
    ]
    for secret in ("s3cret", "whsec_", "T000", "123456789"):
        assert secret not in listed + flightlog("channels", "list").stdout
    assert not any(service.requests for service in services)


def test_a_test_reaches_every_channel_and_names_the_one_that_failed(services, flightlog):
    services[1].script.append(403)
    result = flightlog("channels", "test", check=False)
    assert result.exit_code == 1
    assert "Channel 2 (Slack): The service denied access (403)." in result.stdout
    assert [len(service.accepted) for service in services] == [1, 0, 1, 1, 1]


def test_adding_an_address_again_keeps_one_channel_and_its_secret(webhook, flightlog, query):
    query("UPDATE channel SET broken = true")
    assert webhook.secret in flightlog("channels", "add", "webhook", "-", input=f" {webhook.url}\n").stdout
    assert query("SELECT state FROM channel_status") == [{"state": "ok"}]


def test_discord_keeps_the_thread_that_its_address_names(discord, flightlog):
    flightlog("channels", "add", "discord", f"{discord.url}?thread_id=7")
    flightlog("channels", "test", 2)
    assert discord.accepted[0].path.endswith("?thread_id=7&wait=true")


def test_a_removed_channel_is_sent_nothing_more(discord, flag, flightlog, send_all):
    flag()
    assert "never sent 1 alert" in flightlog("channels", "remove", 1).stdout
    flag()
    send_all()
    assert not discord.requests
    assert "no channel 1" in flightlog("channels", "remove", 1, check=False).stderr


def test_an_address_that_cannot_work_is_refused_without_being_repeated(flightlog, query):
    for kind, url in [
        ("discord", "discord.test/api/webhooks/1/s3cret"),
        ("webhook", "ftp://127.0.0.1/s3cret"),
        ("webhook", "http://127.0.0.1:99999/s3cret"),
        ("webhook", "http://127.0.0.1/s3cret and more"),
        ("apprise", "nothing://s3cret"),
        ("apprise", "tgram://s3cret"),
    ]:
        result = flightlog("channels", "add", kind, url, check=False)
        assert (result.exit_code, "such as" in result.stderr, "s3cret" in result.output) == (
            1,
            True,
            False,
        ), url
    assert query("SELECT id FROM channel") == []


def test_the_jobs_load_no_sending_library_until_something_is_sent():
    script = (
        "import sys, receiver.jobs.deliver, receiver.jobs.digest, receiver.jobs.watch;"
        "print(sorted({'apprise', 'httpx', 'requests'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
