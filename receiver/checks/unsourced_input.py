"""The agent made a figure up, passed it through a tool, and the answer rests on it."""

from collections.abc import Iterator

from receiver.checks.case import Case
from receiver.checks.wording import clipped, listed
from receiver.run import Finding


def unsourced_input(case: Case) -> Iterator[Finding]:
    if not case.trace or not case.can_accuse:
        return
    named = [
        f"{clipped(text)} (to {clipped(case.calls[step - 1].tool)})"
        for step, text in case.trace.made_up_inputs()
    ]
    if named:
        message = f"The answer rests on what the agent passed to a tool with no source: {listed(named)}."
        yield Finding("unsourced_input", "review", message)
