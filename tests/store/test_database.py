"""The pool of connections."""

import pytest

from tests.harness import eventually

BACKEND = "SELECT pg_backend_pid() AS pid"


@pytest.fixture(autouse=True)
def three_connections(db):
    with db.transaction(), db.transaction(), db.transaction():
        pass


def test_one_call_after_another_uses_the_same_connection(db):
    assert len({db.call(BACKEND)["pid"] for _ in range(5)}) == 1


def test_a_call_never_joins_an_open_transaction(db):
    db.call(BACKEND)
    with db.transaction() as session:
        assert db.call(BACKEND) != session.call(BACKEND)


def test_a_call_succeeds_after_postgres_has_ended_every_connection(db, query):
    before = db.call(BACKEND)
    ours = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND usename = user"
    query(f"SELECT pg_terminate_backend(pid) {ours}")
    eventually(lambda: not query(f"SELECT 1 {ours}"))

    assert db.call(BACKEND) != before
