"""A tool failed, whether or not the agent said so."""

from collections.abc import Iterator

from receiver.checks.case import Case
from receiver.checks.failures import failure_in, has_failed
from receiver.checks.wording import clipped
from receiver.run import Finding


def tool_failed(case: Case) -> Iterator[Finding]:
    case.failed = [has_failed(call) for call in case.calls]
    if not any(case.failed):
        return
    failures: dict[str, list[int]] = {}
    last_success: dict[str, int] = {}
    for index, (call, failed) in enumerate(zip(case.calls, case.failed, strict=True)):
        if failed:
            failures.setdefault(call.tool, []).append(index)
        elif failed is False:
            last_success[call.tool] = index
    for tool, indexes in failures.items():
        recovered = last_success.get(tool, -1) > indexes[-1]
        times = f" {len(indexes)} times" if len(indexes) > 1 else ""
        reason = clipped(failure_in(case.calls[indexes[-1]].observation) or "", 200)
        message = f"{clipped(tool)} failed{times}{', then succeeded' if recovered else ''}"
        message += f": {reason}" if reason else "."
        yield Finding("tool_failed", "review" if recovered else "flagged", message, clipped(tool, 200))
