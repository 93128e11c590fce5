import pytest

from tests.bodies import a_run
from tests.harness import ADMIN_KEY


def test_a_missing_or_unknown_key_gets_401_and_nothing_is_kept(client, post, query):
    assert client.post("/v1/runs", json=a_run()).status_code == 401
    assert post("not JSON", key="wrong").status_code == 401
    assert query("SELECT 1 FROM run UNION ALL SELECT 1 FROM rejection") == []


def test_a_read_key_cannot_post_and_an_admin_key_can(post, flightlog):
    key = flightlog("keys", "add", "grafana", "--role", "read").stdout.strip()
    assert [post(a_run(), key=key).status_code, post(a_run(), key=ADMIN_KEY).status_code] == [403, 201]


@pytest.mark.parametrize("body", [a_run(execution_id="42"), a_run(), "not JSON"])
def test_a_revoked_key_stops_at_once(post, flightlog, body):
    assert post(a_run()).status_code == 201
    flightlog("keys", "revoke", "n8n")
    assert post(body).status_code == 401


def test_a_key_is_stored_hashed_and_never_listed(flightlog, query):
    key = flightlog("keys", "add", "second", "--role", "ingest").stdout.strip()
    listing = flightlog("keys", "list").stdout
    assert "second" in listing
    assert key not in listing + str(query("SELECT * FROM api_key"))
    assert "already" in flightlog("keys", "add", "second", "--role", "read", check=False).stderr


def test_a_known_fact_holds_for_its_workflow_from_the_next_run_until_it_is_removed(post, flightlog):
    def status(execution, **fields):
        return post(
            a_run(execution_id=execution, output="Call 020 7946 0958.", session_id=None, **fields)
        ).json["status"]

    assert status("1") == "flagged"
    flightlog("rules", "fact", "020 7946 0958", "--workflow", "support agent")
    assert [status("2"), status("3", workflow_id="wf2", workflow_name="Other")] == ["clean", "flagged"]
    flightlog("rules", "remove", 1)
    assert status("4") == "flagged"


def test_a_topic_can_require_a_tool_and_a_check_can_be_turned_off(post, flightlog):
    flightlog("rules", "require", "refund", "Refund_Policy", "--workflow", "wf1")
    flightlog("rules", "off", "unsupported_number")
    reply = post(a_run(question="Can I get a refund?", output="Yes, within 45 days."))
    assert [finding["kind"] for finding in reply.json["findings"]] == ["required_tool_missing"]
