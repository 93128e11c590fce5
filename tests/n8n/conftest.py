"""One real n8n serves all these tests. Only the model and Telegram are stand-ins.

Each test gets its own `receiver`, and leaves no workflow, execution or Data Table behind.
"""

import pytest

from tests.harness import INGEST_KEY
from tests.n8n.instance import running_n8n
from tests.n8n.model import ScriptedModel
from tests.n8n.stand_in import serving
from tests.n8n.telegram import Telegram


@pytest.fixture(scope="session")
def model():
    model = ScriptedModel()
    with serving(model.answer) as model.url:
        yield model


@pytest.fixture(scope="session")
def telegram():
    telegram = Telegram()
    with serving(telegram.answer) as telegram.url:
        yield telegram


@pytest.fixture(scope="session")
def shared_n8n(tmp_path_factory, model, telegram):
    with running_n8n(tmp_path_factory.mktemp("n8n"), model.url) as n8n:
        for kind, name, data in [
            ("openAiApi", "OpenAI", {"apiKey": "scripted", "url": model.url}),
            ("openRouterApi", "OpenRouter", {"apiKey": "scripted", "url": model.url}),
            ("groqApi", "Groq", {"apiKey": "scripted"}),
            ("telegramApi", "Telegram", {"accessToken": "1:scripted", "baseUrl": telegram.url}),
            ("httpBearerAuth", "Flightlog", {"token": INGEST_KEY}),
        ]:
            n8n.credentials |= n8n.add_credential(kind, name, **data)
        yield n8n


@pytest.fixture
def n8n(shared_n8n, model, telegram):
    yield shared_n8n
    shared_n8n.reset()
    model.scripts.clear()
    model.served.clear()
    telegram.messages.clear()


@pytest.fixture
def receiver(receiver):
    yield receiver
    if receiver.process.poll() is None:
        receiver.kill()  # a graceful stop would add over a second to every test


@pytest.fixture
def view(n8n, query):
    """Delete n8n's executions, then read a view, oldest row first. With columns named, rows are tuples."""

    def view(name, *columns):
        n8n.purge()
        order = {"flight_log": "logged_at, step_index", "incidents": "first_seen, kind"}.get(
            name, "logged_at"
        )
        rows = query(f"SELECT * FROM {name} ORDER BY {order}")
        return [tuple(row[column] for column in columns) for row in rows] if columns else rows

    return view
