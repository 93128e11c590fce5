"""Token counts in the model messages that Agent 1.x and 2.x attach to their steps."""

from collections.abc import Iterator
from typing import Any

from receiver.intake.fields import count, decimal
from receiver.intake.steps import member
from receiver.jsontext import as_text, parse
from receiver.run import ModelCall

# Where each count may be, in order of trust. LangChain's usage_metadata comes first; the rest are the
# providers' own replies. usage_metadata always counts cached tokens as part of the input.
_RAW = (("response_metadata", "usage"), ("response_metadata", "x_groq", "usage"))
_PLACES = {
    "input_tokens": [
        ("usage_metadata", "input_tokens"),
        ("response_metadata", "tokenUsage", "promptTokens"),
        *((*raw, "prompt_tokens") for raw in _RAW),
    ],
    "output_tokens": [
        ("usage_metadata", "output_tokens"),
        ("response_metadata", "tokenUsage", "completionTokens"),
        *((*raw, "completion_tokens") for raw in _RAW),
    ],
    "cached_tokens": [
        ("usage_metadata", "input_token_details", "cache_read"),
        *((*raw, "prompt_tokens_details", "cached_tokens") for raw in _RAW),
    ],
    "cache_write_tokens": [("usage_metadata", "input_token_details", "cache_creation")],
    "reasoning_tokens": [
        ("usage_metadata", "output_token_details", "reasoning"),
        *((*raw, "completion_tokens_details", "reasoning_tokens") for raw in _RAW),
    ],
}


def model_calls(steps: list[dict[str, Any]], configured: str | None) -> list[ModelCall]:
    """The calls that the steps show. The final one is never among them."""
    calls = []
    seen: set[str] = set()
    for message, model in _messages(steps, configured):
        # Parallel tool calls may each carry the one message that asked for them.
        identity = as_text(message.get("id") or message)
        if identity not in seen and (call := _model_call(message, model)):
            seen.add(identity)
            calls.append(call)
    return calls


def _messages(steps: list[Any], model: str | None) -> Iterator[tuple[dict[str, Any], str | None]]:
    for step in steps:
        log = member(member(step, "action"), "messageLog")
        for message in log if isinstance(log, list) else ():
            message = message.get("kwargs", message) if isinstance(message, dict) else None
            if isinstance(message, dict) and (
                message.get("usage_metadata") or message.get("response_metadata")
            ):
                yield message, model
        yield from _messages(_inner_steps(member(step, "observation")), None)


def _inner_steps(observation: Any) -> list[Any]:
    """An agent used as a tool returns its own steps."""
    if not (isinstance(observation, str) and '"intermediateSteps"' in observation):
        return []
    try:
        items = parse(observation)
    except ValueError:
        return []
    lists = [member(item, "intermediateSteps") for item in (items if isinstance(items, list) else [items])]
    return [step for steps in lists if isinstance(steps, list) for step in steps]


def _model_call(message: dict[str, Any], configured: str | None) -> ModelCall | None:
    counts: dict[str, Any] = {
        name: next((found for path in paths if (found := count(_at(message, path))) is not None), None)
        for name, paths in _PLACES.items()
    }
    if not counts["input_tokens"]:
        return None
    names = (_at(message, ("response_metadata", key)) for key in ("model_name", "model"))
    cost = decimal(_at(message, ("response_metadata", "usage", "cost")))
    return ModelCall(
        model=next((name for name in names if name and isinstance(name, str)), configured),
        provider=_provider(message),
        reported_cost=cost,
        **counts,
    )


def _provider(message: dict[str, Any]) -> str | None:
    if _at(message, ("response_metadata", "x_groq")):
        return "groq"
    provider = _at(message, ("response_metadata", "model_provider"))
    # LangChain says "openai" for every service that speaks OpenAI's protocol.
    return provider if isinstance(provider, str) and provider != "openai" else None


def _at(value: Any, path: tuple[str, ...]) -> Any:
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value
