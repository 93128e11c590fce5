"""What every check is given."""

from collections.abc import Sequence

from msgspec import Struct

from receiver.checks.numbers import Trace
from receiver.run import INPUT_UNKNOWN, EarlierTurns, Rules, Run, ToolCall


class Case(Struct):
    run: Run
    rules: Rules
    earlier: EarlierTurns
    calls: Sequence[ToolCall]
    # Two checks leave their work here, for the verdict and for the checks after them.
    failed: Sequence[bool | None]  # by tool_failed
    trace: Trace | None = None  # by unsupported_number

    @property
    def can_accuse(self) -> bool:
        """Without the steps or the prompt, a number or a deed may have a source that we were not shown."""
        if any(finding.kind == INPUT_UNKNOWN for finding in self.run.own_findings):
            return False
        return self.run.tool_calls is not None and self.run.error is None and bool(self.run.output)
