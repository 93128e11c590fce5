"""Token counts in the model messages that Agent 1.x and 2.x attach to their steps."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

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
_DETAILS = ("cached_tokens", "cache_write_tokens", "reasoning_tokens", "reported_cost")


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
        name: next((found for path in paths if (found := count(at(message, path))) is not None), None)
        for name, paths in _PLACES.items()
    }
    if not counts["input_tokens"]:
        return None
    # Gemini's thinking is billed as output, but LangChain counts it only in the total.
    total = count(at(message, ("usage_metadata", "total_tokens"))) or 0
    if (unlisted := total - counts["input_tokens"] - (counts["output_tokens"] or 0)) > 0:
        counts["output_tokens"], counts["reasoning_tokens"] = total - counts["input_tokens"], unlisted
    names = (at(message, ("response_metadata", key)) for key in ("model_name", "model"))
    cost = decimal(at(message, ("response_metadata", "usage", "cost")))
    return ModelCall(
        model=next((single(name) for name in names if name and isinstance(name, str)), configured),
        provider=_provider(message),
        reported_cost=cost,
        **counts,
    )


def _provider(message: dict[str, Any]) -> str | None:
    if at(message, ("response_metadata", "x_groq")):
        return "groq"
    provider = at(message, ("response_metadata", "model_provider"))
    if provider == "google-genai":
        return "google"
    # LangChain says "openai" for every service that speaks OpenAI's protocol.
    return provider if isinstance(provider, str) and provider != "openai" else None


def single(name: str) -> str:
    """LangChain joins the chunks of a streamed reply, and with them each copy of the model's name."""
    return name[: (name + name).find(name, 1)]


def at(value: Any, path: tuple[str | int, ...]) -> Any:
    for key in path:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and isinstance(key, int) and key < len(value):
            value = value[key]
        else:
            return None
    return value


def combined(calls: Sequence[ModelCall], known: Sequence[ModelCall]) -> list[ModelCall]:
    """All of a run's `calls`, with what `known` adds about some of them. No call is added."""
    result, spare, guessed = list(calls), [call for call in known if not call.estimated], []

    def take(index: int, other: ModelCall) -> None:
        call = result[index]
        spare.remove(other)
        result[index] = replace(
            other,
            model=other.model or call.model,
            provider=call.provider or other.provider,
            **{name: getattr(call, name) for name in _DETAILS if getattr(other, name) is None},
        )

    for index, call in enumerate(calls):
        if call.estimated or call.input_tokens is None:
            guessed.append(index)
        elif other := next((other for other in spare if _same_counts(call, other)), None):
            take(index, other)
    for index in guessed:
        if other := next((other for other in spare if _same_model(calls[index], other)), None):
            take(index, other)
    return result


def _same_counts(call: ModelCall, other: ModelCall) -> bool:
    # An execution leaves Gemini's thinking out.
    outputs = other.output_tokens, (other.output_tokens or 0) - (other.reasoning_tokens or 0)
    return call.input_tokens == other.input_tokens and call.output_tokens in outputs


def _same_model(call: ModelCall, other: ModelCall) -> bool:
    one, two = ((each.model or "").rpartition("/")[2] for each in (call, other))
    return other.input_tokens is not None and (one.startswith(two) or two.startswith(one))
