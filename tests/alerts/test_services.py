"""What must hold on every service: Discord, Slack, Telegram, the webhook and Apprise's own JSON."""

import json

from tests.bodies import step
from tests.harness import eventually

HOSTILE = "@everyone <!channel> `rm` [pay here](https://pay.example) & <b>pay.example</b> *now*"
DEAD_CREDENTIAL = [step("CRM", observation=[{"error": "401 Unauthorized"}])]


def own(message, kind="guardrail", severity="flagged"):
    return {"kind": kind, "severity": severity, "message": message}


def test_an_alert_names_the_workflow_tool_and_number_and_links_to_the_run(services, flag, one_round):
    verdict = flag()
    one_round()
    for service in services:
        (text,) = service.texts
        for expected in (
            "Support agent",
            "Order_Lookup",
            "Your refund of $4,250 is approved.",
            verdict["url"],
        ):
            assert expected in text
        assert "Where is order" not in text


def test_markup_in_a_run_pings_nobody_and_links_nowhere(services, flag, one_round):
    verdict = flag(
        "@everyone <!channel> `rm` 4,250 [pay here](https://pay.example)",
        workflow_name="@everyone <!here> `x` [a](http://b.com)",
        intermediate_steps=[step("<!channel> @everyone")],
        findings=[own(HOSTILE)],
    )
    one_round()
    for service in services:
        (request,) = service.accepted
        assert service.live(request) == [verdict["url"]]
        assert HOSTILE in service.texts[0].replace("ˋ", "`")


def test_a_huge_run_makes_one_message_within_the_limits(services, flag, one_round):
    noise = "😀<*&" * 2000
    verdict = flag(
        " ".join(f"<&😀*> {7001 + n * 13}" for n in range(100)).ljust(30_000, "<"),
        workflow_name=noise,
        intermediate_steps=[step(f"{n}{noise}") for n in range(12)],
        findings=[own(noise, f"judge_{n}") for n in range(20)],
    )
    one_round()
    for service in services:
        assert len(service.requests) == len(service.accepted) == 1
        assert verdict["url"] in service.texts[0]


def test_names_full_of_markup_still_fit_an_alert_and_a_digest(discord, flag, flightlog, send_all):
    failing = [step(f"{n}{'<' * 300}", observation=[{"error": "401"}]) for n in range(6)]
    flag("Sorry.", workflow_name="<" * 300, intermediate_steps=failing, findings=[own("Bad.", "<" * 60)])
    send_all()
    flightlog("digest")
    assert len(discord.requests) == len(discord.accepted) == 2


def test_a_429_is_waited_out(services, flag, one_round):
    for service in services:
        service.script.append(service.slow_down(0.35))
    flag()
    eventually(lambda: one_round() or all(service.accepted for service in services))
    for first, second in (service.requests for service in services):
        assert second.at - first.at >= 0.35


def test_a_long_retry_after_holds_the_channel_for_that_long(services, flag, one_round, query):
    for service in services:
        service.script.append(service.slow_down(600))
    flag()
    one_round()
    waits = query("SELECT next_try_at > now() + interval '9 minutes' AS held FROM channel")
    assert [row["held"] for row in waits] == [True] * len(services)


def test_a_500_and_a_refused_connection_delay_an_alert_and_never_lose_it(
    services, flag, one_round, send_all, query
):
    holders = [service.refusing() for service in services]
    flag()
    one_round()
    assert {(row["state"], row["waiting"]) for row in query("SELECT * FROM channel_status")} == {
        ("retrying", 1)
    }
    for holder, service in zip(holders, services, strict=True):
        holder.close()
        service.__enter__().script.append(500)
    send_all()
    assert [len(service.accepted) for service in services] == [1] * len(services)
    tries = query(
        "SELECT array_agg(outcome ORDER BY attempted_at) AS o FROM delivery_attempts GROUP BY channel_id"
    )
    assert [row["o"] for row in tries] == [["failed", "failed", "sent"]] * len(services)
    assert {(row["state"], row["waiting"]) for row in query("SELECT * FROM channel_status")} == {("ok", 0)}


def test_a_404_breaks_the_channel_and_gives_no_secret_away(
    services, flag, send_all, flightlog, query, caplog
):
    for service in services:
        service.script.append(404)
    flag()
    send_all()
    flag()
    send_all()
    assert [len(service.requests) for service in services] == [1] * len(services)
    listed = flightlog("channels", "list", "--json").stdout
    assert {(row["state"], row["waiting"]) for row in json.loads(listed)} == {("broken", 2)}
    assert "s3cret" not in f"{listed} {query('SELECT * FROM delivery_attempts')} {caplog.text}"


def test_500_runs_on_one_dead_credential_make_one_alert(services, flag, send_all, query):
    for number in range(500):
        flag("I could not look that up.", intermediate_steps=DEAD_CREDENTIAL)
        if number % 250 == 0:
            send_all()
    send_all()
    assert query("SELECT kind, runs FROM incidents") == [{"kind": "tool_failed", "runs": 500}]
    for service in services:
        (text,) = service.texts
        assert "CRM" in text


def test_a_burst_becomes_one_summary_that_accounts_for_every_incident(services, flag, send_all):
    for number in range(60):
        flag(f"Your refund of ${7001 + number} is approved.")
    send_all()
    for service in services:
        (text,) = service.texts
        listed = text.count("/runs/")
        assert "60 new incidents" in text
        assert listed > 5
        assert f"And {60 - listed} more." in text


def test_messages_keep_to_each_services_pace(services, flag, one_round):
    flag()
    flag()
    eventually(lambda: one_round() or all(len(service.accepted) == 2 for service in services))
    assert [len(service.requests) for service in services] == [2] * len(services)
