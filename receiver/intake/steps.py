"""The Agent node's intermediateSteps, and the fixed sentences with which n8n reports a failure."""

import re
from typing import Any

from marshmallow import ValidationError

from receiver.intake.fields import unwrapped
from receiver.jsontext import TooDeep, as_text
from receiver.run import ToolCall

MAX_STEPS = 2000

_FIX = (
    'In the HTTP Request node, set Specify Body to "Using JSON" and paste the expression '
    "from `flightlog workflow snippet`."
)
_FAILURE = re.compile(
    r'There was an error: "'
    r'|(?:\[\{"response":")?I don\'t know how to do that\.(?:"\}\])?\Z'  # the Calculator could not parse
    r"|\S+ is not a valid tool, try another"
)
_GAVE_UP = re.compile(r"\s*Agent stopped due to (?:max iterations|iteration limit or time limit)\.?\s*", re.I)


class Unreadable(Exception):
    """Steps were sent, but not in a shape that holds them. The message says how to fix the node."""


def read_steps(value: Any) -> list[dict[str, Any]]:
    if isinstance(value, str) and value.lstrip().startswith("[object Object]"):
        raise Unreadable(
            f'intermediate_steps is the text "[object Object]", so the steps were lost before they were sent. {_FIX}'
        )
    try:
        steps = unwrapped(value)
        if isinstance(steps, list) and len(steps) > MAX_STEPS:
            message = f"has {len(steps):,} steps, and a run may have {MAX_STEPS:,}. Lower the agent's Max Iterations."
            raise ValidationError({"intermediate_steps": [message]})
        steps = [unwrapped(step) for step in steps] if isinstance(steps, list) else [steps]
    except TooDeep:
        raise
    except ValueError:
        raise Unreadable(f"intermediate_steps is text that is not JSON. {_FIX}") from None
    for step in steps:
        if not isinstance(member(member(step, "action"), "tool"), str):
            raise Unreadable(f"intermediate_steps is not n8n's list of steps: one names no tool. {_FIX}")
    return steps


def tool_call(step: dict[str, Any]) -> ToolCall:
    action = member(step, "action")
    given, result = member(action, "toolInput"), member(step, "observation")
    observation = "" if result is None else as_text(result)
    return ToolCall(
        member(action, "tool"),
        "" if given is None else as_text(given),
        observation,
        True if is_failure(observation) else None,
    )


def is_failure(observation: str) -> bool:
    return _FAILURE.match(observation) is not None


def gave_up(output: str) -> bool:
    """Agent 1.x and 2.x put this sentence on the success output."""
    return _GAVE_UP.fullmatch(output) is not None


def plain_name(name: str) -> str:
    """sessionId, session_id and "Session ID" are one name."""
    return name.lower().replace("_", "").replace(" ", "").replace("-", "")


def member(value: Any, name: str) -> Any:
    """A member of an object, however its name is spelled. None for anything else."""
    if not isinstance(value, dict):
        return None
    if name in value:
        return value[name]
    wanted = plain_name(name)
    return next((found for key, found in value.items() if plain_name(key) == wanted), None)
