"""Posts that arrive together share a commit, and each is still answered as if it had come alone."""

import gevent
import pytest

from receiver.store import batches
from tests.bodies import a_run


@pytest.fixture
def together(post):
    return lambda *bodies: [each.get() for each in [gevent.spawn(post, body) for body in bodies]]


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr(batches, "LONGEST_WAIT", 60)


@pytest.fixture
def commits(query):
    return lambda: [
        row["runs"] for row in query("SELECT count(*) AS runs FROM run GROUP BY xmin::text ORDER BY 1")
    ]


def test_each_post_gets_its_own_verdict_from_one_commit(together, commits, query):
    cost = [{"model": "gpt-4.1", "input_tokens": 10, "output_tokens": 5, "cost_usd": 0.25}]
    replies = together(
        a_run(execution_id="1", output="It is 7,310."),
        a_run(execution_id="2", model_calls=cost),
        a_run(execution_id="3", intermediate_steps=None),
    )

    assert commits() == [3]
    assert [reply.json["status"] for reply in replies] == ["flagged", "clean", "unchecked"]
    assert [len(reply.json["unsupported_numbers"]) for reply in replies] == [1, 0, 0]
    assert [reply.json["cost_usd"] for reply in replies] == [None, 0.25, None]
    stored = query("SELECT run_id::text FROM run_log ORDER BY execution_id")
    assert [reply.json["run_id"] for reply in replies] == [row["run_id"] for row in stored]


def test_a_duplicate_in_the_same_batch_is_stored_once(together, query):
    body = a_run(output="It is 7,310.")
    replies = together(body, body, body)

    assert sorted(reply.status_code for reply in replies) == [200, 200, 201]
    assert len({reply.json["run_id"] for reply in replies}) == 1
    assert [len(query(f"SELECT 1 FROM {table}")) for table in ("content", "step", "finding")] == [1, 1, 1]


def test_a_run_that_postgres_refuses_fails_alone(together, query):
    query("ALTER TABLE run ADD CHECK (execution_id <> '2')")
    replies = together(*(a_run(execution_id=n) for n in "123"))

    assert [reply.status_code for reply in replies] == [201, 500, 201]
    assert len(query("SELECT 1 FROM run_log")) == 2


def test_only_the_erased_conversation_loses_its_text(together, post, flightlog, query):
    post(a_run(session_id="gone"))
    flightlog("erase", "--session", "gone", "--yes")
    late = {"sent_at": "2026-01-01T00:00:00Z", "output": "It is 7,310."}
    together(
        a_run(execution_id="1", session_id="gone", **late), a_run(execution_id="2", session_id="kept", **late)
    )

    rows = query(
        "SELECT output, audit_note IS NULL AS blank FROM run_log WHERE execution_id < '3' ORDER BY execution_id"
    )
    assert rows == [{"output": None, "blank": True}, {"output": "It is 7,310.", "blank": False}]
    assert [row["message"] is None for row in query("SELECT message FROM finding ORDER BY id")] == [
        True,
        False,
    ]


def test_a_batch_has_a_limit(together, commits, monkeypatch):
    monkeypatch.setattr(batches, "MOST_RUNS", 2)
    together(*(a_run(execution_id=n) for n in "12345"))

    assert commits() == [1, 2, 2]


def test_a_new_rule_reaches_every_post_of_a_batch(together, post, flightlog):
    post(a_run())
    flightlog("rules", "fact", "7,310")
    replies = together(*(a_run(execution_id=n, output="It is 7,310.") for n in "12"))

    assert [reply.json["status"] for reply in replies] == ["clean", "clean"]
