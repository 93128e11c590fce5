import json
import os
import signal
from datetime import datetime

import pytest

from tests.harness import eventually
from tests.n8n import flows
from tests.n8n.model import call

OUTBOX = "flightlog_outbox"


@pytest.fixture
def agent(receiver):
    return flows.support_agent(receiver.url)


@pytest.fixture
def resend(n8n, receiver):
    """Run the resend workflow once."""
    workflow = n8n.add(flows.bundled("resend", receiver.url))

    def resend():
        assert n8n.execute(workflow)["status"] == "success"

    return resend


@pytest.fixture
def ask_unrecorded(n8n, model):
    def ask(agent, question="Hello"):
        response = n8n.chat(agent, model.script(question, "Hello."))
        assert response.json() == {"output": "Hello.\n\nFlight log: not recorded yet."}
        return response.elapsed.total_seconds()

    return ask


def test_runs_wait_while_the_receiver_is_down_and_keep_their_time_and_order(
    n8n, model, receiver, agent, resend, view
):
    n8n.publish(agent)
    receiver.kill()
    n8n.chat(agent, model.script("Where is order 1002?", call("Order_Lookup", "1002"), "It is being packed."))
    response = n8n.chat(agent, model.script("And the total?", "It is $184.50."))
    assert response.json() == {"output": "It is $184.50.\n\nFlight log: not recorded yet."}
    assert response.elapsed.total_seconds() < 3

    resend()
    waiting = n8n.rows(OUTBOX)
    assert ["ECONNREFUSED" in row["problem"] for row in waiting] == [True, True]

    receiver.start()
    resend()
    assert n8n.rows(OUTBOX) == []
    times = [datetime.fromisoformat(json.loads(row["body"])["sent_at"]) for row in waiting]
    assert view("run_log", "input", "logged_at", "audit_status") == [
        ("Where is order 1002?", times[0], "clean"),
        ("And the total?", times[1], "clean"),
    ]


def test_a_receiver_that_hangs_does_not_hold_the_answer_or_record_it_twice(
    n8n, receiver, agent, ask_unrecorded, resend, view
):
    n8n.chat(n8n.publish(agent), "Warm up")  # n8n loads the agent's code on its first run
    os.killpg(receiver.process.pid, signal.SIGSTOP)
    try:
        assert ask_unrecorded(agent) < 3
    finally:
        os.killpg(receiver.process.pid, signal.SIGCONT)
    assert [row["problem"] for row in n8n.rows(OUTBOX)] == ["timeout of 1500ms exceeded"]
    resend()
    assert n8n.rows(OUTBOX) == []
    assert view("run_log", "input") == [("Warm up",), ("Hello",)]


def test_a_run_with_no_credential_is_delivered_on_the_schedule(n8n, receiver, agent, ask_unrecorded, query):
    agent.node("Flightlog")["credentials"] = {}
    ask_unrecorded(n8n.publish(agent))
    assert [row["problem"] for row in n8n.rows(OUTBOX)] == ["Credentials not found"]

    workflow = flows.bundled("resend", receiver.url)
    workflow.trigger["parameters"]["rule"]["interval"] = [{"field": "seconds", "secondsInterval": 1}]
    n8n.publish(workflow)
    eventually(lambda: not n8n.rows(OUTBOX))
    assert query("SELECT input FROM run_log") == [{"input": "Hello"}]


def test_a_wrong_key_leaves_the_run_waiting_with_the_reason(n8n, receiver, agent, ask_unrecorded):
    wrong = n8n.add_credential("httpBearerAuth", "Wrong key", token="wrong")
    resend = flows.bundled("resend", receiver.url)
    agent.node("Flightlog")["credentials"] = resend.node("Flightlog")["credentials"] = wrong
    ask_unrecorded(n8n.publish(agent))
    assert n8n.rows(OUTBOX)[0]["problem"] == receiver.post({}, key="wrong").json()["detail"]

    n8n.execute(n8n.add(resend))
    [row] = n8n.rows(OUTBOX)
    assert (row["problem"][:3], row["refused"]) == ("401", False)


def test_a_refused_run_is_kept_and_holds_up_no_other(n8n, receiver, agent, ask_unrecorded, resend, view):
    broken = flows.support_agent(receiver.url)
    broken.describe("run.execution_id", "{{ $execution.id }}")  # typed as fixed text
    ask_unrecorded(n8n.publish(broken), "Refused")
    agent.node("Flightlog")["credentials"] = {}
    ask_unrecorded(n8n.publish(agent), "Behind it")

    resend()
    [row] = n8n.rows(OUTBOX)
    assert (json.loads(row["body"])["question"], row["refused"]) == ("Refused", True)
    assert "execution_id" in row["problem"]
    assert view("run_log", "input") == [("Behind it",)]

    resend()
    assert n8n.rows(OUTBOX) == [row]


def test_an_outbox_that_cannot_take_the_run_does_not_cost_the_answer(n8n, receiver, agent, ask_unrecorded):
    n8n.api("POST", "/data-tables", {"name": OUTBOX, "columns": [{"name": "other", "type": "number"}]})
    receiver.kill()
    ask_unrecorded(n8n.publish(agent))
    assert n8n.rows(OUTBOX) == []


def test_nodes_after_the_snippet_get_all_items_at_once_while_the_receiver_is_down(n8n, model, receiver):
    model.script("Red?", "Red.")
    model.script("Blue?", "Blue.")
    workflow = flows.Workflow.empty("Items")
    code = "return ['Red?', 'Blue?'].map((chatInput) => ({ json: { chatInput }, pairedItem: 0 }));"
    workflow.agent(after=workflow.code("Code", code, after=workflow.chat()))
    workflow.model()
    pairs = "$input.all().map((item, i) => [$('Code').itemMatching(i).json.chatInput, item.json.output])"
    workflow.code(
        "After", f"return [{{ json: {{ pairs: {pairs} }} }}];", workflow.paste_snippet(receiver.url)
    )
    receiver.kill()

    assert n8n.chat(n8n.publish(workflow), "Go").json() == {"pairs": [["Red?", "Red."], ["Blue?", "Blue."]]}
    assert [json.loads(row["body"])["output"] for row in n8n.rows(OUTBOX)] == ["Red.", "Blue."]


def test_with_no_outbox_yet_resend_makes_one(n8n, resend):
    resend()
    assert n8n.table(OUTBOX)
