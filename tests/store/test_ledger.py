import re

import psycopg
import pytest

from receiver.jobs.seal import seal
from receiver.store import ledger
from receiver.verification import Verification
from tests.bodies import a_run

RECORDED = ["run", "content", "step", "assessment", "model_call", "finding"]
OTHER_VALUE = {
    "text": "coalesce({0}, '') || 'x'",
    "json": "'[1]'",
    "uuid": "gen_random_uuid()",
    "boolean": "NOT {0}",
    "timestamp with time zone": "{0} + interval '1 microsecond'",
    "text[]": "'{{x}}'",
    "boolean[]": "'{{true}}'",
    "integer[]": "'{{1}}'",
    "bytea": "{0} || 'x'::bytea",
}
CHOICES = {"origin": "'sync'", "status": "'clean'", "usage": "'partial'", "severity": "'review'"}


@pytest.fixture
def runs(post, db):
    calls = [{"model": "gpt-4.1-mini", "input_tokens": 10, "output_tokens": 5}]
    bodies = [
        a_run(execution_id=n, output=f"It is $99{n}.25.", model_calls=calls, tier="gold") for n in range(3)
    ]
    ids = [post(body).json["run_id"] for body in bodies]
    seal(db)
    return ids


def head(result):
    return re.search("[0-9a-f]{64}", result.stdout)[0]


def test_an_untouched_log_verifies_and_counts_what_is_pending(runs, post, flightlog):
    post(a_run())
    assert "3 runs sealed, 0 erased, 1 pending" in flightlog("verify").stdout


@pytest.mark.parametrize("statement", ["DELETE FROM {0}", "TRUNCATE {0} CASCADE", "UPDATE {0} SET {1} = {1}"])
def test_postgres_refuses_to_change_what_was_recorded(runs, query, statement):
    for table in [*RECORDED, "ledger"]:
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="append-only"):
            query(statement.format(table, "id" if table == "run" else "run_id"))


@pytest.mark.parametrize("table", [*RECORDED, "ledger"])
def test_verify_names_the_run_whichever_column_a_superuser_changes(runs, as_superuser, db, table):
    columns = as_superuser(
        "SELECT attname, atttypid::regtype::text AS type FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0",
        [table],
    )
    owner = "id" if table == "run" else "run_id"
    as_superuser(f"CREATE TABLE public.saved AS TABLE {table}")
    for column in columns:
        name = column["attname"]
        value = CHOICES.get(name) or OTHER_VALUE.get(column["type"], "coalesce({0}, 0) + 100").format(name)
        as_superuser(f"UPDATE {table} SET {name} = {value} WHERE {owner} = '{runs[1]}'")
        with db.transaction() as session:
            faults = " ".join(Verification().faults(session))
        assert runs[1] in faults or (table == "ledger" and faults), name
        assert runs[0] not in faults
        as_superuser(f"DELETE FROM {table}; INSERT INTO {table} TABLE public.saved")
    with db.transaction() as session:
        assert list(Verification().faults(session)) == []


@pytest.mark.parametrize("tables", [*([table] for table in RECORDED), RECORDED, ["ledger"]], ids=" ".join)
def test_verify_names_the_run_whichever_part_a_superuser_deletes(runs, as_superuser, flightlog, tables):
    for table in tables:
        as_superuser(f"DELETE FROM {table} WHERE {'id' if table == 'run' else 'run_id'} = %s", [runs[2]])
    result = flightlog("verify", check=False)
    assert (result.exit_code, runs[2] in result.stdout, runs[0] in result.stdout) == (1, True, False)


def test_a_deletion_dressed_up_as_an_erasure_is_caught(runs, as_superuser, flightlog):
    as_superuser("SELECT erase_runs(%s::uuid[], 'request')", [runs[:1]])
    as_superuser("DELETE FROM unsealed")
    assert runs[0] in flightlog("verify", check=False).stdout


def test_only_a_kept_head_catches_a_chain_that_was_rewritten(runs, as_superuser, flightlog, post, db):
    kept = head(flightlog("verify"))
    post(a_run())
    seal(db)
    flightlog("verify", "--head", kept)

    as_superuser("UPDATE content SET output = 'Something else.'")
    as_superuser("INSERT INTO unsealed SELECT run_id, version FROM ledger; DELETE FROM ledger")
    as_superuser("UPDATE ledger_head SET position = 0, hash = %s", [ledger.GENESIS])
    seal(db)
    flightlog("verify")
    result = flightlog("verify", "--head", kept, check=False)
    assert (result.exit_code, "rewritten or shortened" in result.stdout) == (1, True)
