import pytest

from tests.sync.stand_in import KEY, StandIn


@pytest.fixture
def n8n(flightlog):
    """A stand-in for n8n, connected to the default project."""
    with StandIn() as n8n:
        flightlog("connect", n8n.url, FLIGHTLOG_N8N_API_KEY=KEY)
        yield n8n


@pytest.fixture
def sync(n8n, flightlog):
    """Put executions into n8n, and sync."""

    def sync(*executions, check=True):
        n8n.add(*executions)
        return flightlog("sync", check=check)

    return sync


@pytest.fixture
def runs(query):
    def runs(columns):
        rows = query(f"SELECT {columns} FROM run_log ORDER BY execution_id::bigint, logged_at, run_id")
        return [tuple(row.values()) for row in rows]

    return runs
