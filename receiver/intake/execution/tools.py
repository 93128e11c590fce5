"""A tool node's task to a ToolCall."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from receiver.intake.execution.graph import TOOL, Call
from receiver.intake.execution.shapes import Node, value
from receiver.intake.fields import MAX_COUNT
from receiver.intake.steps import is_failure
from receiver.jsontext import as_text, dump
from receiver.run import ToolCall

_LIKENESS: list[Callable[[ToolCall], object]] = [
    lambda call: (call.tool, call.input),
    lambda call: call.tool,
    lambda call: call.input,  # a toolkit's tools are not named after their node
]


def tool_call(call: Call, agent: Node) -> ToolCall:
    """The step that this version of the agent would have reported."""
    task, given = call.task, call.task.given(TOOL)
    name, failure = _name(call.node, given), task.failure
    results = [] if failure else [value(item.json) for item in task.results(TOOL)]
    if agent.type_version >= 3:
        observation = dump([{"error": failure}] if failure else results)
    else:
        if given.keys() - {"tool"} == {"query"} and not call.node.type.endswith("Tool"):
            given = given["query"] if isinstance(given["query"], dict) else {"input": given["query"]}
        if failure:
            observation = f'There was an error: "{failure}"'
        elif len(results) == 1 and isinstance(results[0], dict) and results[0].keys() == {"response"}:
            observation = as_text(results[0]["response"])
        else:
            observation = dump(results)
    took = None if task.execution_time is None else min(max(round(task.execution_time), 0), MAX_COUNT)
    return ToolCall(name, dump(given), observation, bool(failure) or is_failure(observation), took)


def _name(node: Node, given: dict[str, Any]) -> str:
    if node.kind == "mcpClientTool":
        tool = given.pop("tool", None)
        if isinstance(name := tool.get("name") if isinstance(tool, dict) else tool, str):
            return name
    name = re.sub(r"[^a-zA-Z0-9_-]+", "_", node.name)
    return name if len(name) <= 64 else name[:64].rstrip("_-")


def counterparts(calls: Sequence[ToolCall], others: Sequence[ToolCall]) -> dict[int, int]:
    """For each of `calls` that is also among `others`, its place there."""
    found: dict[int, int] = {}
    for likeness in _LIKENESS:
        free, taken = defaultdict[object, deque[int]](deque), set(found.values())
        for index, other in enumerate(others):
            if index not in taken:
                free[likeness(other)].append(index)
        for index, call in enumerate(calls):
            if index not in found and (alike := free[likeness(call)]):
                found[index] = alike.popleft()
    return found


def with_outcomes(reported: Sequence[ToolCall], ran: Sequence[ToolCall]) -> list[ToolCall]:
    """The agent's own steps, with the timings and failures that only the tools' tasks show."""
    steps = list(reported)
    for index, other in counterparts(reported, ran).items():
        step, task = steps[index], ran[other]
        steps[index] = replace(
            step,
            observation=step.observation or (task.observation if task.failed else ""),
            failed=step.failed or task.failed,
            duration_ms=task.duration_ms,
        )
    return steps
