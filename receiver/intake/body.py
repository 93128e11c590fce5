"""A posted body to a Run."""

import json
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from marshmallow import ValidationError

from receiver.intake import usage
from receiver.intake.fields import unwrapped
from receiver.intake.schema import RunSchema
from receiver.intake.steps import Unreadable, gave_up, read_steps, tool_call
from receiver.jsontext import TooDeep, dump
from receiver.run import Finding, ModelCall, Run, Usage

MAX_BYTES = 16 * 1024 * 1024

_SCHEMA = RunSchema()
_USE_JSON = 'In the HTTP Request node, set Body Content Type to JSON and Specify Body to "Using JSON".'
_NO_ERROR = frozenset({"", "false", "null", "undefined", "{}", "[]"})


class Refused(Exception):
    """A body that holds no run. The message names the field and the fix."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def read_run(raw: bytes, now: datetime, *, form: bool = False) -> Run:
    """`form` says that the sender called it a form. curl does that to JSON too, so it only words the refusal."""
    try:
        return _run(_object(raw, form), now)
    except TooDeep as error:
        raise Refused(422, f"The body cannot be stored: {error}. Send deep data as text.") from None
    except ValidationError as error:
        raise Refused(422, " ".join(islice(_complaints(error.messages), 5))) from None


def _object(raw: bytes, form: bool) -> dict[str, Any]:
    try:
        body = unwrapped(raw.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise Refused(
            400, f"The body is not UTF-8 at byte {error.start}. Send it uncompressed, as UTF-8."
        ) from None
    except json.JSONDecodeError as error:
        what = f"not JSON: {error.msg} at line {error.lineno}, column {error.colno}"
        if not raw.strip():
            what = "empty"
        elif form and not raw.lstrip().startswith((b"{", b"[")):
            what = "a form, not JSON"
        raise Refused(400, f"The body is {what}. {_USE_JSON}") from None
    if isinstance(body, list) and len(body) == 1:
        body = body[0]
    if not isinstance(body, dict):
        raise Refused(
            422, 'The body must be one JSON object, such as {"execution_id": "41"}: one run a request.'
        )
    return body


def _complaints(messages: Any, field: str = "") -> Iterator[str]:
    if isinstance(messages, dict):
        for key, inner in messages.items():
            yield from _complaints(inner, f"{field}[{key}]" if isinstance(key, int) else f"{field}.{key}")
    else:
        yield f"{field[1:]} {messages[0]}"


def _run(body: dict[str, Any], now: datetime) -> Run:
    fields, metadata = _SCHEMA.read(body)
    sent_steps = fields.pop("intermediate_steps", None)
    sent_calls = fields.pop("model_calls", None)
    findings = fields.pop("findings", ())
    run = Run(logged_at=fields.pop("sent_at", now), **fields)

    if run.error is not None and run.error.strip() in _NO_ERROR:
        run.error = None
    if run.error is None and run.output is not None and gave_up(run.output):
        run.error = run.output
    if sent_steps is not None:
        try:
            steps = read_steps(sent_steps)
        except Unreadable as problem:
            run.steps_problem = str(problem)
            metadata["intermediate_steps"] = sent_steps
        else:
            run.tool_calls = [tool_call(step) for step in steps]
            if not sent_calls and (calls := usage.model_calls(steps, run.model)):
                run.model_calls, run.usage = calls, "partial"
    if sent_calls:
        run.model_calls = [_model_call(call, run.model) for call in sent_calls]
        run.usage = usage_of(run.model_calls)
    run.own_findings = [
        Finding(
            found.get("kind") or "workflow_check",
            severity,
            found.get("message") or "The workflow raised this.",
        )
        for found in findings
        if (severity := found.get("severity", "review").lower()) != "clean"
    ]
    run.metadata = dump(metadata) if metadata else None
    return run


def _model_call(fields: dict[str, Any], configured: str | None) -> ModelCall:
    call = ModelCall(
        reported_cost=fields.pop("cost_usd", None),
        estimated=str(fields.pop("estimated", "")).lower() == "true",
        **{"model": configured, **fields},
    )
    if (
        call.input_tokens is not None
        and (call.cached_tokens or 0) + (call.cache_write_tokens or 0) > call.input_tokens
    ):
        raise Refused(
            422, "model_calls has more cached tokens than input_tokens. Count them in input_tokens too."
        )
    if call.output_tokens is not None and (call.reasoning_tokens or 0) > call.output_tokens:
        raise Refused(422, "model_calls has more reasoning_tokens than output_tokens. Count them in both.")
    return call


def usage_of(calls: list[ModelCall]) -> Usage:
    """How well a list of all a run's model calls tells its usage."""
    counted = sum(call.input_tokens is not None and call.output_tokens is not None for call in calls)
    if counted < len(calls):
        return "partial" if counted else "unknown"
    return "estimated" if any(call.estimated for call in calls) else "complete"
