import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from receiver.intake.body import MAX_BYTES
from tests.bodies import a_run, step


def kinds(reply):
    return [finding["kind"] for finding in reply.json["findings"]]


def read_every_view(query):
    views = query("SELECT viewname FROM pg_views WHERE schemaname = 'agent_audit_log'")
    return {view["viewname"]: query(f"SELECT v::text FROM {view['viewname']} v") for view in views}


def test_a_run_is_stored_with_each_of_its_tool_calls(post, query):
    steps = [step(), step("Calculator", {"input": "184.5*1.2"}, "221.4")]
    answer = "🙂 It is $221.40, and delivery is $7.95."
    reply = post(a_run(output=answer, question="A-1042 with 20% tax?", intermediate_steps=steps, tier="gold"))

    assert (reply.status_code, reply.json["status"]) == (201, "flagged")
    (number,) = reply.json["unsupported_numbers"]
    assert "7.95" in number["text"] == answer[number["start"] : number["end"]]
    assert "error" not in reply.json
    assert query("SELECT step_index, tool_name, tool_input, failed FROM flight_log ORDER BY 1") == [
        {"step_index": 1, "tool_name": "Order_Lookup", "tool_input": '{"input":"A-1042"}', "failed": False},
        {"step_index": 2, "tool_name": "Calculator", "tool_input": '{"input":"184.5*1.2"}', "failed": False},
    ]
    (row,) = query("SELECT * FROM run_log")
    assert (row["output"], row["metadata"], row["tokens"], row["total_cost"]) == (
        answer,
        {"tier": "gold"},
        None,
        None,
    )
    assert query("SELECT kind, state, runs FROM incidents") == [
        {"kind": "unsupported_number", "state": "open", "runs": 1}
    ]


def test_a_retried_post_is_stored_once(post, query):
    bodies = [a_run(sent_at=f"2026-05-01T10:00:0{second}Z", attempt=second) for second in range(5)]
    with ThreadPoolExecutor(5) as senders:
        replies = list(senders.map(post, bodies))
    assert sorted(reply.status_code for reply in replies) == [200, 200, 200, 200, 201]
    assert len({json.dumps(reply.json | {"duplicate": None}) for reply in replies}) == 1
    assert len(query("SELECT 1 FROM run_log")) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"output": "Another."},
        {"item_index": 1},
        {"intermediate_steps": []},
        {"workflow_id": "wf2"},
        {"error": "x"},
    ],
)
def test_different_content_in_one_execution_is_kept(post, change):
    assert [post(a_run()).status_code, post(a_run(**change)).status_code] == [201, 201]


def test_one_execution_id_in_two_projects_is_two_runs(post, flightlog, query):
    key = flightlog("keys", "add", "n8n", "--role", "ingest", "--project", "client").stdout.strip()
    post(a_run())
    post(a_run(), key=key)
    assert {row["project"] for row in query("SELECT project FROM run_log")} == {"default", "client"}


def test_a_run_with_neither_output_nor_error_is_an_agent_error(post):
    assert kinds(post(a_run(output=None, intermediate_steps=None))) == ["agent_error"]


def test_the_max_iterations_sentence_is_an_agent_error(post):
    assert kinds(post(a_run(output="Agent stopped due to max iterations."))) == ["agent_error"]


@pytest.mark.parametrize(
    "observation",
    [
        'There was an error: "No carrier"',
        "I don't know how to do that.",
        '[{"response":"I don\'t know how to do that."}]',
        "Refund is not a valid tool, try another one.",
    ],
)
def test_n8ns_own_failure_texts_are_failed_calls(post, query, observation):
    assert kinds(post(a_run(output="Sorry.", intermediate_steps=[step(observation=observation)]))) == [
        "tool_failed"
    ]
    assert query("SELECT failed FROM flight_log") == [{"failed": True}]


def test_unreported_steps_are_not_no_tool(post, query):
    reply = post(a_run(output="Your total is 318.40", intermediate_steps=None))
    post(a_run(execution_id="42", output="Hello.", intermediate_steps=[]))
    assert (reply.json["status"], kinds(reply), reply.json["unsupported_numbers"]) == (
        "unchecked",
        ["steps_missing"],
        [],
    )
    assert query("SELECT step_index, tool_name FROM flight_log ORDER BY execution_id") == [
        {"step_index": 0, "tool_name": "unknown"},
        {"step_index": 0, "tool_name": "none"},
    ]


@pytest.mark.parametrize(
    "steps", ["[object Object]", " [object Object],[object Object]", [{"x": 1}], 7, "{{ x }}"]
)
def test_steps_that_cannot_be_read_are_unchecked_with_the_fix(post, query, steps):
    reply = post(a_run(intermediate_steps=steps))
    assert (reply.status_code, reply.json["status"]) == (201, "unchecked")
    assert "Using JSON" in reply.json["findings"][0]["message"]
    assert query("SELECT metadata FROM run_log") == [{"metadata": {"intermediate_steps": steps}}]


def renamed(body, rename):
    return {rename(name): value for name, value in body.items()}


CLEAN = a_run(item_index=2)
SAME_BODY = {
    "steps as a string": CLEAN | {"intermediate_steps": json.dumps(CLEAN["intermediate_steps"])},
    "encoded twice": json.dumps(json.dumps(CLEAN)),
    "in a list of one": [CLEAN],
    "byte-order mark": json.dumps(CLEAN).encode("utf-8-sig"),
    "other line ends": json.dumps(CLEAN, indent=2).replace("\n", "\r\n"),
    "upper case": renamed(CLEAN, str.upper),
    "camel case": renamed(CLEAN, lambda name: name.title().replace("_", "").replace("Question", "chatInput")),
    "numbers as text and text as numbers": CLEAN | {"item_index": " 2", "execution_id": 41},
    "nulls and blanks": CLEAN | {"error": "", "node_run": "", "model_calls": None, "sessionId": None},
}


@pytest.mark.parametrize("body", SAME_BODY.values(), ids=SAME_BODY)
def test_a_body_as_people_produce_it_is_the_same_run(post, body):
    first, second = post(body), post(CLEAN)
    assert (first.status_code, first.json["status"], second.status_code) == (201, "clean", 200)


@pytest.mark.parametrize(
    "sent_at",
    [
        "2026-03-25T09:30:00-05:00",
        "2026-03-25 14:30:00 UTC",
        "2026/03/25 14:30 Z",
        "25.03.2026 15:30 +0100",
        "Wed, 25 Mar 2026 14:30:00 GMT",
        "Wed Mar 25 2026 09:30:00 GMT-0500 (Central Daylight Time)",
        1774449000,
        "1774449000000",
    ],
)
def test_a_time_is_read_in_any_spelling_with_one_meaning(post, query, sent_at):
    post(a_run(sent_at=sent_at))
    assert query("SELECT extract(epoch FROM logged_at)::bigint AS at FROM run_log") == [{"at": 1774449000}]


def nested(levels):
    return '{"execution_id": "1", "context": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"


REFUSED = {
    "no id": ({"output": "Hi"}, 422, "{{ $execution.id }}"),
    "an expression left as text": (a_run(execution_id="{{ $execution.id }}"), 422, "Expression"),
    "an object for an id": (a_run(session_id={"id": 1}), 422, "session_id"),
    "a time with no zone": (a_run(sent_at="2026-03-25 14:30"), 422, "time zone"),
    "a day or a month": (a_run(sent_at="01/02/2026 10:00 UTC"), 422, "more than one day"),
    "not a time": (a_run(sent_at="soon"), 422, "sent_at"),
    "a negative count": (a_run(model_calls=[{"input_tokens": -1}]), 422, "model_calls[0].input_tokens"),
    "one or a thousand": (a_run(model_calls=[{"input_tokens": "1.000"}]), 422, "separators"),
    "an unknown severity": (a_run(findings=[{"severity": "bad"}]), 422, "flagged"),
    "two runs": ([a_run(), a_run()], 422, "one run a request"),
    "broken JSON": ('{"execution_id": "1",', 400, "line 1"),
    "empty": ("", 400, "empty"),
    "not UTF-8": ('{"execution_id": "é"}'.encode("latin-1"), 400, "UTF-8"),
    "101 levels": (nested(101), 422, "100 levels"),
    "100,000 levels": (nested(100_000), 422, "100 levels"),
    "2,001 steps": (a_run(intermediate_steps=[step()] * 2001), 422, "2,000"),
}


@pytest.mark.parametrize(("body", "status", "fix"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_the_cause_and_keeps_the_body(post, query, body, status, fix):
    reply = post(body)
    assert (reply.status_code, reply.content_type) == (status, "application/problem+json")
    assert fix in reply.json["detail"]
    (kept,) = query("SELECT reason, body FROM rejected_payloads")
    assert kept["reason"] == reply.json["detail"]
    assert kept["body"] is not None
    assert query("SELECT 1 FROM run_log") == []


def test_a_form_is_refused_and_kept_without_its_secrets(post, query):
    reply = post(
        "execution_id=1&a%5Bpassword%5D=hunter2&b=2", content_type="application/x-www-form-urlencoded"
    )
    assert (reply.status_code, "a form" in reply.json["detail"]) == (400, True)
    assert query("SELECT body FROM rejected_payloads") == [
        {"body": "execution_id=1&a[password]=[masked]&b=2"}
    ]


def test_bodies_at_the_limits_are_stored(post):
    assert post(nested(100)).status_code == 201
    assert post(a_run(question='\\"[{' * 200 + "\\", output="[" * 200)).status_code == 201
    assert post(a_run(intermediate_steps=[step(given={"n": n}) for n in range(2000)])).status_code == 201


def test_a_body_over_the_limit_is_refused_unread(post, query):
    assert post(b" " * (MAX_BYTES + 1)).status_code == 413
    assert query("SELECT body FROM rejected_payloads") == [{"body": None}]


@pytest.mark.parametrize(
    "odd", [r'"a\u0000b"', r'"a\ud83db"', r'"a\udc00\\u0000"', "NaN", r'"{\"n\":\"7\\u0000\"}"']
)
def test_what_postgres_refuses_is_stored_and_readable_in_every_view(post, query, odd):
    fields = [
        "execution_id",
        "session_id",
        "workflow_name",
        "question",
        "output",
        "context",
        "model",
        "extra",
    ]
    body = dict.fromkeys(fields, "@") | {
        "intermediate_steps": [step("@", {"k": "@", "@key": 1}, "@")],
        "findings": [{"kind": "@", "message": "@"}],
        "@key": 1,
    }
    text = json.dumps(body).replace('"@"', odd).replace('"@key"', odd if odd != "NaN" else '"NaN"')
    assert post(text).status_code == 201
    assert len(read_every_view(query)["run_log"]) == 1
    assert len(query("SELECT metadata::jsonb FROM run_log")) == 1


def test_nan_where_a_number_belongs_is_unknown(post):
    nan = float("nan")
    calls = [{"model": "gpt-4.1-mini", "input_tokens": nan, "output_tokens": nan, "cost_usd": nan}]
    reply = post(json.dumps(a_run(item_index=nan, sent_at=nan, model_calls=calls)))
    assert (reply.status_code, reply.json["usage"], reply.json["cost_usd"]) == (201, "unknown", None)


def test_nul_and_a_lone_surrogate_become_the_replacement_character(post, query):
    post(r'{"execution_id": 1, "output": "a\u0000b\ud83d \ud83d\ude00 \\u0000"}')
    assert query("SELECT output FROM run_log") == [{"output": "a\ufffdb\ufffd 😀 \\u0000"}]


def test_digits_are_kept_as_sent(post, query):
    digits = f'{{"n":1e131071,"price":1.10,"id":{"7" * 5000}}}'
    body = json.dumps(a_run(intermediate_steps=[step(given="@", observation="@")], extra="@"))
    assert post(body.replace('"@"', digits)).status_code == 201
    assert query("SELECT tool_input, observation FROM flight_log") == [
        {"tool_input": digits, "observation": digits}
    ]
    assert query("SELECT metadata::text FROM run_log") == [{"metadata": f'{{"extra":{digits}}}'}]


def test_very_long_names_and_large_results_are_stored_whole(post, query, flightlog):
    name = "".join(f"{n * 7919:x}" for n in range(2000))[:10_000]
    image = "iVBORw0KGgo+4250/" * 300_000
    names = dict.fromkeys(
        ["execution_id", "session_id", "workflow_id", "workflow_name", "node", "model"], name
    )
    reply = post(a_run(**names, output="It is 4250.", intermediate_steps=[step(name, observation=image)]))
    assert [number["text"] for number in reply.json["unsupported_numbers"]] == ["4250"]
    flightlog("erase", "--session", "another", "--yes")  # seals, so the totals take the names in too
    assert query("SELECT tool_name, observation FROM flight_log WHERE session_id = %s", [name]) == [
        {"tool_name": name, "observation": image}
    ]
    assert query("SELECT tool_name FROM tool_stats") == [{"tool_name": name}]


def test_a_workflows_own_findings_raise_a_status_and_never_lower_it(post):
    raised = post(a_run(findings=[{"kind": "tone", "severity": "Review", "message": "Curt."}]))
    kept = post(a_run(output="It is $999.10.", findings=[{"kind": "judge", "severity": "clean"}]))
    assert (raised.json["status"], kinds(raised), kept.json["status"]) == ("review", ["tone"], "flagged")


def test_earlier_turns_are_those_of_the_same_workflow_and_session(post):
    post(a_run())
    again = {"question": "How much?", "output": "It was $184.50.", "intermediate_steps": []}
    assert post(a_run(execution_id="42", **again)).json["status"] == "clean"
    assert post(a_run(execution_id="43", session_id="chat-2", **again)).json["status"] == "flagged"
    assert post(a_run(execution_id="44", workflow_id="wf2", **again)).json["status"] == "flagged"


def test_an_invented_number_stays_unsupported_and_a_right_sum_stays_supported(post, query):
    prices = [step(observation={"items": [{"price": 7000}, {"price": 310}]})]
    for session, steps, status in [("right", prices, "clean"), ("invented", [], "flagged")]:
        first = a_run(
            execution_id=session, session_id=session, output="The total is 7,310.", intermediate_steps=steps
        )
        second = first | {"node_run": 1, "output": "As I said, 7,310.", "intermediate_steps": []}
        assert [post(first).json["status"], post(second).json["status"]] == [status, status]
    assert query(
        """SELECT number, supported, earlier_run_id IS NOT NULL AS earlier FROM number_sources
           WHERE execution_id = 'right' ORDER BY logged_at"""
    ) == [{"number": "7,310", "supported": True, "earlier": earlier} for earlier in (False, True)]
