"""An answer came without its steps, so it cannot be checked."""

from collections.abc import Iterator

from receiver.checks.case import Case
from receiver.checks.wording import clipped
from receiver.run import Finding

FIX = (
    "The run came without its steps, so its numbers and claims were not checked. In the AI Agent node, turn on "
    "Options > Return Intermediate Steps, and send them as intermediate_steps."
)


def steps_missing(case: Case) -> Iterator[Finding]:
    run = case.run
    if run.tool_calls is None and run.error is None and run.output is not None:
        yield Finding("steps_missing", "unchecked", clipped(run.steps_problem or FIX, 600))
