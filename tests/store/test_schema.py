import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from receiver.embedded.programs import program
from receiver.jobs.seal import seal
from receiver.store import migrations
from receiver.store.database import connect
from tests import harness
from tests.bodies import a_run, step

INTERNAL = "obj_description(c.oid) LIKE 'Internal:%'"


def migrate(url):
    with connect(url) as connection:
        migrations.migrate(connection)


def test_several_starts_at_once_on_an_empty_database_all_succeed(superuser_url):
    with harness.new_database(superuser_url) as url, ThreadPoolExecutor(4) as starts:
        list(starts.map(migrate, [url] * 4))
        assert len(harness.query(url, "SELECT * FROM migration")) == len(migrations.files())


def test_psql_can_apply_the_files_and_a_start_accepts_that(superuser_url):
    with harness.new_database(superuser_url) as url:
        harness.query(url, "CREATE EXTENSION pg_trgm SCHEMA public")
        for path in migrations.files().values():
            subprocess.run([program("psql"), url, "-q", "-v", "ON_ERROR_STOP=1", "-f", path], check=True)
        migrate(url)
        assert harness.query(url, "SELECT * FROM flight_log") == []


def test_a_database_from_a_newer_program_is_refused(flightlog, query):
    query("INSERT INTO migration VALUES (999)")
    assert "Upgrade Flightlog" in flightlog("keys", "list", check=False).stderr


def test_every_view_has_a_project_and_says_what_each_column_means(query):
    views = query(
        f"""SELECT c.relname, obj_description(c.oid) IS NOT NULL AND bool_or(a.attname = 'project')
                   AND bool_and(coalesce(col_description(c.oid, a.attnum) <> 'Internal.' OR {INTERNAL}, false)) AS whole
            FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
            WHERE c.relnamespace = 'agent_audit_log'::regnamespace AND c.relkind = 'v' GROUP BY c.oid"""
    )
    assert len(views) > 7
    assert [view["relname"] for view in views if not view["whole"]] == []


def test_the_read_only_login_reads_every_view_and_no_table(
    flightlog, post, query, as_superuser, database_url
):
    post(a_run(model_calls=[{"model": "gpt-4.1-mini", "input_tokens": 10, "output_tokens": 5}]))
    refusal = flightlog("sql", "--url", check=False).stderr  # our owner may not make roles
    as_superuser(refusal.splitlines()[-1])
    url = flightlog("sql", "--url").stdout.strip()
    assert conninfo_to_dict(url)["user"] == conninfo_to_dict(database_url)["dbname"] + "_reader"

    for row in query("SELECT viewname FROM pg_views WHERE schemaname = 'agent_audit_log'"):
        statement = f"SELECT v::text FROM {row['viewname']} v ORDER BY 1"
        assert harness.query(url, statement) == query(statement)
    for row in query("SELECT tablename FROM pg_tables WHERE schemaname = 'agent_audit_log'"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            harness.query(url, f"SELECT * FROM {row['tablename']}")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        harness.query(url, "SELECT erase_runs(ARRAY(SELECT run_id FROM run_log), 'request')")


def test_sql_prints_stored_text_as_text(flightlog, post):
    post(a_run(output="100% [bold]sure\x1b[2J"))
    assert (
        "100% [bold]sure\\x1b[2J"
        in flightlog("sql", "SELECT output FROM run_log WHERE output LIKE '1%'").stdout
    )
    assert "nope" in flightlog("sql", "SELECT nope", check=False).stderr


def test_totals_are_the_same_before_and_after_sealing_and_follow_the_time_zone(post, query, db, flightlog):
    failing = [step(), step(observation={"ok": False})]
    post(a_run(sent_at="2026-01-31T23:30:00-05:00", intermediate_steps=failing))
    totals = "SELECT day::text, calls, failures, month::text, runs, total_cost FROM tool_stats, cost_by_month"
    row = {
        "day": "2026-02-01",
        "calls": 2,
        "failures": 1,
        "month": "2026-02-01",
        "runs": 1,
        "total_cost": None,
    }
    assert query(totals) == [row]
    seal(db)
    assert query(totals) == [row]
    flightlog("keys", "list", FLIGHTLOG_TIMEZONE="america/new_york")
    assert query(totals) == [row | {"day": "2026-01-31", "month": "2026-01-01"}]


def test_many_runs_with_one_fault_are_one_incident_which_opens_again_once_resolved(post, query):
    for execution in range(3):
        post(
            a_run(execution_id=execution, output=None, error=f"Request 10{execution} failed: bad credential")
        )
    incident = "SELECT state, runs, execution_id FROM incidents"
    assert query(incident) == [{"state": "open", "runs": 3, "execution_id": "2"}]
    query("UPDATE incident SET state = 'resolved', changed_at = now()")
    post(a_run(execution_id=9, output=None, error="Request 109 failed: bad credential"))
    assert query(incident) == [{"state": "open", "runs": 4, "execution_id": "9"}]
