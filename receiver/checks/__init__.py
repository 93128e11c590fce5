"""A run and its earlier turns to a verdict. Pure: no database, network, clock or model."""

import re

from receiver.run import WORST_FIRST, EarlierTurns, Finding, Number, Rules, Run, Verdict

KINDS = (
    "agent_error",
    "steps_missing",
    "tool_failed",
    "unsupported_number",
    "unsourced_input",
    "unbacked_claim",
    "injection_in_tool_result",
    "required_tool_missing",
    "tool_loop",
)
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def check(run: Run, rules: Rules, earlier: EarlierTurns) -> Verdict:
    calls = run.tool_calls or ()
    findings, numbers = list(run.own_findings), []
    if run.error is not None or run.output is None:
        error = (run.error or "The agent returned nothing.")[:200]
        findings.append(Finding("agent_error", "flagged", error, NUMBER.sub("#", error)))
    elif run.tool_calls is None:
        findings.append(Finding("steps_missing", "unchecked", run.steps_problem or "No steps were sent."))
    else:
        text = " ".join([run.question or "", run.system_message or "", *(c.observation for c in calls)])
        for match in NUMBER.finditer(run.output):
            found = match[0].replace(",", "").removesuffix("0") in text
            numbers.append(Number(match[0], *match.span(), "result" if found else None))
    failed = [True if call.observation.startswith('[{"error"') else call.failed for call in calls]
    for tool in {call.tool[:60] for call, bad in zip(calls, failed, strict=True) if bad}:
        findings.append(Finding("tool_failed", "flagged", f"{tool} failed.", tool))
    note = ""
    if missing := [number.text[:40] for number in numbers if number.source is None]:
        note = f"Not found in any source: {', '.join(missing[:5])}."
        findings.append(Finding("unsupported_number", "flagged", note))
    findings = [finding for finding in findings if finding.kind not in rules.checks_off]
    status = min((finding.severity for finding in findings), key=WORST_FIRST.index, default=WORST_FIRST[-1])
    tools = ", ".join(call.tool[:60] for call in calls[:8]) or "no tools"
    return Verdict(status, findings, numbers, failed, note, f"Flight log: {tools}. {note}".strip())
