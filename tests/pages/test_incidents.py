import getpass
import json

import pytest

from tests.bodies import a_run, step
from tests.harness import ADMIN_KEY
from tests.pages.reading import Page, sign_in


def invented(**fields):
    return a_run(output="You have 7,310 points and 925 stars.", **fields)


def failing(execution_id, **fields):
    steps = [step("CRM", observation=[{"error": "denied"}])]
    return a_run(execution_id=execution_id, output="Sorry.", intermediate_steps=steps, **fields)


@pytest.fixture
def act(client):
    def act(path, **sent):
        return client.post(f"/v1/incidents/{path}", headers={"Authorization": f"Bearer {ADMIN_KEY}"}, **sent)

    return act


@pytest.fixture(params=["command", "api", "page"])
def close(request, client, act, flightlog):
    """Close incident 1 in each of the three ways. Returns who did it."""

    def close(action, note, facts=()):
        if request.param == "command":
            flightlog("incidents", action, 1, "--note", note, *(f"--known-fact={fact}" for fact in facts))
            return getpass.getuser()
        if request.param == "api":
            reply = act(f"1/{action}", json={"note": note} | ({"known_facts": facts} if facts else {}))
            assert reply.json["note"] == note
        else:
            form = {"csrf": sign_in(client, ADMIN_KEY), "note": note, "known_fact": list(facts)}
            assert client.post(f"/incidents/1/{action}", data=form).location == "/incidents/1"
        return "admin"

    return close


def test_resolving_keeps_who_when_and_why_until_the_fault_comes_back(record, close, query, get):
    record(failing("1"))
    record(invented())
    who = close("resolve", "Renewed the credential.")
    (incident,) = query("SELECT * FROM incidents WHERE state = 'resolved' AND changed_at <= now()")
    assert (incident["changed_by"], incident["note"]) == (who, "Renewed the credential.")
    assert f"Resolved by {who}" in Page(get("/incidents", state="resolved")).text

    record(failing("2"))
    inbox = get("/v1/incidents", state="open").json["incidents"]
    assert [(found["incident_id"], found["runs"]) for found in inbox] == [(1, 2), (2, 1)]


def test_a_dismissed_number_becomes_a_known_fact_of_that_workflow_alone(record, post, close, query):
    def accused(**fields):
        return [number["text"] for number in post(invented(**fields)).json["unsupported_numbers"]]

    record(invented())
    close("dismiss", "It is in the brochure.", ["7,310"])
    assert query("SELECT state FROM incidents") == [{"state": "dismissed"}]
    assert accused(execution_id="42", session_id="other") == ["925"]
    assert accused(workflow_id="wf2") == ["7,310", "925"]


def test_a_dismissed_fault_stays_closed(record, act, query):
    record(failing("1"))
    assert act("1/dismiss").status_code == 200
    record(failing("2"))
    assert query("SELECT state, runs FROM incidents") == [{"state": "dismissed", "runs": 2}]


def test_a_bad_request_to_close_says_why_and_changes_nothing(record, act, query, flightlog):
    record(invented())
    for sent, status, words in [
        ({"json": {"known_facts": ["12"]}}, 422, "choose from 7,310 and 925"),
        ({"json": {"known_facts": ["925"], "note": "x" * 2001}}, 422, "Shorten it"),
        ({"json": {"notes": "x"}}, 422, "notes"),
        ({"data": b'{"note": "\xff"}'}, 422, "JSON"),
        ({"data": "x" * 100_000}, 413, ""),
    ]:
        reply = act("1/dismiss", **sent)
        assert reply.status_code == status and words in reply.json["detail"]
    assert act(f"{10**30}/resolve").status_code == 404
    assert "no incident 99" in flightlog("incidents", "resolve", 99, check=False).stderr
    assert query("SELECT state FROM incidents") == [{"state": "open"}]
    assert not query("SELECT 1 FROM rule")


def test_incidents_are_filtered_and_paged(record, get, act, flightlog):
    record(failing("1", workflow_id="wf2", sent_at="2026-03-01T10:00:00Z"))
    for n in range(2, 6):
        record(invented(execution_id=n))
    act("3/resolve")

    def listed(*options):
        return [
            found["incident_id"] for found in json.loads(flightlog("incidents", "--json", *options).stdout)
        ]

    assert listed() == [5, 4, 2, 1]
    assert listed("--status", "review") == []
    for option in (
        "--workflow=wf2",
        "--tool=CRM",
        "--kind=tool_failed",
        "--until=2026-03-01",
        "--search=crm",
    ):
        assert listed(option) == [1], option
    first = get("/v1/incidents", limit=3).json
    second = get("/v1/incidents", limit=3, cursor=first["next_cursor"]).json
    assert [found["incident_id"] for found in first["incidents"] + second["incidents"]] == [3, 5, 4, 2, 1]
    assert second["next_cursor"] is None
