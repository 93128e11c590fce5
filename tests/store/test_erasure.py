import subprocess
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from receiver.embedded.programs import program
from receiver.jobs.retention import retention
from receiver.jobs.seal import seal
from tests.bodies import a_run, step

MARKER = "zanzibarite"
SESSION = f"{MARKER} +49/ü"
CALLS = [{"model": "gpt-4.1-mini", "input_tokens": 1000, "output_tokens": 100}]


def marked(execution, **fields):
    texts = dict.fromkeys(["question", "system_message", "context", "extra"], MARKER)
    steps = [step(given={"q": MARKER}, observation={"error": MARKER})]
    findings = [{"kind": "judge", "severity": "flagged", "message": MARKER}]
    texts |= {"output": f"I have sent {MARKER} $77.10.", "session_id": SESSION, **fields}
    return a_run(
        execution_id=execution, intermediate_steps=steps, findings=findings, model_calls=CALLS, **texts
    )


def dump(url):
    return subprocess.run([program("pg_dump"), url], capture_output=True, check=True, text=True).stdout


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


@pytest.mark.parametrize("sealed", [True, False])
def test_an_erased_conversation_is_nowhere_and_its_counts_stay(
    post, flightlog, query, database_url, db, sealed
):
    flightlog("channels", "add", "discord", "http://127.0.0.1:9/api/webhooks/1/a")
    post(marked(1))
    post(marked(2, output=None, error=f"{MARKER} is unknown"))
    post(marked(None))
    post(a_run(execution_id=None, session_id=f"x{SESSION}y".replace(MARKER, "other")))
    post(a_run(model_calls=CALLS))
    query("UPDATE incident SET note = %s", [f"Spoke to {MARKER}"])
    if sealed:
        seal(db)
    totals = """SELECT runs, total_cost, (SELECT sum(calls) FROM tool_stats), (SELECT count(*) FROM incidents)
                FROM cost_by_month"""
    before = query(totals)
    assert MARKER in dump(database_url)

    assert "2 runs" in flightlog("erase", "--session", SESSION, "--yes").stdout

    assert MARKER not in dump(database_url)
    assert query(totals) == before
    assert len(query("SELECT 1 FROM rejected_payloads")) == 1
    assert [
        row["execution_id"] for row in query("SELECT execution_id FROM run_log WHERE erased_at IS NULL")
    ] == ["41"]
    assert "3 runs sealed, 2 erased, 0 pending" in flightlog("verify").stdout


def test_no_late_post_brings_a_conversation_back_and_later_turns_are_recorded(
    post, flightlog, query, database_url
):
    post(marked(1))
    flightlog("erase", "--session", SESSION, "--yes")
    retry, resent = post(marked(1)), post(marked(2, sent_at=ago(1)))
    assert (retry.status_code, resent.status_code) == (200, 201)
    assert MARKER not in retry.text + resent.text + dump(database_url)

    post(a_run(session_id=SESSION))
    assert query("SELECT execution_id FROM run_log WHERE output IS NOT NULL") == [{"execution_id": "41"}]
    flightlog("verify")


def test_erasing_a_run_leaves_the_other_turns_and_opens_nothing_else_to_change(post, flightlog, query):
    run_id = post(marked(1)).json["run_id"]
    post(marked(2))
    assert flightlog("erase", "--run", run_id, input="n\n", check=False).exit_code == 1
    flightlog("erase", "--run", run_id, "--yes")
    assert query("SELECT execution_id FROM run_log WHERE input IS NOT NULL") == [{"execution_id": "2"}]
    for change in ("status = 'clean'", "audit_note = 'Fine.'"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            query(f"UPDATE assessment SET {change} WHERE run_id = %s", [run_id])


def test_erasing_touches_one_project_and_names_the_others(post, flightlog, query):
    key = flightlog("keys", "add", "n8n", "--role", "ingest", "--project", "client").stdout.strip()
    post(marked(1), key=key)
    assert "client" in flightlog("erase", "--session", SESSION, "--yes").stderr
    assert query("SELECT erased_at FROM run_log") == [{"erased_at": None}]


def test_retention_erases_by_age_and_spares_runs_with_open_incidents(post, flightlog, query, monkeypatch):
    monkeypatch.setattr("receiver.store.erasures.BATCH", 2)
    for execution in range(5):
        post(a_run(execution_id=f"old {execution}", sent_at=ago(40)))
    post(a_run(execution_id="open", sent_at=ago(40), output="It is $999.10."))
    post(a_run(execution_id="young", sent_at=ago(20)))
    flightlog("retention", 30, "--yes")
    kept = "SELECT string_agg(execution_id, ' ' ORDER BY execution_id) AS ids FROM run_log WHERE output IS NOT NULL"
    assert query(kept) == [{"ids": "open young"}]
    query("UPDATE incident SET state = 'resolved'")
    flightlog("retention", 30, "--yes")
    assert query(kept) == [{"ids": "young"}]
    assert "6 erased" in flightlog("verify").stdout


def test_retention_takes_each_projects_period_and_runs_of_one_moment_across_batches(
    post, flightlog, db, query, monkeypatch
):
    monkeypatch.setattr("receiver.store.erasures.BATCH", 2)
    moments = {days: ago(days) for days in (20, 40, 60)}
    for project, period in {"long": 50, "short": 10, "unset": "forever"}.items():
        key = flightlog("keys", "add", "n8n", "--role", "ingest", "--project", project).stdout.strip()
        flightlog("retention", period, "--yes", "--project", project)
        for days, moment in moments.items():
            for n in range(3):
                post(a_run(execution_id=f"{days} {n}", sent_at=moment), key)
    retention(db)
    kept = query("SELECT project, count(output) FROM run_log GROUP BY project")
    assert {row["project"]: row["count"] for row in kept} == {"long": 6, "short": 0, "unset": 9}
