"""Build a run in one line, and check it."""

import json
from datetime import UTC, datetime

from receiver.checks import check
from receiver.run import Rules, Run, ToolCall, Turn, Verdict

NOW = datetime(2026, 3, 4, 10, tzinfo=UTC)  # a Wednesday


def call(tool: str, result: object, given: object = "", failed: bool | None = None) -> ToolCall:
    text = [value if isinstance(value, str) else json.dumps(value) for value in (given, result)]
    return ToolCall(tool, *text, failed)


def a_run(output: str | None, *results: object, **fields) -> Run:
    calls = [result if isinstance(result, ToolCall) else call("Lookup", result) for result in results]
    return Run("1", **{"logged_at": NOW, "output": output, "tool_calls": calls, **fields})


def verdict_of(*runs: Run, rules: Rules | None = None) -> Verdict:
    """Check a conversation turn by turn, and give the last verdict."""
    turns: list[Turn] = []
    for number, run in enumerate(runs, 1):
        verdict = check(run, rules or Rules(), turns.copy)
        turns = [Turn(f"turn-{number}", run, verdict.numbers), *turns]
    return verdict


def kinds(*runs: Run, rules: Rules | None = None) -> list[str]:
    return [finding.kind for finding in verdict_of(*runs, rules=rules).findings]


def unsupported(*runs: Run, rules: Rules | None = None) -> list[str]:
    verdict = verdict_of(*runs, rules=rules)
    assert "check_failed" not in [finding.kind for finding in verdict.findings], verdict.findings
    return [number.text for number in verdict.numbers if number.source is None]
