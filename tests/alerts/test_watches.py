import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from receiver.jobs.seal import seal
from receiver.jobs.watch import watch

RESOLVE = "UPDATE incident SET state = 'resolved', changed_at = now(), changed_by = 'admin'"


@pytest.fixture
def watched(db, query):
    """Run the watches twice, and return each incident's kind and state."""

    def watched():
        watch(db)
        watch(db)
        return [(row["kind"], row["state"]) for row in query("SELECT * FROM incidents ORDER BY incident_id")]

    return watched


@pytest.fixture
def spend(flag):
    def spend(dollars, **fields):
        calls = [{"model": "m", "input_tokens": 10, "output_tokens": 5, "cost_usd": dollars}]
        flag("It has shipped.", model_calls=calls, **fields)

    return spend


def test_refused_payloads_are_one_incident_that_quotes_none_of_them(discord, post, watched, send_all, query):
    for _ in range(3):
        assert post({"execution_id": "{{ marzipan }}"}).status_code in (400, 422)
        assert watched() == [("payloads_refused", "open")]
    send_all()
    (text,) = discord.texts
    assert "rejected_payloads" in text
    assert "marzipan" not in text
    assert len(query("SELECT id FROM finding")) == 1
    query("UPDATE rejection SET received_at = now() - interval '2 days'")
    assert watched() == [("payloads_refused", "resolved")]


def test_a_watch_that_a_person_resolved_opens_again_only_on_a_fresh_sign(
    discord, post, watched, send_all, query
):
    post(b"not json")
    watched()
    query(RESOLVE)
    assert watched() == [("payloads_refused", "resolved")]
    post(b"not json")
    assert watched() == [("payloads_refused", "open")]
    send_all()
    assert len(discord.accepted) == 2


def test_sync_that_keeps_failing_is_an_incident_until_it_works(discord, watched, send_all, query):
    query(
        """INSERT INTO n8n (project_id, url, api_key, failing_since, problem)
           VALUES (1, 'http://127.0.0.1:1', 'key', now(), 'n8n refused the API key.')"""
    )
    assert watched() == []
    query("UPDATE n8n SET failing_since = now() - interval '2 minutes'")
    assert watched() == [("sync_failing", "open")]
    send_all()
    assert "n8n refused the API key." in discord.texts[0]
    query("UPDATE n8n SET failing_since = NULL")
    assert watched() == [("sync_failing", "resolved")]


def test_a_budget_counts_only_this_month_of_its_workflow(discord, flightlog, spend, watched, send_all, db):
    flightlog("watch", "budget", "$10", "--workflow", "support AGENT")
    spend(50, sent_at="2025-01-15T12:00:00Z")
    spend(50, workflow_id="wf2", workflow_name="Other")
    spend(10)
    assert watched() == []
    seal(db)
    spend(0.5)
    assert watched() == [("budget_passed", "open")]
    send_all()
    (text,) = discord.texts
    assert "has cost $10.50" in text
    assert "budget of $10.00" in text


def test_a_new_budget_replaces_the_old_and_alerts_anew(flightlog, spend, watched, query):
    flightlog("watch", "budget", "10", "--workflow", "wf1")
    spend(11)
    watched()
    flightlog("watch", "budget", "1,000.50", "--workflow", "wf1")
    assert query("SELECT value FROM rule") == [{"value": "1000.50"}]
    assert watched() == [("budget_passed", "resolved")]
    spend(1000)
    assert watched() == [("budget_passed", "resolved"), ("budget_passed", "open")]
    query(RESOLVE)
    assert watched() == [("budget_passed", "resolved")] * 2


def test_silence_is_an_incident_until_the_workflow_sends_a_run(
    discord, flightlog, spend, watched, send_all, query
):
    assert "check the name" in flightlog("watch", "silence", "2h", "--workflow", "Support agent").stderr
    assert watched() == []
    query("UPDATE rule SET created_at = now() - interval '3 hours'")
    spend(1, workflow_id="wf2", workflow_name="Other")
    assert watched() == [("workflow_silent", "open")]
    send_all()
    assert "Support agent has sent no run for more than 2 hours." in discord.texts[0]
    spend(1)
    assert watched() == [("workflow_silent", "resolved")]


def test_many_receivers_report_a_fault_once(post, db, query):
    post(b"not json")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: watch(db), range(12)))
    assert len(query("SELECT id FROM finding")) == 1


def test_a_workflows_own_finding_is_not_closed_as_if_it_were_a_watch(flag, watched):
    flag("It has shipped.", findings=[{"kind": "budget_passed", "severity": "flagged", "message": "Ours."}])
    assert watched() == [("budget_passed", "open")]


def test_durations_are_read_as_people_write_them(flightlog):
    meanings = {"90m": "1 hour 30 minutes", "1H 30min": "1 hour 30 minutes", "1.5 days": "1 day 12 hours"}
    for typed, meant in meanings.items():
        flightlog("watch", "silence", typed)
        assert [rule["value"] for rule in json.loads(flightlog("rules", "list", "--json").stdout)] == [meant]


def test_a_budget_or_duration_that_makes_no_sense_is_refused_with_an_example(flightlog, query):
    for command, values in {
        "budget": ["0", "12,50", "nan", "$", ""],
        "silence": ["5", "0s", "1 month", "99w"],
    }.items():
        for value in values:
            result = flightlog("watch", command, value, check=False)
            assert (result.exit_code, "such as" in result.stderr) == (1, True), value
    assert query("SELECT id FROM rule") == []
