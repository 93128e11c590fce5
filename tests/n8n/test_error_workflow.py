import json

import pytest

from tests.harness import eventually
from tests.n8n import flows


@pytest.fixture
def agent(n8n, receiver):
    """An agent that stops its workflow when it fails."""
    workflow = flows.chat_agent("Fragile agent")
    workflow["settings"]["errorWorkflow"] = n8n.publish(flows.bundled("error-workflow", receiver.url)).id
    workflow.paste_snippet(receiver.url)
    return n8n.publish(workflow)


def test_an_execution_that_dies_before_our_node_is_recorded(n8n, model, agent, query, view):
    assert n8n.chat(agent, model.script("Hello", 401)).status_code == 500
    eventually(lambda: query("SELECT run_id FROM run_log"))
    [died] = n8n.executions(agent)

    assert view("run_log", "execution_id", "workflow_id", "workflow_name", "execution_mode", "error") == [
        (
            str(died["id"]),
            agent.id,
            "Fragile agent",
            "webhook",
            died["data"]["resultData"]["error"]["message"],
        )
    ]
    assert view("incidents", "kind") == [("agent_error",)]


def test_a_failure_waits_in_the_outbox_while_the_receiver_is_down(n8n, model, receiver, agent):
    receiver.kill()
    n8n.chat(agent, model.script("Hello", 401))
    [row] = eventually(lambda: n8n.rows("flightlog_outbox"))

    body = json.loads(row["body"])
    assert (body["node"], body["instance_url"]) == ("AI Agent", n8n.url)
    assert "node_modules" not in row["body"]  # no stack trace
