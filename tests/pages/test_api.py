import json
from decimal import Decimal

import msgspec
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from receiver.store import run_log
from tests.bodies import a_run, step
from tests.harness import ADMIN_KEY

CALLS = [{"model": "gpt-4.1-mini", "input_tokens": 1000, "output_tokens": 50}]
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


def test_a_run_and_an_incident_hold_their_views_columns(record, get, query):
    run_id = record(a_run(output="It came to 7,310.", model_calls=CALLS, shop="north"))
    for view, path in [("run_log", f"/v1/runs/{run_id}"), ("incidents", "/v1/incidents/1")]:
        (row,) = query(f"SELECT * FROM {view}")
        expected = json.loads(msgspec.json.Encoder(decimal_format="number").encode(row))
        one, (listed,) = get(path).json, get(path.rpartition("/")[0]).json[path.split("/")[2]]
        assert one == listed
        assert {name: one[name] for name in expected} == expected


def test_the_api_show_and_json_lines_give_the_same_run_with_its_digits_as_sent(post, get, flightlog):
    run_id = post('{"execution_id": 1, "output": "Hello", "big": 1e131071, "price": 1.10}').json["run_id"]
    texts = [
        get(f"/v1/runs/{run_id}").text,
        get(f"/runs/{run_id}.json").text,
        flightlog("show", run_id, "--json").stdout,
        flightlog("export", "--format", "jsonl").stdout,
    ]
    first, *others = (json.loads(text, parse_float=Decimal) for text in texts)
    assert others == [first] * 3
    assert [str(value) for value in first["metadata"].values()] == ["1E+131071", "1.10"]
    assert first["total_cost"] is None and first["actions"] is None


def test_a_cursor_walks_every_run_once_while_new_ones_arrive(record, get):
    ids = [record(a_run(execution_id=n, sent_at="2026-03-01T10:00:00Z")) for n in range(7)]
    seen, cursor = [], ""
    while cursor is not None:
        page = get("/v1/runs", limit=3, cursor=cursor).json
        seen += [run["run_id"] for run in page["runs"]]
        cursor = page["next_cursor"]
        record(a_run(execution_id=f"new {len(seen)}"))
    assert seen == sorted(ids, reverse=True)


def test_a_page_of_large_runs_ends_early_and_loses_none(record, get, flightlog, monkeypatch):
    monkeypatch.setattr(run_log, "PAGE_CHARACTERS", 15_000)
    for n in range(5):
        record(a_run(execution_id=n, intermediate_steps=[step(observation="word " * 2000)]))
    page = get("/v1/runs").json
    assert len(page["runs"]) == 2 and page["next_cursor"]
    lines = flightlog("export", "--format", "jsonl").stdout.splitlines()
    assert [json.loads(line)["execution_id"] for line in lines] == list("43210")


def test_the_spec_names_every_route_of_the_api_and_every_field_of_a_run(client, record, get):
    spec = client.get("/openapi.json").json
    served = {rule.rule for rule in client.application.url_map.iter_rules() if rule.rule.startswith("/v1/")}
    assert len(served) == len(spec["paths"].keys() - {"/healthz"})
    run = get(f"/v1/runs/{record(a_run())}").json
    assert run.keys() == spec["components"]["schemas"]["Run"]["properties"].keys()


def test_schemathesis_finds_no_500_and_no_reply_that_breaks_the_spec(client, record, flightlog):
    run_id = record(a_run(output="It came to 7,310, not $184.50.", model_calls=CALLS, shop="north"))
    record(a_run(execution_id="42", session_id="gone", intermediate_steps=None))
    record(a_run(execution_id="43", session_id="gone"))
    flightlog("erase", "--session", "gone", "--yes")
    schema = schemathesis.openapi.from_wsgi("/openapi.json", client.application)
    schema.validate()
    headers, answered = {"Authorization": f"Bearer {ADMIN_KEY}"}, set()

    def send(case):
        reply = case.call_and_validate(headers=headers, checks=CHECKS)
        if reply.status_code < 300:
            answered.add(case.operation.label)

    operations = [result.ok() for result in schema.get_all_operations()]
    for operation in operations:
        known = {"run_id": run_id, "incident_id": 1}
        path = {name: value for name, value in known.items() if name in operation.path}
        if operation.label != "POST /v1/runs":
            send(operation.Case(path_parameters=path))
        for mode in schemathesis.GenerationMode:
            if operation.path != "/healthz":
                explore = given(case=operation.as_strategy(generation_mode=mode))(send)
                options = settings(
                    max_examples=10, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
                )
                options(explore)()
    assert answered == {operation.label for operation in operations}
