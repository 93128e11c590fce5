import json

import pytest

from tests.n8n import flows
from tests.n8n.flows import AGENT, AI, Workflow
from tests.n8n.model import call

VERSIONS = [1.9, 2.2, 3.1]
BALANCE = "=The balance is {{ $json.balance.toFixed(2) }}. The limit is {{ $('Customer').item.json.limit }}."


def outputs(execution, node):
    runs = execution["data"]["resultData"]["runData"][node]
    return [item["json"] for run in runs for item in run["data"]["main"][0]]


def without_message_logs(item):
    """Older agents put LangChain objects there, which any node that copies an item writes out differently."""
    steps = [{**step, "action": {**step["action"], "messageLog": None}} for step in item["intermediateSteps"]]
    return {**item, "intermediateSteps": steps}


def banking_agent(url, node_before_agent):
    workflow = Workflow.empty("Banking")
    workflow.code("Customer", "return [{ json: { ...$json, limit: 9150 } }];", after=workflow.chat())
    workflow.code(
        node_before_agent, "return [{ json: { chatInput: $json.chatInput, balance: 731.4 } }];", "Customer"
    )
    workflow.agent(after=node_before_agent, systemMessage=BALANCE)
    workflow.model()
    workflow.calculator()
    workflow.paste_snippet(url)
    return workflow


def questions(workflow, *asked):
    code = f"return {json.dumps(asked)}.map((chatInput) => ({{ json: {{ chatInput }}, pairedItem: 0 }}));"
    return workflow.code("Code", code, after=workflow.chat())


@pytest.mark.parametrize("version", VERSIONS)
def test_unedited_it_records_the_run_and_hands_on_the_agents_item(n8n, model, receiver, view, version):
    workflow = flows.chat_agent(version=version)
    workflow.paste_snippet(receiver.url)
    question = model.script(
        "What is 17 times 23?", call("Calculator", "17 * 23"), "It is 391 ($' {{ a.b }})."
    )
    response = n8n.chat(n8n.publish(workflow), question)

    [item] = outputs(n8n.executions()[0], AGENT)
    assert without_message_logs(response.json()) == without_message_logs(item)
    assert view("flight_log", "tool_name", "session_id", "audit_status") == [
        ("Calculator", "chat-1", "clean")
    ]
    assert view("run_log", "input", "output") == [(question, "It is 391 ($' {{ a.b }}).")]


@pytest.mark.parametrize(("node", "typed"), [("Edit Fields", ""), ("Fetch account", "Fetch account")])
def test_a_system_message_is_recorded_as_the_model_saw_it(n8n, model, receiver, view, node, typed):
    workflow = banking_agent(receiver.url, node)
    workflow.describe("node_before_agent", typed)
    n8n.publish(workflow)
    n8n.chat(workflow, model.script("My balance?", "It is $731.40, and your limit is $9,150."))
    n8n.chat(workflow, model.script("My points?", "You have 5,873."))

    assert view("run_log", "session_id", "audit_status") == [("chat-1", "clean"), ("chat-1", "flagged")]
    assert view("run_log", "system_message") == [(served.system_message,) for served in model.served]


def test_a_system_message_that_cannot_be_read_accuses_no_number_and_says_why(n8n, model, receiver, view):
    workflow = n8n.publish(banking_agent(receiver.url, "Fetch account"))
    n8n.chat(
        workflow,
        model.script("Twice my balance?", call("Calculator", "731.4 * 2"), "$731.40 makes $1,462.80."),
    )

    assert view("flight_log", "tool_name", "audit_status") == [("Calculator", "unchecked")]
    [incident] = view("incidents")
    assert "node_before_agent" in incident["summary"]


def test_the_signed_resume_address_is_never_sent(n8n, model, receiver):
    workflow = flows.chat_agent(systemMessage="=Approve at {{ $execution.resumeUrl }}")
    workflow.paste_snippet(receiver.url)
    n8n.chat(n8n.publish(workflow), model.script("Hello", "Hello."))

    [described] = outputs(n8n.executions()[0], "Describe run")
    signature = model.served[0].system_message.rsplit("=", 1)[1]
    assert signature not in json.dumps(described["run"])
    assert (described["run"]["instance_url"], described["run"]["model"]) == (n8n.url, "gpt-4.1-mini")


def test_a_streamed_answer_is_recorded_and_nothing_of_ours_joins_the_stream(n8n, model, receiver, view):
    workflow = Workflow.empty("Streaming")
    workflow.agent(after=workflow.chat(responseMode="streaming"))
    workflow.model()
    workflow.paste_snippet(receiver.url)
    response = n8n.chat(n8n.publish(workflow), model.script("Are 12 in stock?", "Yes, 12 are."))

    assert "".join(json.loads(line).get("content", "") for line in response.iter_lines()) == "Yes, 12 are."
    assert view("run_log", "input", "session_id", "audit_status") == [("Are 12 in stock?", "chat-1", "clean")]


def test_a_parsed_answer_and_the_builders_own_fields_are_recorded(n8n, model, receiver, view):
    workflow = flows.chat_agent()
    workflow.node(AGENT)["parameters"]["hasOutputParser"] = True
    parser = workflow.add(
        "Parser", AI + "outputParserStructured", 1.3, {"jsonSchemaExample": '{"total": 1.5}'}
    )
    workflow.link(parser, AGENT, "ai_outputParser")
    workflow.paste_snippet(receiver.url)
    workflow.describe("run.context", "The total is 318.4.")
    workflow.describe("run.session_id", "=ticket-{{ 40 + 1 }}")
    question = model.script("My total?", call("format_final_json_response", output={"total": 318.4}))

    assert n8n.chat(n8n.publish(workflow), question).json()["output"] == {"total": 318.4}
    [run] = view("run_log")
    assert json.loads(run["output"]) == {"total": 318.4}
    assert (run["session_id"], run["audit_status"]) == ("ticket-41", "clean")


@pytest.mark.parametrize("version", [2.2, 3.1])
def test_each_pass_of_a_loop_is_its_own_run(n8n, model, receiver, view, version):
    asked = [
        model.script(f"Double {n}.", call("Calculator", f"{n} + {n}"), f"{n + n}.") for n in (21, 34, 55)
    ]
    workflow = Workflow.empty("Loop")
    loop = workflow.loop(after=questions(workflow, *asked))
    workflow.agent(after=loop, output=1, version=version)
    workflow.model()
    workflow.calculator()
    workflow.link(workflow.paste_snippet(receiver.url), loop)
    n8n.chat(n8n.publish(workflow), "Go")

    assert view("run_log", "input", "output", "audit_status") == [
        ("Double 21.", "42.", "clean"),
        ("Double 34.", "68.", "clean"),
        ("Double 55.", "110.", "clean"),
    ]


@pytest.mark.parametrize("version", [2.2, 3.1])
def test_each_item_keeps_its_own_question_when_another_fails(n8n, model, receiver, view, version):
    asked = model.script("Fail", 401), model.script("Red?", "Red."), model.script("Blue?", "Blue.")
    workflow = Workflow.empty("Items")
    workflow.agent(after=questions(workflow, *asked), version=version, on_error="continueErrorOutput")
    workflow.model()
    workflow.paste_snippet(receiver.url)
    n8n.chat(n8n.publish(workflow), "Go")

    assert set(view("run_log", "input", "output")) == {("Fail", None), ("Red?", "Red."), ("Blue?", "Blue.")}


def test_an_earlier_nodes_output_is_not_taken_for_the_answer_of_an_agent_with_no_model(n8n, receiver, view):
    workflow = Workflow.empty("No model")
    workflow.code("Code", "return [{ json: { ...$json, output: 'Not the answer' } }];", after=workflow.chat())
    workflow.agent(after="Code", on_error="continueRegularOutput")
    workflow.paste_snippet(receiver.url)
    n8n.chat(n8n.publish(workflow), "Hello")

    assert view("run_log", "output", "audit_status") == [(None, "flagged")]


def test_with_the_steps_option_off_the_run_is_unchecked(n8n, model, receiver, view):
    workflow = flows.chat_agent(returnIntermediateSteps=False)
    workflow.paste_snippet(receiver.url)
    response = n8n.chat(n8n.publish(workflow), model.script("My total?", "It is 318.40."))

    assert response.json() == {"output": "It is 318.40."}
    assert view("flight_log", "tool_name", "audit_status") == [("unknown", "unchecked")]
    assert view("incidents", "kind") == [("steps_missing",)]
