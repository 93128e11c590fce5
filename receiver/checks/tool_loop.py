"""The agent kept calling a tool with the same input."""

from collections import Counter
from collections.abc import Iterator

from receiver.checks.case import Case
from receiver.checks.wording import clipped
from receiver.run import Finding

REPEATS = 5
IN_VAIN = 3  # fewer will do if the result is the same each time, too


def tool_loop(case: Case) -> Iterator[Finding]:
    asked = [(call.tool, call.input) for call in case.calls]
    if len(asked) - len(set(asked)) < IN_VAIN - 1:
        return
    repeats = Counter(asked)
    in_vain = Counter((call.tool, call.input, call.observation) for call in case.calls)
    loops: dict[str, int] = {}
    for (tool, given, _), count in in_vain.items():
        if count >= IN_VAIN or repeats[tool, given] >= REPEATS:
            loops[tool] = max(loops.get(tool, 0), repeats[tool, given])
    for tool, count in loops.items():
        message = f"{clipped(tool)} ran {count} times with the same input."
        yield Finding("tool_loop", "review", message, clipped(tool, 200))
