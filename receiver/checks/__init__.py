"""A run and its earlier turns to a verdict. Pure: no database, network, clock or model."""

from receiver.checks.agent_error import agent_error
from receiver.checks.case import Case
from receiver.checks.injection_in_tool_result import injection_in_tool_result
from receiver.checks.notes import audit_note, flight_log
from receiver.checks.required_tool_missing import required_tool_missing
from receiver.checks.steps_missing import steps_missing
from receiver.checks.tool_failed import tool_failed
from receiver.checks.tool_loop import tool_loop
from receiver.checks.unbacked_claim import unbacked_claim
from receiver.checks.unsourced_input import unsourced_input
from receiver.checks.unsupported_number import unsupported_number
from receiver.checks.wording import clipped
from receiver.run import WORST_FIRST, EarlierTurns, Finding, Rules, Run, Status, Verdict

# Each is named for the kind of finding that it gives.
CHECKS = (
    agent_error,
    steps_missing,
    unsupported_number,
    tool_failed,
    unbacked_claim,
    injection_in_tool_result,
    required_tool_missing,
    unsourced_input,
    tool_loop,
)
KINDS = tuple(each.__name__ for each in CHECKS)  # those that a rule can turn off


def check(run: Run, rules: Rules, earlier: EarlierTurns) -> Verdict:
    calls = run.tool_calls or ()
    case = Case(run, rules, earlier, calls, [call.failed for call in calls])
    findings: list[Finding] = []
    for each in CHECKS:
        try:
            # One that is off still runs, since the verdict and other checks use its work.
            found = list(each(case))
        except Exception as error:
            message = f"The {each.__name__} check raised {clipped(repr(error), 200)}. Please report this to Flightlog."
            findings.append(Finding("check_failed", "unchecked", message, each.__name__))
        else:
            if found and each.__name__ not in rules.checks_off:
                findings += found
    numbers = case.trace.numbers if case.trace else []
    if "unsupported_number" not in [finding.kind for finding in findings]:
        numbers = [number for number in numbers if number.source]  # one with no source is an accusation
    note = audit_note(findings, run.own_findings, numbers)
    findings += run.own_findings
    statuses: list[Status] = [finding.severity for finding in findings]
    status = min(statuses, key=WORST_FIRST.index, default=WORST_FIRST[-1])
    return Verdict(status, findings, numbers, case.failed, note, flight_log(run, note))
