from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from time import time

import pytest

from receiver import channels
from receiver.channels.failure import from_reply
from receiver.jobs import deliver
from receiver.store import alerts
from tests.alerts.stand_ins import HANG, Discord, Slack
from tests.bodies import a_run, step
from tests.harness import eventually

FAILED = [step("CRM", observation=[{"error": "401 Unauthorized"}])]


def test_one_run_with_several_faults_makes_one_message(webhook, flag, send_all):
    flag(intermediate_steps=FAILED)
    send_all()
    (request,) = webhook.accepted
    assert request.json["type"] == "incidents.opened"
    assert {"unsupported_number", "tool_failed"} <= {
        each["kind"] for each in request.json["data"]["incidents"]
    }


def test_unchecked_alerts_while_review_and_clean_do_not(discord, flag, send_all):
    flag("It has shipped.")
    flag("It has shipped.", findings=[{"kind": "tone", "severity": "review", "message": "Curt."}])
    unchecked = flag("It has shipped.", intermediate_steps=None)
    send_all()
    (text,) = discord.texts
    assert unchecked["url"] in text
    assert "Tools: not reported" in text


def test_a_retried_post_alerts_once(discord, post, send_all):
    assert [post(a_run(output="You owe $4,250.")).status_code for _ in range(2)] == [201, 200]
    send_all()
    assert len(discord.accepted) == 1


def test_a_resolved_fault_that_comes_back_alerts_again(discord, flag, send_all, query):
    flag("Sorry.", intermediate_steps=FAILED)
    query("UPDATE incident SET state = 'resolved', changed_at = now()")
    send_all()
    again = flag("Sorry.", intermediate_steps=FAILED)
    send_all()
    assert "Since resolved" in discord.texts[0]
    assert again["url"] in discord.texts[1]


def test_a_project_hears_only_of_its_own_incidents(discord, channel, flightlog, post, send_all):
    key = flightlog("keys", "add", "n8n", "--role", "ingest", "--project", "acme").stdout.strip()
    theirs = channel(Discord, "--project", "acme")
    post(a_run(output="You owe $4,250."), key)
    send_all()
    assert (len(discord.accepted), len(theirs.accepted)) == (0, 1)


def test_an_erased_runs_waiting_alert_sends_none_of_its_text(webhook, flag, send_all, one_round, query):
    webhook.script.append(500)
    verdict = flag("Marzipan costs $4,250.")
    one_round()
    query("SELECT erase_runs(%s::uuid[], 'request')", [[verdict["run_id"]]])
    send_all()
    failed, sent = (request.body.decode() for request in webhook.requests)
    assert "Marzipan" in failed
    assert "erased" in sent
    assert "Marzipan" not in sent
    assert "4,250" not in sent


def test_an_alert_masks_contact_details_and_carries_only_a_few_words(webhook, flag, send_all):
    flag(
        "Far away. "
        + "And so on. " * 20
        + "Mail jo@shop.example, pay $4,250 by 4111 1111 1111 1111, ring +44 20 7946 0958."
    )
    send_all()
    (request,) = webhook.accepted
    said = str(
        [webhook.texts, [(each["summary"], each["quotes"]) for each in request.json["data"]["incidents"]]]
    )
    assert "Mail [e-mail], pay $4,250 by [card]" in said
    for private in ("jo@", "4111", " 1111", " 7946", " 0958", "Far away"):
        assert private not in said.replace(request.json["data"]["url"], "")


def test_a_retry_is_the_same_message_even_if_more_has_happened(webhook, flag, one_round, send_all):
    webhook.script.append(503)
    flag()
    one_round()
    flag()
    send_all()
    failed, retried, other = (request.headers["webhook-id"] for request in webhook.requests)
    assert failed == retried != other
    assert webhook.requests[0].json["data"] == webhook.requests[1].json["data"]


def test_the_pause_doubles_with_each_failure_up_to_a_minute(discord, flag, one_round, db):
    discord.script.extend([500] * 8)
    flag()
    pauses = []
    for _ in range(8):
        with db.transaction() as session:
            session.run("UPDATE channel SET next_try_at = now()")
        one_round()
        with db.transaction() as session:
            pauses.append(
                session.call("SELECT next_try_at - now() AS left FROM channel")["left"].total_seconds()
            )
    assert all(pause <= full for pause, full in zip(pauses, [1, 2, 4, 8, 16, 32, 60, 60], strict=True))
    assert pauses[-1] > pauses[5] > pauses[4] > 8


def test_a_channel_that_hangs_delays_no_other_and_holds_no_transaction(discord, webhook, flag, db, query):
    discord.script.append(HANG)
    flag()
    flag()
    eventually(lambda: deliver.deliver(db) or len(webhook.accepted) == 2)
    assert (len(discord.requests), discord.accepted) == (1, [])
    assert query("SELECT id FROM channel WHERE kind = 'discord' FOR UPDATE NOWAIT")


def test_a_send_that_outlasts_the_deadline_is_tried_again(
    discord, flag, send_all, one_round, monkeypatch, query
):
    discord.script.append(HANG)
    flag()
    with monkeypatch.context() as patch:
        patch.setattr(channels, "DEADLINE", 0.1)
        one_round()
    assert "in time" in query("SELECT problem FROM channel_status")[0]["problem"]
    eventually(lambda: discord.requests)
    send_all()
    assert len(discord.accepted) == 1


def test_of_many_receivers_one_sends(discord, flag, db):
    flag()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: deliver._send_next(db, 1), range(6)))
    assert len(discord.requests) == 1


def test_what_a_killed_receiver_had_claimed_is_sent_when_its_lease_ends(discord, flag, db, one_round, query):
    flag()
    with db.transaction() as session:
        alerts.claim(session, 1)
        alerts.next_message(session, 1)
        alerts.lease(session, 1)
    one_round()
    assert not discord.requests
    query("UPDATE channel SET leased_until = now()")
    one_round()
    assert len(discord.accepted) == 1


def test_a_burst_that_goes_on_waits_for_a_lull_or_a_minute(discord, flag, one_round, query):
    flag()
    one_round()
    for _ in range(5):
        flag()
    query("UPDATE alert SET owed_at = now() + interval '1 minute'; UPDATE channel SET next_try_at = now()")
    one_round()
    assert len(discord.accepted) == 1
    query("UPDATE channel SET next_try_at = now(), last_sent_at = now() - interval '1 minute'")
    one_round()
    assert "5 new incidents" in discord.texts[1]


def test_a_message_refused_for_its_text_goes_as_a_bare_notice(discord, flag, send_all, query):
    discord.script.append(400)
    flag()
    send_all()
    (text,) = discord.texts
    assert "1 new incident" in text
    assert "4,250" not in text
    assert query("SELECT state FROM channel_status") == [{"state": "ok"}]


def test_a_channel_that_refuses_even_the_notice_is_broken_until_a_test_works(
    discord, flag, send_all, flightlog, query
):
    discord.script.extend([400, 400])
    flag()
    send_all()
    assert query("SELECT state, waiting FROM channel_status") == [{"state": "broken", "waiting": 1}]
    flightlog("channels", "test")
    send_all()
    assert "A test from Flightlog" in discord.texts[0]
    assert "$4,250" in discord.texts[1]


def test_a_slack_bot_that_is_told_of_a_dead_channel_in_a_200_is_broken(channel, flightlog, query):
    slack = channel(Slack)
    flightlog("channels", "add", "apprise", "slack://xoxb-1234-1234-abc124/#alerts")
    slack.script.append((200, {}, {"ok": False, "error": "channel_not_found"}))
    assert "channel_not_found" in flightlog("channels", "test", 2, check=False).stdout
    assert query("SELECT state FROM channel_status WHERE channel_id = 2") == [{"state": "broken"}]


@pytest.mark.parametrize(
    ("header", "body", "seconds"),
    [
        ("7", b"", 7),
        ("1", b'{"retry_after": 2.5}', 2.5),
        ("", b'{"parameters": {"retry_after": 34}}', 34),
        ("soon", b'{"retry_after": "later"}', 0),
        ("nan", b"[]", 0),
        ("-5", b"\xff", 0),
        ("1e99", b'{"retry_after": null}', 24 * 3600),
    ],
)
def test_retry_after_is_read_wherever_a_service_puts_it(header, body, seconds):
    assert from_reply(429, {"Retry-After": header}, body).retry_after == seconds


def test_retry_after_may_be_a_date():
    assert (
        3000
        < from_reply(503, {"Retry-After": formatdate(time() + 3600, usegmt=True)}, b"").retry_after
        <= 3600
    )


def test_a_message_that_cannot_be_composed_goes_as_a_bare_notice(discord, flag, send_all, as_superuser):
    flag()
    as_superuser("""UPDATE assessment SET numbers = '"damaged"'""")
    send_all()
    (text,) = discord.texts
    assert "1 new incident" in text
