"""Sync against a real n8n. The truth is what the scripted model served."""

from decimal import Decimal

import pytest

from tests.harness import eventually
from tests.n8n import flows
from tests.n8n.flows import AGENT, AI, CORE
from tests.n8n.model import call

# Dollars per million tokens in and out. n8n's executions do not show which tokens were cached.
PRICES = {"gpt-4.1-mini": ("0.4", "1.6"), "llama-3.3-70b-versatile": ("0.59", "0.79")}
VERSIONS = [1.9, 2.2, 3.1]


@pytest.fixture
def sync(n8n, flightlog, query):
    def sync(columns):
        n8n.executions()
        flightlog("connect", n8n.url, FLIGHTLOG_N8N_API_KEY=n8n.api_key)
        assert "could not be read" not in flightlog("sync").output
        rows = query(f"SELECT {columns} FROM run_log ORDER BY logged_at, input")
        return [tuple(row.values()) for row in rows]

    return sync


def tokens(model, *questions):
    served = [each for each in model.served if not questions or each.question in questions]
    return sum(each.input_tokens for each in served), sum(each.output_tokens for each in served)


def cost(model):
    return sum(
        (
            each.input_tokens * Decimal(PRICES[each.model][0])
            + each.output_tokens * Decimal(PRICES[each.model][1])
        )
        / 1_000_000
        for each in model.served
    )


def two_questions(workflow, model):
    one = model.script("What is 2 times 21?", call("Calculator", "2*21"), "It is 42.")
    two = model.script(
        "And 12 squared, plus 6?", call("Calculator", "12*12"), call("Calculator", "144+6"), "150."
    )
    code = f"return {[one, two]}.map((chatInput) => ({{ json: {{ chatInput }} }}))"
    return workflow.code("Split", code, workflow.chat()), one, two


@pytest.mark.parametrize("version", VERSIONS)
def test_a_workflow_with_no_flightlog_node_and_no_steps_is_fully_logged(n8n, model, sync, query, version):
    system = "=You help {{ $json.sessionId.toUpperCase() }}."
    workflow = flows.chat_agent(version=version, returnIntermediateSteps=False, systemMessage=system)
    workflow.tool("Send Mail", "throw new Error('Mailbox full')")
    workflow.link(workflow.add("Memory", AI + "memoryBufferWindow", 1.3), AGENT, "ai_memory")
    n8n.publish(workflow)
    first = model.script(
        "Mail me 17 times 23.", call("Calculator", "17*23") + call("Send_Mail", "x"), "It is 391."
    )
    second = model.script("Say it again.", "391.")
    n8n.chat(workflow, first)
    n8n.chat(workflow, second)

    assert sync(
        "session_id, input, output, system_message, input_tokens, output_tokens, usage, audit_status"
    ) == [
        ("chat-1", first, "It is 391.", "You help CHAT-1.", *tokens(model, first), "complete", "flagged"),
        ("chat-1", second, "391.", "You help CHAT-1.", *tokens(model, second), "complete", "clean"),
    ]
    steps = query("SELECT tool_name, tool_input, failed FROM flight_log WHERE step_index > 0 ORDER BY 1")
    assert [tuple(step.values()) for step in steps] == [
        ("Calculator", '{"input":"17*23"}', False),
        ("Send_Mail", '{"input":"x"}', True),
    ]
    assert query("SELECT total_cost FROM cost_by_month") == [{"total_cost": cost(model)}]


def test_the_bundled_support_agent_ends_complete_with_no_command_run(n8n, model, receiver, query):
    workflow = n8n.publish(flows.support_agent(receiver.url))
    receiver.command("connect", n8n.url, FLIGHTLOG_N8N_API_KEY=n8n.api_key)
    n8n.chat(workflow, model.script("Where is order 1001?", call("Order_Lookup", "1001"), "It has shipped."))
    eventually(lambda: query("SELECT 1 FROM run_log WHERE usage = 'complete'"), 60)

    [run] = query("SELECT origin, input_tokens, output_tokens, total_cost FROM run_log")
    assert tuple(run.values()) == ("post", *tokens(model), cost(model))


def test_the_bundled_assistant_ends_complete(n8n, model, telegram, receiver, sync):
    workflow = n8n.publish(flows.assistant(receiver.url, 7))
    telegram.say(model.script("What is 6 times 7?", call("Calculator", "6*7"), "42."), user=7)
    eventually(lambda: telegram.messages and n8n.executions(workflow))

    assert sync("origin, usage, input_tokens, output_tokens") == [("post", "complete", *tokens(model))]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("looping", [False, True])
def test_each_item_has_its_own_steps_and_tokens(n8n, model, sync, version, looping):
    workflow = flows.Workflow.empty("Items")
    split, one, two = two_questions(workflow, model)
    prompt = "={{ $json.chatInput.trim() }}"
    if looping:
        loop = workflow.loop(split)
        workflow.link(workflow.agent(loop, output=1, version=version, prompt=prompt), loop)
    else:
        workflow.agent(split, version=version, prompt=prompt)
    workflow.model()
    workflow.calculator()
    n8n.chat(n8n.publish(workflow), "Go")

    assert set(sync("input, cardinality(tools), input_tokens, output_tokens, audit_status")) == {
        (one, 1, *tokens(model, one), "clean"),
        (two, 2, *tokens(model, two), "clean"),
    }


@pytest.mark.parametrize("version", [2.2, 3.1])
def test_an_agent_used_as_a_tool_in_a_loop_counts_in_the_pass_that_called_it(n8n, model, sync, version):
    workflow = flows.Workflow.empty("Delegating")
    split, one, two = two_questions(workflow, model)
    inner = [model.script(f"Work out {n}+1.", call("Sums", f"{n}+1"), f"{n + 1}.") for n in range(3)]
    model.script(one, call("Billing", task=inner[0]), call("Billing", task=inner[1]), "Done.")
    model.script(two, call("Billing", task=inner[2]), "Done.")
    loop = workflow.loop(split)
    workflow.link(workflow.agent(loop, output=1, version=version, returnIntermediateSteps=False), loop)
    workflow.model()
    settings = {"toolDescription": "Billing", "text": "={{ $fromAI('task') }}", "options": {}}
    workflow.link(workflow.add("Billing", AI + "agentTool", min(version, 3), settings), AGENT, "ai_tool")
    workflow.model(agent="Billing", name="Inner model")
    workflow.calculator("Billing", "Sums")
    n8n.chat(n8n.publish(workflow), "Go")

    assert len(model.served) == 11
    assert sync("input, tools, input_tokens, output_tokens") == [
        (one, ["Billing", "Billing"], *tokens(model, one, *inner[:2])),
        (two, ["Billing"], *tokens(model, two, inner[2])),
    ]


def test_two_agents_that_share_a_model_and_one_in_a_sub_workflow_are_three_runs(n8n, model, sync):
    child = flows.Workflow.empty("Child")
    start = child.add("Start", CORE + "executeWorkflowTrigger", 1.1, {"inputSource": "passthrough"})
    child.agent(start, prompt="={{ $json.output }}")
    child.model()
    parent = flows.chat_agent("Parent")
    parent.agent(AGENT, name="Editor", prompt="={{ $json.output }}")
    parent.link("OpenAI Chat Model", "Editor", "ai_languageModel")
    target = {"workflowId": {"__rl": True, "mode": "id", "value": n8n.publish(child).id}, "options": {}}
    parent.add("Call", CORE + "executeWorkflow", 1.2, target, "Editor")
    questions = [
        model.script(*turn) for turn in [("Hello", "Draft"), ("Draft", "Edited"), ("Edited", "Final")]
    ]
    n8n.chat(n8n.publish(parent), "Hello")

    places = [("Parent", AGENT), ("Parent", "Editor"), ("Child", AGENT)]
    assert sync("workflow_name, node, input, input_tokens, output_tokens") == [
        (*place, question, *tokens(model, question))
        for place, question in zip(places, questions, strict=True)
    ]


@pytest.mark.parametrize("version", [2.2, 3.1])
def test_the_error_workflows_post_gains_the_lost_steps_and_a_retry_is_a_run_of_its_own(
    n8n, model, receiver, sync, query, version
):
    workflow = flows.chat_agent(version=version)
    workflow["settings"]["errorWorkflow"] = n8n.publish(flows.bundled("error-workflow", receiver.url)).id
    question = model.script("What is 2 times 4?", call("Calculator", "2*4"), 401)
    n8n.chat(n8n.publish(workflow), question)
    eventually(lambda: query("SELECT 1 FROM run_log"))
    assert sync("origin, input, tools, input_tokens, output_tokens") == [
        ("post", question, ["Calculator"], *tokens(model))
    ]

    model.script(question, call("Calculator", "2*4"), "8.")
    n8n.api("POST", f"/executions/{n8n.executions(workflow)[0]['id']}/retry", {})
    found = sync("output, audit_status, input_tokens")
    assert [row[:2] for row in found] == [(None, "flagged"), ("8.", "clean")]
    assert sum(row[2] for row in found) == tokens(model)[0]


def test_the_default_openai_node_is_estimated(n8n, model, sync):
    n8n.chat(n8n.publish(flows.chat_agent(provider="responses")), model.script("Hello", "Hi."))

    [(usage, advice)] = sync("usage, advice")
    assert usage == "estimated"
    assert "Use Responses API" in advice


def test_a_waiting_execution_is_picked_up_when_it_ends(n8n, model, sync, flightlog, query):
    workflow = flows.chat_agent()
    workflow.trigger["parameters"]["options"]["responseMode"] = "responseNodes"
    workflow.add("Wait", CORE + "wait", 1.1, {"amount": 1, "unit": "days"}, AGENT)
    n8n.chat(n8n.publish(workflow), model.script("Hello", "Hi."))
    [waiting] = eventually(lambda: n8n.api("GET", "/executions", status="waiting")["data"])
    assert sync("output") == []

    n8n.api("POST", f"/executions/{waiting['id']}/stop")
    flightlog("sync")
    assert query("SELECT output, input_tokens FROM run_log") == [
        {"output": "Hi.", "input_tokens": tokens(model)[0]}
    ]
