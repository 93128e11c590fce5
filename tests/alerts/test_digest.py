from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from receiver.jobs.digest import digest
from receiver.store import ledger, settings
from tests.bodies import step

NEW_YORK = ZoneInfo("America/New_York")


def costing(dollars):
    return [{"model": "m", "input_tokens": 10, "output_tokens": 5, "cost_usd": dollars}]


def hours_ago(hours):
    return (datetime.now(UTC) - timedelta(hours=hours)).isoformat()


@pytest.fixture
def added_at(db):
    """Put the log in New York, and say when its channels were added."""

    def added_at(*moment):
        with db.transaction() as session:
            settings.set_timezone(session, NEW_YORK.key)
            session.run("UPDATE channel SET digested_at = %s", [datetime(*moment, tzinfo=NEW_YORK)])
        return datetime(*moment, tzinfo=NEW_YORK).astimezone(UTC)

    return added_at


def test_the_digest_tells_the_days_runs_incidents_tools_cost_and_ledger_head(
    discord, flag, flightlog, send_all, db
):
    flag("It has shipped.", model_calls=costing(9), sent_at=hours_ago(49))
    flag("It has shipped.", model_calls=costing(0.5), sent_at=hours_ago(25))
    flag("It has shipped.", model_calls=costing(1.25))
    flag("It has shipped.", findings=[{"kind": "tone", "severity": "review", "message": "Too curt."}])
    flag("Sorry.", intermediate_steps=[step("CRM", observation=[{"error": "401"}])], model_calls=costing(1))
    send_all()
    printed = flightlog("digest").stdout
    with db.transaction() as session:
        head = ledger.head(session)
    assert head.position == 5
    for expected in (
        "Runs: 3 (1 flagged, 1 review, 1 clean)",
        "Cost: $2.25 (1 run not fully known), against $0.50 the day before",
        "Failing tools: CRM in Support agent (1 of 1)",
        "Open incidents: 2",
        "Too curt.",
        f"Ledger head: {head.hash.hex()}",
    ):
        assert expected in discord.texts[-1]
        assert expected in printed


def test_the_digest_goes_to_every_service_when_nothing_ran(services, flightlog):
    flightlog("digest")
    for service in services:
        (text,) = service.texts
        assert "Runs: 0 (nothing ran)" in text
        assert ledger.GENESIS.hex() in text


def test_an_unknown_cost_is_not_shown_as_zero(webhook, flag, flightlog):
    flag("It has shipped.")
    flightlog("digest")
    assert "Cost: unknown" in webhook.texts[0]
    assert webhook.accepted[0].json["data"]["cost_usd"] is None


def test_a_digest_that_cannot_be_sent_says_so(discord, flightlog):
    discord.script.append(404)
    result = flightlog("digest", check=False)
    assert result.exit_code == 1
    assert "broken" in result.stdout


def test_a_digest_with_no_channel_names_the_fix(flightlog):
    result = flightlog("digest", check=False)
    assert result.exit_code == 1
    assert "flightlog channels add" in result.stderr


@pytest.mark.parametrize(("month", "day"), [(3, 12), (11, 5)], ids=["spring", "autumn"])
def test_it_goes_once_a_day_from_the_next_8_across_a_daylight_saving_change(
    webhook, added_at, db, month, day
):
    start, owed_at = added_at(2027, month, day, 9), []
    for hour in range(4 * 24 - 3):
        now = start + timedelta(hours=hour)
        digest(db, now)
        if db.call("SELECT count(*) FROM agent_audit_log.alert")["count"] > len(owed_at):
            owed_at.append(now.astimezone(NEW_YORK))
    assert [(moment.day, moment.hour) for moment in owed_at] == [(day + n, 8) for n in (1, 2, 3)]
    assert len({moment.utcoffset() for moment in owed_at}) == 2


def test_it_goes_late_and_once_after_days_of_being_down(webhook, added_at, db, flag, send_all):
    start = added_at(2026, 6, 1, 9)
    flag("It has shipped.", sent_at="2026-06-03T08:30:00-04:00")
    for hours in (75, 76):
        digest(db, start + timedelta(hours=hours))
    send_all()
    (request,) = webhook.accepted
    assert request.json["type"] == "digest.daily"
    assert (request.json["data"]["until"], request.json["data"]["runs"]) == ("2026-06-04T08:00:00-04:00", 1)


def test_it_goes_once_with_many_receivers(webhook, added_at, db, send_all):
    now = added_at(2026, 6, 1, 9) + timedelta(days=1)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: digest(db, now), range(6)))
    send_all()
    assert len(webhook.requests) == 1


def test_a_new_channel_gets_none_before_the_next_8(webhook, db, query):
    digest(db)
    assert query("SELECT waiting FROM channel_status") == [{"waiting": 0}]
