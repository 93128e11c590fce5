"""The words of the daily digest."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from receiver.channels import alert
from receiver.channels.message import Envelope, Message
from receiver.channels.privacy import brief
from receiver.run import WORST_FIRST, Status
from receiver.wording import dollars, plural


@dataclass(frozen=True, slots=True)
class Day:
    runs: int
    statuses: dict[Status, int]
    cost_usd: Decimal | None  # of the runs whose cost is known
    incomplete_runs: int


@dataclass(frozen=True, slots=True)
class FailingTool:
    workflow_name: str | None
    tool: str
    failures: int
    calls: int


@dataclass(frozen=True, slots=True)
class Figures:
    until: datetime
    day: Day
    day_before: Day
    failing_tools: Sequence[FailingTool]
    unknown_outcomes: int  # tool calls that may have failed unseen


def compose(
    envelope: Envelope,
    figures: Figures,
    kinds: Mapping[str, int],
    listed: Sequence[alert.Incident],
    head: str,
) -> Message:
    """`kinds` counts all open incidents, of which some are `listed`."""
    day, still_open = figures.day, sum(kinds.values())
    statuses = {status: day.statuses.get(status, 0) for status in WORST_FIRST}
    by_status = ", ".join(f"{count:,} {status}" for status, count in statuses.items() if count)
    by_kind = alert.most_common(Counter({alert.headline(kind): count for kind, count in kinds.items()}))
    tools = [
        FailingTool(
            alert.workflow(tool.workflow_name) or None, brief(tool.tool, 40), tool.failures, tool.calls
        )
        for tool in figures.failing_tools
    ]
    facts = {
        "Runs": f"{day.runs:,} ({by_status})" if day.runs else "0 (nothing ran)",
        "Cost": f"{_cost(day)}, against {_cost(figures.day_before)} the day before",
        "Failing tools": _failing(tools, figures.unknown_outcomes),
        "Open incidents": f"{still_open:,}: {by_kind}" if still_open else "none",
        "Period": f"24 hours to {figures.until:%d %b %Y, %H:%M}",
        "Ledger head": head,
    }
    data = {
        "until": figures.until,
        "runs": day.runs,
        "statuses": statuses,
        "cost_usd": day.cost_usd,
        "incomplete_runs": day.incomplete_runs,
        "day_before": figures.day_before,
        "failing_tools": tools,
        "open_incidents": still_open,
        "incidents": [alert.as_data(envelope, incident) for incident in listed],
        "ledger_head": head,
    }
    return Message(
        envelope,
        "review" if still_open else "clean",
        f"Daily digest for {brief(envelope.project, 50)}: {plural(day.runs, 'run')}",
        envelope.inbox,
        [alert.as_line(envelope, incident) for incident in listed],
        still_open - len(listed),
        facts,
        data,
    )


def _cost(day: Day) -> str:
    if not day.runs:
        return "nothing"
    if day.cost_usd is None:
        return "unknown"
    caveat = f" ({plural(day.incomplete_runs, 'run')} not fully known)" if day.incomplete_runs else ""
    return dollars(day.cost_usd) + caveat


def _failing(tools: Sequence[FailingTool], unknown: int) -> str:
    named = [
        f"{' in '.join(filter(None, [tool.tool, tool.workflow_name]))} ({tool.failures:,} of {tool.calls:,})"
        for tool in tools[:4]
    ]
    text = ", ".join(named) + (" and others" if len(tools) > 4 else "")
    return (
        f"{text or 'none seen'}; outcome unknown for {plural(unknown, 'call')}" if unknown else text or "none"
    )
