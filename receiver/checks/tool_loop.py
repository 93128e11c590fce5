"""The agent kept calling a tool with the same input."""

from collections import Counter
from collections.abc import Iterator

from receiver.checks.case import Case
from receiver.checks.wording import clipped
from receiver.run import Finding

REPEATS = 3


def tool_loop(case: Case) -> Iterator[Finding]:
    if len(case.calls) < REPEATS:
        return
    repeats = Counter((call.tool, call.input) for call in case.calls)
    worst = {tool: count for (tool, _), count in reversed(repeats.most_common()) if count >= REPEATS}
    for tool, count in worst.items():
        message = f"{clipped(tool)} ran {count} times with the same input."
        yield Finding("tool_loop", "review", message, clipped(tool, 200))
