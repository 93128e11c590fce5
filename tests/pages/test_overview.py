from receiver.jobs.seal import seal
from receiver.store.database import Database
from receiver.web.app import create_app
from tests import harness
from tests.bodies import a_run, step
from tests.pages.reading import Page


def priced(execution_id, dollars, **fields):
    calls = [{"model": "house-model", "input_tokens": 10, "output_tokens": 5, "cost_usd": dollars}]
    return a_run(execution_id=execution_id, model_calls=calls, **fields)


def test_the_overview_sums_sealed_and_unsealed_runs_and_says_what_is_unknown(record, get, db):
    record(priced(1, 1.25))
    record(priced(2, 50, sent_at="2020-01-01T00:00:00Z"))
    seal(db)
    record(priced(3, 2, output="Sorry.", intermediate_steps=[step(observation=[{"error": "denied"}])]))
    record(a_run(execution_id=4, workflow_name="Unpriced", intermediate_steps=None))
    text = Page(get("/")).text
    assert "Runs3" in text and "Flagged 1Review 0Unchecked 1Clean 1" in text
    assert "Cost$3.25 1 run not fully known" in text and "Unpriced unknown" in text
    assert "house-model $3.25" in text and "Order_Lookup 50.0%" in text


def test_sample_runs_count_only_when_chosen_or_alone(record, get, new_key):
    record(priced(1, 40), key=new_key("ingest", "demo"))
    assert "Cost$40.00" in Page(get("/")).text
    assert "Waiting for the first run" in Page(get("/setup")).text
    record(priced(1, 2))
    assert "Cost$2.00" in Page(get("/")).text
    assert "Cost$40.00" in Page(get("/", project="demo")).text


def test_with_no_runs_set_up_comes_first_and_then_shows_what_was_heard_and_refused(get, post, record):
    assert get("/").location == "/setup"
    post({"question": "no id"})
    text = Page(get("/setup")).text
    assert '"http://flightlog.test/v1/runs"' in text and "execution_id is missing" in text
    assert get("/setup/news").json["run_id"] is None
    run_id = record(a_run())
    assert get("/setup/news").json["run_id"] == run_id
    assert "Support agent 1 just now" in Page(get("/setup")).text


def test_set_up_shows_the_state_of_sync_and_channels_to_their_project_and_no_secret(
    get, flightlog, query, new_key
):
    flightlog("channels", "add", "webhook", "http://127.0.0.1:9/hook/s3cret")
    query("UPDATE channel SET broken = true, problem = 'It answered 404.'")
    query(
        """INSERT INTO n8n (project_id, url, api_key, failing_since, problem)
           VALUES (1, 'http://n8n.test', 's3cret', now(), 'n8n refused the key.')"""
    )
    text = Page(get("/setup")).text
    assert "Broken Webhook" in text and "It answered 404." in text
    assert "Failing http://n8n.test n8n refused the key." in text and "s3cret" not in text
    other = Page(get("/setup", new_key("read", "other"))).text
    assert "404" not in other and "n8n.test" not in other


def test_a_page_says_so_when_postgres_is_away():
    away = Database(f"postgresql://127.0.0.1:{harness.free_port()}/none", patience=0.1)
    reply = create_app(away, "http://flightlog.test").test_client().get("/runs")
    away.close()
    assert "Postgres is down" in Page(reply, 503).text
