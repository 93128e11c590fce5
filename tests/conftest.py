"""Every test that needs a log gets a database of its own, in a real Postgres."""

import os
from contextlib import closing
from functools import partial

import pytest
from click.testing import CliRunner
from hypothesis import settings as hypothesis_settings
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from receiver.cli import main
from receiver.embedded.server import Postgres
from receiver.store import keys, migrations, projects, settings
from receiver.store.database import Database, connect
from receiver.web.app import create_app
from tests import harness
from tests.harness import ADMIN_KEY, INGEST_KEY

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def superuser_url(tmp_path_factory):
    """The built-in Postgres, or the server whose superuser is named in TEST_POSTGRES_URL."""
    if url := os.environ.get("TEST_POSTGRES_URL"):
        yield url
        return
    postgres = Postgres(tmp_path_factory.mktemp("home"))
    with postgres.in_use():
        yield postgres.url("postgres")


@pytest.fixture(scope="session")
def template(superuser_url):
    with harness.new_database(superuser_url) as url:
        with connect(url) as connection:
            migrations.migrate(connection)
        with closing(Database(url)) as db, db.transaction() as session:
            settings.put(session, "timezone", "UTC")
            settings.put(session, "url", "http://flightlog.test")
            default = projects.get(session, "default").id
            keys.add(session, default, "n8n", "ingest", INGEST_KEY)
            keys.add(session, default, "admin", "admin", ADMIN_KEY)
        yield conninfo_to_dict(url)["dbname"]


@pytest.fixture
def database_url(superuser_url, template):
    with harness.new_database(superuser_url, template) as url:
        yield url


@pytest.fixture
def db(database_url):
    with closing(Database(database_url)) as db:
        yield db


@pytest.fixture
def query(database_url):
    return partial(harness.query, database_url)


@pytest.fixture
def as_superuser(superuser_url, database_url):
    """Run a statement with every trigger off."""
    name = conninfo_to_dict(database_url)["dbname"]
    return partial(
        harness.query,
        make_conninfo(superuser_url, dbname=name, options="-c session_replication_role=replica"),
    )


@pytest.fixture
def client(db):
    return create_app(db, "http://flightlog.test").test_client()


@pytest.fixture
def post(client):
    def post(body, key=INGEST_KEY, **options):
        sent = {"data": body} if isinstance(body, bytes | str) else {"json": body}
        return client.post("/v1/runs", headers={"Authorization": f"Bearer {key}"}, **sent, **options)

    client.application.json.sort_keys = False
    return post


@pytest.fixture
def flightlog(database_url, tmp_path):
    """Run a command in this process. It must succeed unless `check` is off."""

    def flightlog(*arguments, check=True, input=None, **environment):
        ours = dict.fromkeys(name for name in os.environ if name.startswith("FLIGHTLOG_"))
        ours |= {"FLIGHTLOG_DATABASE_URL": database_url, "FLIGHTLOG_HOME": str(tmp_path), **environment}
        result = CliRunner().invoke(
            main, list(map(str, arguments)), input=input, env=ours, catch_exceptions=False
        )
        assert not check or result.exit_code == 0, result.output
        return result

    return flightlog


@pytest.fixture
def receiver(database_url, tmp_path):
    """A real `flightlog serve`, with its jobs, on this test's database."""
    with harness.Receiver(tmp_path, database_url) as receiver:
        yield receiver
