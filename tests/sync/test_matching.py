"""A run that is both posted and synced."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from receiver.web.app import create_app
from tests.harness import INGEST_KEY
from tests.sync.executions import ANSWER, QUESTION, SYSTEM, Execution, Item, Tool
from tests.sync.stand_in import KEY


@pytest.fixture(params=["post first", "sync first"])
def both(request, post, sync):
    """Post the bodies and sync the execution, in either order. Then post them again."""

    def both(execution, *bodies):
        if request.param == "sync first":
            sync(execution)
        first = [post(body).json for body in bodies]
        sync(execution)
        again = [post(body) for body in bodies]
        assert [(reply.status_code, reply.json["run_id"]) for reply in again] == [
            (200, reply["run_id"]) for reply in first
        ]
        return [reply.json for reply in again]

    return both


def test_it_is_one_run_with_what_each_side_knows(both, runs):
    execution = Execution().agent(version=2.2)
    judged = [{"kind": "tone", "severity": "review", "message": "Curt."}]
    body = execution.body(
        system_message="={{ policy }}", context={"tier": "gold"}, plan="pro", findings=judged
    )
    counts = {"input_tokens": 200, "output_tokens": 20, "input_token_details": {"cache_read": 64}}
    body["intermediate_steps"][0]["action"]["messageLog"] = [{"id": "m1", "usage_metadata": counts}]
    [reply] = both(execution, body)

    assert runs("system_message, context, metadata, audit_status") == [
        (SYSTEM, '{"tier":"gold"}', {"plan": "pro"}, "review")
    ]
    assert (reply["usage"], reply["input_tokens"], reply["output_tokens"]) == ("complete", 500, 40)
    assert reply["cost_usd"] == pytest.approx((436 * 0.4 + 64 * 0.1 + 40 * 1.6) / 1e6)


def test_items_are_matched_by_content_when_the_posted_indexes_are_another_nodes(both, runs):
    execution = Execution().agent(Item(), Item("Hello", "Hi there.", [], tokens=70))
    elsewhere = {"node": "Format", "node_run": 3, "item_index": 0, "question": None}
    hello = execution.body(item_index=1) | elsewhere | {"tag": "hello"}
    order = execution.body() | elsewhere | {"tag": "order", "output": f"<p>{ANSWER}</p>"}
    both(execution, hello, order)

    assert sorted(runs("metadata ->> 'tag', input_tokens")) == [("hello", 70), ("order", 500)]


def test_equal_answers_in_a_loop_are_matched_by_their_pass(both, runs):
    execution = Execution().agent(Item(tools=[], tokens=70)).agent(Item(tools=[], tokens=90))
    both(execution, execution.body(node_run=1, tag="second"))

    assert runs("metadata ->> 'tag', input_tokens") == [(None, 70), ("second", 90)]


def test_the_error_workflows_post_is_the_executions_failed_run(both, runs):
    execution = Execution(status="error").agent().agent(Item("Again?", None, error="Model down"), stops=True)
    both(execution, {"execution_id": "41", "workflow_id": "wf1", "node": "AI Agent", "error": "Model down"})

    assert sorted(runs("input, error, tools, input_tokens")) == [
        ("Again?", "Model down", ["Order_Lookup"], 200),
        (QUESTION, None, ["Order_Lookup"], 500),
    ]


def test_another_nodes_failure_is_not_the_agents_run(both, runs):
    both(Execution(status="error").agent(), {"execution_id": "41", "node": "Send mail", "error": "No route"})

    assert set(runs("node, input_tokens")) == {("AI Agent", 500), ("Send mail", None)}


def test_posted_true_counts_are_kept_over_the_executions_estimates(both, runs):
    execution = Execution().agent(counts="tokenUsageEstimate")
    both(
        execution, execution.body(model_calls=[{"model": "gpt-4.1", "input_tokens": 900, "output_tokens": 9}])
    )

    assert runs("usage, input_tokens") == [("complete", 900)]


def test_a_failure_that_the_steps_hid_is_found(post, sync, query):
    execution = Execution().agent(
        Item(answer="I cannot tell.", tools=[Tool(error="Token expired")]), version=2.2
    )
    post(execution.body())
    assert query("SELECT failed FROM flight_log") == [{"failed": None}]
    sync(execution)

    assert query("SELECT failed, duration_ms FROM flight_log") == [{"failed": True, "duration_ms": 7}]
    [incident] = query("SELECT kind, summary FROM incidents")
    assert incident["kind"] == "tool_failed"
    assert "Token expired" in incident["summary"]


def test_an_incident_that_sync_disproves_closes_and_the_first_assessment_stays(post, sync, query, flightlog):
    quoting, silent = Execution(41).agent(Item(answer="You have 30 days.")), Execution(42).agent(steps=False)
    assert [post(each.body()).json["status"] for each in (quoting, silent)] == ["flagged", "unchecked"]
    sync(quoting, silent)

    assert {row["state"] for row in query("SELECT state FROM incidents")} == {"resolved"}
    history = query("SELECT status FROM assessment ORDER BY run_id, version")
    assert [row["status"] for row in history] == ["flagged", "clean", "unchecked", "clean"]
    flightlog("verify")


def test_reading_executions_again_adds_nothing(post, sync, n8n, flightlog, query):
    posted = Execution(41).agent()
    post(posted.body())
    sync(posted, Execution(42).agent())
    before = query("SELECT * FROM assessment ORDER BY run_id, version")
    flightlog("connect", n8n.url, FLIGHTLOG_N8N_API_KEY=KEY)

    assert "executions read: 2; new runs: 0; posted runs completed: 0" in sync().output
    assert query("SELECT * FROM assessment ORDER BY run_id, version") == before


def test_a_post_for_an_execution_that_sync_passed_without_seeing_is_completed(post, sync, runs):
    sync(Execution(42).agent())
    hidden = Execution(41).agent()
    post(hidden.body())
    sync(hidden)

    assert runs("origin, usage") == [("post", "complete"), ("sync", "complete")]


def test_posts_at_the_same_moment_as_sync_make_one_run_each(db, n8n, sync, runs):
    executions = [Execution(id).agent() for id in range(1, 41)]
    app = create_app(db, "http://flightlog.test")

    def post(execution):
        headers = {"Authorization": f"Bearer {INGEST_KEY}"}
        return (
            app.test_client().post("/v1/runs", json=execution.body(tag="posted"), headers=headers).status_code
        )

    with ThreadPoolExecutor(4) as pool:
        replies = []

        def post_once_sync_reads(path, query):
            if query.get("includeData") and not replies:
                replies.extend(pool.submit(post, each) for each in executions for _ in range(2))

        n8n.fault = post_once_sync_reads
        sync(*executions)

    assert {reply.result() for reply in replies} <= {200, 201}
    assert runs("metadata ->> 'tag', input_tokens") == 40 * [("posted", 500)]


def test_an_erased_run_gains_its_usage_and_keeps_its_verdict_but_no_text(post, sync, flightlog, runs, query):
    posted = Execution(41).agent(Item(answer="It came to $999."))
    post(posted.body(node="Format"))
    flightlog("erase", "--session", "chat-1", "--yes")
    unposted = Execution(42).agent()
    sync(posted, unposted)

    assert post(unposted.body()).status_code == 200
    assert runs("input, output, audit_note, audit_status, input_tokens") == [
        (None, None, None, "flagged", 500),
        (None, None, None, "clean", 500),
    ]
    assert query("SELECT kind, state FROM incidents") == [{"kind": "unsupported_number", "state": "open"}]
    assert query("SELECT 1 FROM content UNION ALL SELECT 1 FROM step") == []
    flightlog("verify")


def test_a_workflow_whose_steps_only_sync_supplies_alerts_once_and_not_on_every_run(post, sync, query):
    for number in (41, 42, 43):
        execution = Execution(number).agent(steps=False)
        post(execution.body())
        assert query("SELECT state FROM incidents") == [{"state": "open"}]
        sync(execution)
    assert query("SELECT kind FROM finding WHERE announces") == [{"kind": "steps_missing"}]
