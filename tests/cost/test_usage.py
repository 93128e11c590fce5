"""Tokens and cost from what a post shows."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest
from genai_prices import Usage, calc_price

from receiver.intake.usage import combined, model_calls
from receiver.jsontext import dump, parse
from receiver.pricing import listed_cost, model_name
from receiver.run import ModelCall
from tests.bodies import a_run, step

DAY = datetime(2026, 3, 1, tzinfo=UTC)


def message(input=200, output=20, id="m1", usage=None, **response):
    counts = {"input_tokens": input, "output_tokens": output, **(usage or {})}
    return {"kwargs": {"id": id, "usage_metadata": counts, "response_metadata": response}}


def calls_in(*messages, configured=None):
    return model_calls(parse(dump([step(message=each) for each in messages])), configured)


def test_parallel_calls_that_carry_one_message_count_it_once_and_the_run_is_partial(post):
    shared = message(model_name="gpt-4.1-mini")
    reply = post(a_run(intermediate_steps=[step(message=shared), step("Stock", message=shared)])).json

    assert (reply["input_tokens"], reply["output_tokens"], reply["usage"]) == (200, 20, "partial")


def test_anthropics_cache_reads_and_writes_have_their_own_prices():
    details = {"input_token_details": {"cache_creation": 1000, "cache_read": 3000}}
    [call] = calls_in(
        message(4100, usage=details, model="claude-haiku-4-5-20251001", model_provider="anthropic")
    )

    assert listed_cost(call, DAY) * 1_000_000 == 100 * 1 + 1250 + 300 + 20 * 5


def test_geminis_thinking_is_output_even_when_the_execution_leaves_it_out():
    [call] = calls_in(message(usage={"total_tokens": 720}), configured="models/gemini-2.5-flash")
    [synced] = combined([ModelCall("models/gemini-2.5-flash", "google", 200, output_tokens=20)], [call])

    assert (synced.output_tokens, synced.reasoning_tokens, synced.provider) == (520, 500, "google")


def test_a_streamed_groq_message_has_its_counts_elsewhere():
    groq = {
        "model": "llama-3.3-70b-versatile",
        "x_groq": {"usage": {"prompt_tokens": 9, "completion_tokens": 2}},
    }

    assert calls_in({"response_metadata": groq}) == [
        ModelCall("llama-3.3-70b-versatile", "groq", 9, output_tokens=2)
    ]


def test_a_name_that_streaming_doubled_is_one_model():
    [call] = calls_in(message(model_name="openai/gpt-4.1-mini" * 2))

    assert call.model == "openai/gpt-4.1-mini"


def test_true_counts_replace_only_the_estimates_that_they_stand_for():
    guesses = [ModelCall("m", None, tokens, output_tokens=1, estimated=True) for tokens in (30, 60)]
    calls = combined(guesses, [ModelCall("m", None, 200, output_tokens=20)])

    assert [(call.input_tokens, call.estimated) for call in calls] == [(200, False), (60, True)]


@pytest.mark.parametrize("name", ["openai/gpt-4.1-mini", "gpt-4.1-mini-2025-04-14", "GPT-4.1-mini"])
@pytest.mark.parametrize("provider", [None, "OpenAI", "openrouter"])
def test_every_spelling_is_one_priced_model(name, provider):
    assert model_name(name, provider) == "gpt-4.1-mini"
    assert listed_cost(ModelCall(name, provider, 1000, output_tokens=100), DAY) == Decimal("0.00056")


@pytest.mark.parametrize("model", ["gemini-2.5-pro", "claude-sonnet-4-5", "o3", "deepseek-chat"])
@pytest.mark.parametrize("tokens", [1000, 200_000, 200_001])
@pytest.mark.parametrize("day", [datetime(2025, 5, 1, 20, tzinfo=UTC), DAY])
def test_a_cost_is_the_librarys_for_that_day_and_tier(model, tokens, day):
    usage = Usage(input_tokens=tokens, cache_read_tokens=400, output_tokens=70)
    call = ModelCall(model, None, tokens, cached_tokens=400, output_tokens=70)

    assert listed_cost(call, day) == calc_price(usage, model, genai_request_timestamp=day).total_price
