"""Connecting to n8n, and reading each of its executions once."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from receiver.jobs import n8n_api
from receiver.jobs.sync import sync as job
from tests.harness import eventually
from tests.sync.executions import Execution, Item
from tests.sync.stand_in import KEY, StandIn

INVENTED = Item(answer="It came to $999.")


def status(query):
    [row] = query("SELECT * FROM sync_status")
    return row


def test_history_is_read_oldest_first_across_pages_and_alerts_nobody(sync, query):
    sync(*(Execution(id).agent(INVENTED) for id in range(1, 121)))

    assert [int(row["execution_id"]) for row in query("SELECT execution_id FROM run ORDER BY id")] == [
        *range(1, 121)
    ]
    assert query("SELECT count(*), bool_or(announces) FROM finding") == [{"count": 120, "bool_or": False}]
    sync(Execution(121).agent(INVENTED))
    assert query("SELECT count(*) FROM finding WHERE announces") == [{"count": 1}]


def test_running_and_waiting_executions_are_picked_up_when_they_end(n8n, sync, runs):
    unended = [Execution(id, "waiting") for id in range(80, 90)] + [Execution(90, "running")]
    sync(*unended, Execution(91).agent())
    n8n.requests.clear()
    sync()
    assert len(n8n.requests) == 3
    assert not any(query.get("includeData") for _, query in n8n.requests)

    del n8n.executions[81]  # purged
    sync(Execution(80).agent(), Execution(90).agent())
    assert runs("execution_id") == [("80",), ("90",), ("91",)]


def test_an_execution_that_ends_between_two_lists_is_not_lost(n8n, sync, runs):
    n8n.fault = lambda _, query: n8n.add(Execution(90).agent()) if query.get("status") else None
    sync(Execution(90, "running"), Execution(91).agent())

    assert runs("execution_id") == [("90",), ("91",)]


def test_an_n8n_that_cannot_list_running_executions_is_asked_for_the_missing_ids(n8n, sync, runs):
    n8n.fault = lambda _, query: (400, {}, b"{}") if query.get("status") == "running" else None
    sync(Execution(2, "running"), Execution(3).agent())
    sync(Execution(2).agent())

    assert runs("execution_id") == [("2",), ("3",)]


def test_an_n8n_that_counts_from_one_again_is_read_again(n8n, sync, runs):
    sync(Execution(1).agent(), Execution(9).agent())
    n8n.executions.clear()
    sync(Execution(20).agent() | {"id": "1"})

    assert runs("execution_id") == [("1",), ("1",), ("9",)]


def test_an_unreadable_execution_is_reported_stops_no_other_and_is_tried_again(n8n, sync, runs, query):
    misshapen, redacted = Execution(2).agent(), Execution(3).agent()
    misshapen.runs["AI Agent"] = "private words"
    redacted["data"]["redactionInfo"] = {"isRedacted": True}
    n8n.fault = lambda path, _: (500, {}, b"private words") if path.endswith("/4") else None
    said = sync(Execution(1).agent(), misshapen, redacted, Execution(4).agent(), Execution(5).agent()).output

    assert runs("execution_id") == [("1",), ("5",)]
    assert all(f"Execution {id} could not be read" in said for id in (2, 3, 4))
    assert "private words" not in said
    assert (status(query)["unreadable_executions"], status(query)["failing_since"]) == (3, None)
    n8n.fault = lambda *_: None
    sync()
    assert runs("execution_id") == [("1",), ("4",), ("5",)]


def test_a_page_too_large_is_read_one_by_one_and_an_execution_too_large_is_reported(sync, runs, monkeypatch):
    monkeypatch.setattr(n8n_api, "MAX_PAGE_BYTES", 20_000)
    monkeypatch.setattr(n8n_api, "MAX_BYTES", 50_000)
    said = sync(
        *(Execution(id).agent() for id in range(1, 13)), Execution(13, padding="x" * 60_000).agent()
    ).output

    assert len(runs("execution_id")) == 12
    assert "Execution 13 could not be read. It is over" in said


def test_sync_goes_on_from_where_n8n_failed(n8n, sync, runs, query):
    def fail_after_a_page(_, query):
        return (503, {}, b"") if sum("includeData" in query for _, query in n8n.requests) > 1 else None

    n8n.fault = fail_after_a_page
    failed = sync(*(Execution(id).agent() for id in range(1, 71)), check=False)
    assert (failed.exit_code, len(runs("execution_id"))) == (1, 20)
    assert "503" in status(query)["problem"]

    n8n.fault = lambda *_: None
    assert "new runs: 50" in sync().output
    assert status(query)["failing_since"] is None


def test_the_lease_of_a_receiver_that_died_is_taken_over(db, n8n, query, runs):
    n8n.add(Execution().agent())
    query("UPDATE n8n SET holder = gen_random_uuid(), leased_until = now() + interval '1 hour'")
    job(db)
    assert runs("execution_id") == []

    query("UPDATE n8n SET leased_until = now()")
    job(db)
    eventually(lambda: runs("execution_id") == [("41",)])


def test_of_several_receivers_one_reads_each_execution(db, n8n, runs):
    n8n.add(Execution().agent())
    with ThreadPoolExecutor() as pool:
        list(pool.map(job, 3 * [db]))

    eventually(lambda: runs("execution_id") == [("41",)])
    assert sum("includeData" in query for _, query in n8n.requests) == 1


def test_a_short_429_is_waited_out_and_a_long_one_holds_the_job_back(db, n8n, sync, runs, query):
    refusals = [(429, {"Retry-After": "0"}, b"")]
    n8n.fault = lambda *_: refusals.pop() if refusals else None
    sync(Execution().agent())
    assert runs("execution_id") == [("41",)]

    refusals.append((429, {"Retry-After": "600"}, b""))
    assert "429" in sync(check=False).output
    assert query("SELECT due_at > now() + interval '9 minutes' AS held FROM n8n") == [{"held": True}]


def test_a_key_that_stops_working_or_an_n8n_that_is_down_is_named_with_the_fix(n8n, sync, flightlog, query):
    n8n.key = "another"
    assert "refused the API key" in sync(check=False).output
    assert status(query)["failing_since"] is not None

    with StandIn() as gone:
        flightlog("connect", gone.url, input=KEY)
    assert "cannot be reached" in sync(check=False).output


@pytest.mark.parametrize(
    ("address", "key", "fix"),
    [
        ("n8n", KEY, "whole address"),
        ("{url}", "wrong-key", "Settings > n8n API"),
        ("{url}", "", "FLIGHTLOG_N8N_API_KEY"),
        ("{url}/elsewhere", KEY, "Check the address"),
    ],
)
def test_connect_refuses_what_cannot_work(flightlog, query, address, key, fix):
    with StandIn() as n8n:
        refused = flightlog("connect", address.format(url=n8n.url), check=False, FLIGHTLOG_N8N_API_KEY=key)

    assert (refused.exit_code, fix in refused.output) == (1, True)
    assert query("SELECT 1 FROM sync_status") == []


def test_an_address_copied_from_the_editor_or_the_api_is_understood():
    copied = ["https://h.test/n8n/", "https://h.test/n8n/api/v1", "https://h.test/n8n/workflow/x1?y=1"]
    assert set(map(n8n_api.base_url, copied)) == {"https://h.test/n8n"}


def test_the_key_follows_no_redirect_and_the_read_only_login_cannot_see_it(
    n8n, sync, flightlog, superuser_url, database_url
):
    with StandIn() as elsewhere:
        n8n.fault = lambda path, _: (302, {"Location": elsewhere.url + path}, b"")
        said = sync(check=False).output

    assert elsewhere.requests == []
    assert "redirects" in said
    assert KEY not in said
    name = psycopg.conninfo.conninfo_to_dict(database_url)["dbname"]
    admin = psycopg.conninfo.make_conninfo(superuser_url, dbname=name)
    with psycopg.connect(flightlog("sql", "--url", FLIGHTLOG_DATABASE_URL=admin).stdout.strip()) as reader:
        assert KEY not in str(reader.execute("SELECT * FROM sync_status").fetchall())
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            reader.execute("SELECT api_key FROM n8n")


def test_a_forgotten_n8n_is_synced_no_more(n8n, flightlog):
    flightlog("connect", "--forget")

    assert "flightlog connect" in flightlog("sync", check=False).output


def test_the_job_loads_no_checks_or_prices_until_an_n8n_is_connected():
    script = (
        "import sys, receiver.jobs.sync; print({'genai_prices', 'receiver.checks', 'httpx'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_sync_gives_way_to_a_lock_and_then_stores_each_run_once(db, n8n, sync, runs, query):
    n8n.add(*(Execution(id).agent(INVENTED) for id in range(1, 13)))
    waits = "SELECT DISTINCT virtualtransaction FROM pg_locks WHERE relation = 'erased_session'::regclass AND NOT granted"
    with ThreadPoolExecutor() as pool:
        with db.transaction() as session:
            session.run("LOCK TABLE erased_session")
            syncing = pool.submit(sync)
            first = eventually(lambda: query(waits))
            eventually(lambda: query(waits) not in ([], first))
        assert "new runs: 12" in syncing.result().output

    assert len(runs("execution_id")) == 12
