"""Own prices, the cost views and `flightlog costs`."""

import json
from datetime import date
from decimal import Decimal
from itertools import count, product

import pytest

from receiver.jobs.seal import seal
from tests.bodies import a_run, step


@pytest.fixture
def spend(post):
    ids = count(1)

    def spend(model="gpt-4.1-mini", input=1000, output=100, call=None, **fields):
        calls = [{"model": model, "input_tokens": input, "output_tokens": output, **(call or {})}]
        body = {"execution_id": next(ids), "sent_at": "2026-03-10T12:00:00Z", "model_calls": calls}
        return post(a_run(**body | fields)).json

    return spend


@pytest.fixture
def costs(flightlog):
    def costs(*options, show):
        rows = json.loads(flightlog("costs", "--json", *options).stdout, parse_float=Decimal)
        return [tuple(row[name] for name in show.split()) for row in rows]

    return costs


def test_an_own_price_applies_to_past_runs_until_it_is_removed(db, spend, flightlog, query):
    spend("GPT-4.1-mini", 17_903, 0, {"cached_tokens": 17_817})
    seal(db)
    both = "SELECT total_cost FROM run_log UNION SELECT total_cost FROM cost_by_month"
    flightlog("prices", "set", "openai/gpt-4.1-mini", "--input", "1.00", "--cached", "$0.10", "--output", 2)

    assert query(both) == [{"total_cost": Decimal("0.0018677")}]
    assert json.loads(flightlog("prices", "list", "--json").stdout)[0]["model"] == "gpt-4.1-mini"
    flightlog("prices", "remove", "gpt-4.1-mini-2025-04-14")
    assert query(both) == [{"total_cost": Decimal("0.0018161")}]


def test_a_new_price_leaves_every_other_total_as_it_was(db, spend, flightlog, query):
    for model, workflow, day in product(
        ("gpt-4.1", "house"), ("A", None), ("01T23:30", "02T00:30", "20T12:00")
    ):
        if model == "gpt-4.1" or day < "20":
            spend(model, workflow_name=workflow, sent_at=f"2026-03-{day}:00Z")
    flightlog("costs", FLIGHTLOG_TIMEZONE="Pacific/Auckland")
    seal(db)
    spend("house")  # not yet sealed
    flightlog("prices", "set", "house", "--input", 1, "--output", 2)

    totals = "SELECT workflow_name, {} AS runs, sum(total_cost) FROM {} GROUP BY 1 ORDER BY 1"
    assert query(totals.format("sum(runs)", "cost_by_month")) == query(
        totals.format("count(total_cost)", "run_log")
    )


def test_the_providers_own_cost_wins(spend, flightlog):
    flightlog("prices", "set", "gpt-4.1-mini", "--input", 9, "--output", 9)

    assert spend(call={"cost_usd": "0.0042"})["cost_usd"] == 0.0042


def test_no_price_or_no_usage_is_unknown_and_counted_with_what_to_do(spend, flightlog, costs):
    assert spend("house-model:8b")["cost_usd"] is None
    assert spend(model_calls=None)["input_tokens"] is None

    [(cost, incomplete, advice)] = costs(show="total_cost incomplete_runs advice")
    assert (cost, incomplete) == (None, 2)
    assert "flightlog prices set" in advice
    assert "flightlog connect" in advice
    assert "Cost: unknown. Incomplete runs: 2." in flightlog("costs").output
    flightlog("prices", "set", "house-model:8b", "--input", 0, "--output", 0)
    assert costs(show="total_cost incomplete_runs") == [(0, 1)]


def test_months_are_cut_in_the_logs_time_zone(spend, flightlog, query):
    spend(sent_at="2026-01-31T23:30:00-05:00")
    by_session = ["costs", "--by", "session", "--month", "2026-01"]

    assert "chat-1" not in flightlog(*by_session).output
    assert "chat-1" in flightlog(*by_session, FLIGHTLOG_TIMEZONE="America/New_York").output
    assert query("SELECT month FROM cost_by_month") == [{"month": date(2026, 1, 1)}]


def test_costs_sums_by_month_workflow_model_and_session(db, spend, costs):
    spend()
    spend(sent_at="2026-04-01T00:00:00Z")
    seal(db)
    spend(
        "gpt-4.1",
        workflow_id="wf2",
        workflow_name="Sales",
        session_id="chat-2",
        sent_at="2026-04-02T00:00:00Z",
    )
    mini, large = Decimal("0.00056"), Decimal("0.0028")

    assert costs(show="month workflow_name total_cost") == [
        ("2026-04-01", "Sales", large),
        ("2026-04-01", "Support agent", mini),
        ("2026-03-01", "Support agent", mini),
    ]
    assert costs("--by", "workflow", show="workflow_id runs total_cost") == [
        ("wf2", 1, large),
        ("wf1", 2, 2 * mini),
    ]
    assert costs("--by", "model", "--month", "2026-03", show="model calls input_tokens") == [
        ("gpt-4.1-mini", 1, 1000)
    ]
    assert costs("--by", "session", show="session_id total_cost") == [("chat-2", large), ("chat-1", 2 * mini)]
    assert costs("--by", "session", "--limit", 1, show="session_id") == [("chat-2",)]
    assert costs("--session", "chat-1", "--workflow", "Support agent", show="runs") == [(2,)]


def test_the_demo_counts_only_when_asked_for(flightlog, costs):
    flightlog("demo")

    assert costs(show="project") == []
    assert set(costs("--project", "demo", show="project")) == {("demo",)}


def test_tool_stats_counts_calls_failures_and_unknown_outcomes(spend, query):
    spend(intermediate_steps=[step(), step(observation='[{"error":"denied"}]'), step(observation="")])

    assert query("SELECT day, calls, failures, unknown_outcomes FROM tool_stats") == [
        {"day": date(2026, 3, 10), "calls": 3, "failures": 1, "unknown_outcomes": 1}
    ]


def test_a_price_that_is_no_amount_is_refused_with_an_example(flightlog):
    for amount in ("-1", "NaN", "0,40"):
        refused = flightlog("prices", "set", "m", "--input", amount, "--output", 1, check=False)
        assert (refused.exit_code, "such as 0.40" in refused.output) == (2, True)
