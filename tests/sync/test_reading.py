"""Runs that nobody posted, read from their executions."""

import json
from decimal import Decimal

import pytest

from receiver.intake.execution import read_runs
from receiver.intake.execution.shapes import Execution as Shape
from receiver.intake.execution.shapes import Unreadable, decode
from tests.sync.executions import AI, ANSWER, ORDER, QUESTION, SYSTEM, Execution, Item, Tool

SUM = Item(
    "What is 12 times 12, plus 6?",
    "It is 150.",
    [Tool("Sum", "12*12", "144"), Tool("Sum", "144+6", "150")],
    tokens=1000,
)


def test_an_agent_with_its_steps_off_is_logged_whole(sync, runs, query):
    sync(Execution(41).agent(steps=False, version=2.2), Execution(42).agent(steps=False))

    assert runs("origin, session_id, input, output, system_message, audit_status") == 2 * [
        ("sync", "chat-1", QUESTION, ANSWER, SYSTEM, "clean")
    ]
    cost = (500 * Decimal("0.4") + 40 * Decimal("1.6")) / 1_000_000
    assert runs("input_tokens, output_tokens, total_cost, usage") == 2 * [(500, 40, cost, "complete")]
    steps = query(
        "SELECT tool_name, tool_input, observation, failed, duration_ms FROM flight_log ORDER BY logged_at"
    )
    assert [tuple(step.values()) for step in steps] == [
        ("Order_Lookup", '{"input":"A-1042"}', ORDER, False, 7),
        ("Order_Lookup", '{"input":"A-1042"}', f'[{{"response":{json.dumps(ORDER)}}}]', False, 7),
    ]


def test_each_agent_pass_and_item_is_a_run_with_its_own_steps_and_tokens(sync, runs):
    failing = Item("Hello", None, [], error="The service was not able to process your request")
    sync(
        Execution()
        .agent(Item(), failing, SUM, steps=False)
        .agent(SUM)
        .agent(name="Second agent", model="gpt-4.1")
    )

    assert runs("node, input, tools, input_tokens, audit_status") == [
        ("AI Agent", QUESTION, ["Order_Lookup"], 500, "clean"),
        ("AI Agent", "Hello", [], None, "flagged"),
        ("AI Agent", SUM.question, ["Sum", "Sum"], 3300, "clean"),
        ("AI Agent", SUM.question, ["Sum", "Sum"], 3300, "clean"),
        ("Second agent", QUESTION, ["Order_Lookup"], 500, "clean"),
    ]


def test_items_are_told_apart_by_their_prompts_when_the_question_is_an_expression(sync, runs):
    execution = Execution().agent(Item(), SUM)
    execution.workflow["nodes"][1]["parameters"] |= {
        "promptType": "define",
        "text": "={{ $('Form').item.json.q }}",
    }
    sync(execution)

    assert runs("input, output, input_tokens") == [(QUESTION, ANSWER, 500), (SUM.question, SUM.answer, 3300)]


def test_the_total_is_exact_where_calls_cannot_be_tied_to_items(sync, runs):
    same, blind = Execution(41).agent(Item(), Item()), Execution(42).agent(Item(), SUM)
    for task in blind.runs["gpt-4.1-mini"]:
        del task["inputOverride"]
    sync(same, blind)

    found = runs("input_tokens, tools")
    assert found[:2] == 2 * [(500, ["Order_Lookup"])]
    assert sum(tokens or 0 for tokens, _ in found[2:]) == 3800


def test_a_transcript_as_the_question_and_remembered_turns_are_not_the_system_message(sync, runs):
    transcript = Execution(41).agent(Item("Sum up:\nHuman: Hi\nAI: Hello"))
    remembering = Execution(42).agent(history="\nHuman: Before?\nAI: It was 7,310.")
    remembering.node("Memory", AI + "memoryBufferWindow", serves="AI Agent", link="ai_memory")
    for execution in transcript, remembering:
        execution.workflow["nodes"][1]["parameters"]["promptType"] = "define"
    sync(transcript, remembering)

    assert runs("input, system_message") == [("Sum up:\nHuman: Hi\nAI: Hello", SYSTEM), (QUESTION, SYSTEM)]


def test_an_agent_used_as_a_tool_counts_in_the_run_that_called_it(sync, runs, query):
    execution = Execution().agent(Item(tools=[Tool("Billing Agent")]))
    execution.model(("Billing Agent", 0), "Human: Bill it.", 70, "Done.", model="gpt-4.1-nano")
    sync(execution)

    assert runs("input, input_tokens, model") == [(QUESTION, 570, "gpt-4.1-mini")]
    assert query("SELECT input_tokens FROM model_usage WHERE model = 'gpt-4.1-nano'") == [
        {"input_tokens": 70}
    ]


def test_a_tool_that_states_its_own_run_index_stays_in_the_pass_that_called_it(sync, runs):
    execution = Execution().agent(SUM, steps=False)
    execution.runs["Sum"][1]["source"][0]["previousNodeRun"] = 1
    sync(execution)

    assert runs("tools") == [(["Sum", "Sum"],)]


def test_an_agent_with_no_model_is_an_error_and_no_cost_is_invented(sync, runs):
    execution = Execution()
    execution.node("AI Agent", AI + "agent", 3.1)
    passed_on = [[{"json": {"output": "From the node before."}}]]
    execution.task("AI Agent", None, "main", passed_on, error="A Chat Model sub-node must be connected")
    sync(execution)

    assert runs("output, error, total_cost, audit_status") == [
        (None, "A Chat Model sub-node must be connected", None, "flagged")
    ]


def test_an_execution_cancelled_in_mid_run_keeps_what_it_spent(sync, runs):
    execution = Execution(status="canceled").agent()
    del execution.runs["AI Agent"]
    sync(execution)

    assert runs("input, error, tools, input_tokens") == [
        (QUESTION, "The execution ended before the agent answered.", ["Order_Lookup"], 500)
    ]


def test_a_retried_execution_does_not_count_the_copy_of_its_first_try(sync, runs):
    first, retry = Execution(41).agent(), Execution(42, mode="retry", retryOf="41")
    retry.runs |= json.loads(json.dumps(first.runs))
    retry.workflow |= json.loads(json.dumps(first.workflow))
    sync(first, retry.agent(SUM, name="Second agent"))

    assert runs("execution_id, node, input_tokens") == [("41", "AI Agent", 500), ("42", "Second agent", 3300)]


def test_estimated_counts_say_so_and_name_the_setting(sync, query):
    sync(Execution().agent(counts="tokenUsageEstimate"))

    [month] = query("SELECT * FROM cost_by_month")
    assert query("SELECT usage FROM run_log") == [{"usage": "estimated"}]
    assert month["incomplete_runs"] == 1
    assert "Use Responses API" in month["advice"]


def test_the_model_node_decides_whose_price_applies(sync, query):
    nodes = {
        "lmChatAnthropic": "claude-haiku-4-5-20251001",
        "lmChatAzureOpenAi": "gpt-4.1-mini",
        "lmChatGoogleGemini": "models/gemini-2.5-flash",
        "lmChatOllama": "gpt-4.1-mini",
    }
    sync(
        *(
            Execution(id).agent(Item(tools=[]), kind=kind, model=nodes[kind])
            for id, kind in enumerate(nodes, 1)
        )
    )

    calls = query("SELECT provider, model, cost * 1000000 FROM model_usage ORDER BY logged_at")
    assert [tuple(call.values()) for call in calls] == [
        ("anthropic", "claude-haiku-4-5", 200 * 1 + 20 * 5),
        ("azure", "gpt-4.1-mini", 80 + 32),
        ("google", "gemini-2.5-flash", 60 + 50),
        ("ollama", "gpt-4.1-mini", None),
    ]


@pytest.mark.parametrize("odd", ["\0", "\ud83d"])
def test_text_that_postgres_refuses_is_stored_and_secrets_are_masked(sync, runs, odd):
    execution = Execution().agent(Item(f"Hi {odd}", tools=[Tool(result='{"password":"hunter2-hunter2"}')]))
    execution.workflow["name"] = f"Shop {odd}"
    sync(execution)

    [(question, workflow, actions)] = runs("input, workflow_name, actions::text")
    assert (question, workflow) == ("Hi \ufffd", "Shop \ufffd")
    assert "hunter2" not in actions


def test_nothing_but_the_agents_own_data_is_stored(sync, query):
    execution = Execution().agent()
    execution.runs["Chat"][0]["data"]["main"][0][0]["json"]["card"] = "not-the-agents"
    execution.node("Payroll", "n8n-nodes-base.code")
    execution.task("Payroll", None, "main", [[{"json": {"salary": "not-the-agents"}}]])
    sync(execution)

    tables = query("SELECT tablename FROM pg_tables WHERE schemaname = 'agent_audit_log'")
    everything = str([query(f"SELECT t::text FROM {table['tablename']} t") for table in tables])
    assert ANSWER in everything
    assert "not-the-agents" not in everything
    assert "resume-token" not in everything


@pytest.mark.parametrize("field", ["startTime", "executionTime"])
@pytest.mark.parametrize("time", ["NaN", 1e30, -1e30])
def test_a_time_that_no_clock_gives_makes_an_execution_unreadable_and_is_named(field, time):
    execution = Execution().agent()
    execution.runs["AI Agent"][0][field] = time
    with pytest.raises(Unreadable, match=field):
        read_runs(decode(json.dumps(execution).encode(), Shape), "http://n8n.test")
