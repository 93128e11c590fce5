import psycopg
import pytest

from receiver.jobs.seal import seal
from tests import harness
from tests.bodies import a_run


def views(url):
    names = harness.query(url, "SELECT viewname FROM pg_views WHERE schemaname = 'agent_audit_log'")
    return {
        v["viewname"]: harness.query(url, f"SELECT v::text FROM {v['viewname']} v ORDER BY 1") for v in names
    }


@pytest.fixture
def backup(post, flightlog, db, tmp_path):
    flightlog("channels", "add", "discord", "http://127.0.0.1:9/api/webhooks/1/a")
    calls = [{"model": "gpt-4.1-mini", "input_tokens": 10, "output_tokens": 5}]
    post(a_run(output="It is $999.10.\n\\.\nSET transaction_timeout = 0;\n😀", model_calls=calls))
    post(a_run(execution_id="42", session_id="gone"))
    post("not JSON")
    flightlog("erase", "--session", "gone", "--yes")
    post(a_run(execution_id="43"))
    flightlog("backup", tmp_path / "log.dump")
    return tmp_path / "log.dump"


@pytest.mark.parametrize("started_before", [False, True])
def test_a_restored_log_has_the_same_views_and_verifies(
    backup, flightlog, superuser_url, database_url, started_before
):
    with harness.new_database(superuser_url) as url:
        if started_before:
            flightlog("keys", "list", FLIGHTLOG_DATABASE_URL=url)
        flightlog("restore", backup, FLIGHTLOG_DATABASE_URL=url)
        assert views(url) == views(database_url)
        assert flightlog("verify", FLIGHTLOG_DATABASE_URL=url).stdout == flightlog("verify").stdout
        flightlog("demo", FLIGHTLOG_DATABASE_URL=url)  # new rows get new ids
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            harness.query(url, "DELETE FROM run")


def test_neither_command_overwrites(backup, flightlog, post, db, database_url, capfd):
    post(a_run(execution_id="44"))
    seal(db)
    before, file = views(database_url), backup.read_bytes()
    assert flightlog("restore", backup, check=False).exit_code == 1
    assert "never overwrites" in capfd.readouterr().err
    assert flightlog("backup", backup, check=False).exit_code == 1
    assert (views(database_url), backup.read_bytes()) == (before, file)
    assert backup.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("kept_bytes", [10, -40])
def test_a_backup_that_is_cut_short_restores_nothing(backup, flightlog, superuser_url, kept_bytes):
    backup.write_bytes(backup.read_bytes()[:kept_bytes])
    with harness.new_database(superuser_url) as url:
        assert flightlog("restore", backup, check=False, FLIGHTLOG_DATABASE_URL=url).exit_code == 1
        assert harness.query(url, "SELECT 1 FROM pg_tables WHERE schemaname = 'agent_audit_log'") == []
