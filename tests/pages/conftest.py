import pytest

from receiver.store import keys, projects
from tests.harness import ADMIN_KEY


@pytest.fixture
def new_key(db):
    def new_key(role, project="default"):
        with db.transaction() as session:
            return keys.add(session, projects.ensure(session, project).id, f"{role} key", role)

    return new_key


@pytest.fixture
def get(client):
    """Ask for a page or an API route with a key."""

    def get(path, key=ADMIN_KEY, **query):
        return client.get(path, query_string=query or None, headers={"Authorization": f"Bearer {key}"})

    return get


@pytest.fixture
def record(post):
    def record(body, **options):
        reply = post(body, **options)
        assert reply.status_code == 201, reply.text
        return reply.json["run_id"]

    return record
