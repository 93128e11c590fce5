import pytest

from tests.n8n import flows
from tests.n8n.model import call

SORRY = "Sorry, I could not answer that. Please try again."


@pytest.fixture
def agent(receiver):
    return flows.support_agent(receiver.url)


def reply(response):
    """The answer and the flight-log line."""
    answer, _, line = response.json()["output"].rpartition("\n\n")
    assert line.startswith("Flight log: ")
    return answer, line


def test_as_shipped_its_chat_is_closed_to_strangers(n8n, model, receiver):
    agent = n8n.publish(flows.bundled("support-agent", receiver.url))
    assert n8n.chat(agent, model.script("Hello", "Hello.")).status_code == 404
    assert model.served == []


def test_an_answer_with_no_tool_comes_back_unchanged_and_is_recorded(n8n, model, agent, view):
    answer = 'You have 30 days.\n\nSay "return" — $& {{ $json }} \\n 返品 🙂'
    response = n8n.chat(n8n.publish(agent), model.script("Can I return it?", answer), session="visitor")
    [execution] = n8n.executions()

    assert reply(response)[0] == answer
    assert view("flight_log", "step_index", "tool_name", "audit_status") == [(0, "none", "clean")]
    [run] = view("run_log")
    assert (run["input"], run["output"], run["session_id"]) == ("Can I return it?", answer, "visitor")
    assert (run["workflow_id"], run["workflow_name"]) == (agent.id, "Support agent")
    assert (run["execution_id"], run["execution_mode"]) == (str(execution["id"]), "webhook")
    assert not run["metadata"]
    assert view("incidents") == []


def test_two_tools_are_recorded_in_order(n8n, model, agent, view):
    question = model.script(
        "What do 4 of the lamps in order 1002 cost?",
        call("Order_Lookup", "1002"),
        call("Calculator", "184.5 * 4"),
        "They cost $738.",
    )
    answer, line = reply(n8n.chat(n8n.publish(agent), question))

    assert answer == "They cost $738."
    assert "Order_Lookup, Calculator" in line
    lookup, calculator = view("flight_log")
    assert (lookup["tool_name"], calculator["tool_name"]) == ("Order_Lookup", "Calculator")
    assert "1002" in lookup["tool_input"] and "Floor lamp" in lookup["observation"]
    assert "738" in calculator["observation"]
    assert view("run_log", "audit_status") == [("clean",)]


def test_an_invented_number_is_named_in_the_chat_and_opens_an_incident(n8n, model, agent, view):
    question = model.script("What does order 1001 cost?", call("Order_Lookup", "1001"), "It costs $4,250.")
    answer, line = reply(n8n.chat(n8n.publish(agent), question))

    assert answer == "It costs $4,250."
    assert "4,250" in line
    assert view("incidents", "kind", "severity", "state") == [("unsupported_number", "flagged", "open")]


def test_a_second_turn_may_repeat_what_the_first_looked_up_but_another_session_may_not(
    n8n, model, agent, view
):
    n8n.publish(agent)
    n8n.chat(agent, model.script("Where is order 1002?", call("Order_Lookup", "1002"), "It is being packed."))
    again = model.script("And the total?", "It is $184.50.")
    n8n.chat(agent, again)
    n8n.chat(agent, again, session="chat-2")

    assert view("run_log", "session_id", "audit_status") == [
        ("chat-1", "clean"),
        ("chat-1", "clean"),
        ("chat-2", "flagged"),
    ]


def test_with_no_model_connected_the_person_gets_an_apology_and_the_builder_an_incident(n8n, agent, view):
    agent.remove("Groq Chat Model")
    assert reply(n8n.chat(n8n.publish(agent), "Hello"))[0] == SORRY
    assert view("run_log", "input", "output", "audit_status") == [("Hello", None, "flagged")]
    assert view("incidents", "kind") == [("agent_error",)]


def test_an_agent_that_loops_until_n8n_stops_it_is_an_incident(n8n, model, agent, view):
    question = model.script("Find order 9999.", *[call("Order_Lookup", "9999")] * 20)
    assert reply(n8n.chat(n8n.publish(agent), question))[0] == SORRY
    [run] = view("run_log")
    assert "iterations" in run["error"]
    assert view("incidents", "kind") == [("agent_error",)]
