"""The two lines that may be shown in the chat. They quote nothing but the answer and the tools' names."""

from collections.abc import Sequence
from itertools import groupby

from receiver.checks.wording import clipped, listed
from receiver.run import Finding, Number, Run

PLAIN_WORDS = {
    "agent_error": "The agent failed.",
    "steps_missing": "Not checked: the agent's steps were not reported.",
    "unsourced_input": "The answer rests on a figure with no source.",
    "unbacked_claim": "No tool confirms that this was done.",
    "injection_in_tool_result": "A tool's result tried to instruct the agent.",
    "required_tool_missing": "A required tool was not used.",
    "check_failed": "A check could not be run.",
}
MOST_TOOLS = 8


def audit_note(findings: Sequence[Finding], own: Sequence[Finding], numbers: Sequence[Number]) -> str:
    by_kind: dict[str, list[Finding]] = {}
    for finding in findings:
        by_kind.setdefault(finding.kind, []).append(finding)
    sentences = [_sentence(kind, alike, numbers) for kind, alike in by_kind.items()]
    if own:
        sentences.append(f"The workflow's own check found: {listed((clipped(f.kind, 40) for f in own), 3)}.")
    return " ".join(sentences) or _all_clear(numbers)


def _sentence(kind: str, findings: Sequence[Finding], numbers: Sequence[Number]) -> str:
    if kind == "unsupported_number":
        return f"Not found in any source: {listed(clipped(n.text, 40) for n in numbers if n.source is None)}."
    tools = listed((clipped(finding.subject or "", 40) for finding in findings), 3)
    if kind == "tool_failed":
        recovered = all(finding.severity == "review" for finding in findings)
        return f"{tools} failed{' at first' if recovered else ''}."
    return f"{tools} ran repeatedly." if kind == "tool_loop" else PLAIN_WORDS[kind]


def _all_clear(numbers: Sequence[Number]) -> str:
    if not numbers:
        return "No problems found."
    return (
        "1 number traced to its source."
        if len(numbers) == 1
        else f"{len(numbers)} numbers traced to their sources."
    )


def flight_log(run: Run, note: str) -> str:
    if run.tool_calls is None:
        return f"Flight log: tools unknown. {note}"
    runs = [(tool, len(list(calls))) for tool, calls in groupby(call.tool for call in run.tool_calls)]
    names = [clipped(tool, 40) + (f" ×{count}" if count > 1 else "") for tool, count in runs[:MOST_TOOLS]]
    if more := sum(count for _, count in runs[MOST_TOOLS:]):
        names[-1] += f" and {more} more"
    return f"Flight log: {', '.join(names) or 'no tools'}. {note}"
