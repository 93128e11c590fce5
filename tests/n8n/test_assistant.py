import pytest

from tests.harness import eventually
from tests.n8n import flows
from tests.n8n.model import call

OWNER, STRANGER = 7001, 7002


@pytest.fixture
def ask(n8n, receiver, telegram):
    """Write to the published assistant, and return the messages that it sends back."""
    n8n.publish(flows.assistant(receiver.url, OWNER))

    def ask(question):
        telegram.say(question, OWNER)
        eventually(lambda: telegram.messages)
        assert [execution["status"] for execution in n8n.executions()] == ["success"]
        assert {chat for chat, _ in telegram.messages} == {OWNER}
        return [text for _, text in telegram.messages]

    return ask


def test_as_shipped_it_answers_nobody(n8n, model, receiver, telegram):
    n8n.publish(flows.bundled("assistant", receiver.url))
    telegram.say(model.script("Hello", "Hello."), STRANGER)
    assert (n8n.executions(), model.served, telegram.messages) == ([], [], [])


def test_all_three_tools_are_recorded_and_the_answer_reaches_telegram_unchanged(ask, model, view):
    answer = "I wrote to <accounts@example.com> & booked *the_review*."
    question = model.script(
        "Invite Accounts to a review on 2027-03-05 at 10:00.",
        call("Find_Contact", "Accounts"),
        call("Send_Email", to="accounts@example.com", subject="Review", text="Please come.")
        + call("Create_Event", title="Review", start="2027-03-05T10:00"),
        answer,
    )
    assert ask(question) == [answer]
    assert view("flight_log", "tool_name") == [("Find_Contact",), ("Send_Email",), ("Create_Event",)]
    assert view("run_log", "input", "session_id", "audit_status") == [(question, str(OWNER), "clean")]


def test_a_tool_that_fails_is_an_incident_though_the_agent_apologises(ask, model, view):
    question = model.script(
        "Write to sales@example.org.",
        call("Send_Email", to="sales@example.org", subject="Hello", text="Hello."),
        "I could not send it.",
    )
    assert ask(question) == ["I could not send it."]
    assert view("flight_log", "tool_name", "failed") == [("Send_Email", True)]
    assert view("incidents", "kind") == [("tool_failed",)]


def test_the_error_output_is_recorded_and_the_person_gets_an_apology(ask, model, view):
    assert ask(model.script("Hello", 401)) == ["Sorry, I could not do that. Please try again."]
    [run] = view("run_log")
    assert (run["input"], run["output"], run["session_id"]) == ("Hello", None, str(OWNER))
    assert run["error"]
    assert view("incidents", "kind") == [("agent_error",)]


def test_an_answer_too_long_for_one_message_arrives_whole(ask, model):
    answer = "Lamps & shades. " * 600
    parts = ask(model.script("Go on at length.", answer))
    assert len(parts) == 3
    assert "".join(parts) == answer
