"""The words of an alert: one run's findings, or a summary of a burst."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from receiver import wording
from receiver.channels.message import Envelope, Item, Message
from receiver.channels.privacy import around, brief, mask_at
from receiver.run import WORST_FIRST, Severity

QUOTES = 3


@dataclass(frozen=True, slots=True)
class Passage:
    """Part of an answer, with an unsupported number from start to end."""

    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Incident:
    """An incident, as the run or watch that announced it saw it."""

    incident_id: int
    state: str
    kind: str
    severity: Severity
    logged_at: datetime
    workflow_name: str | None
    summary: str | None  # None once erased
    run_id: UUID | None
    passages: Sequence[Passage]
    execution_id: str | None = None
    tools: Sequence[str] | None = None


def compose(envelope: Envelope, incidents: Sequence[Incident]) -> Message:
    worst = min(incidents, key=lambda incident: WORST_FIRST.index(incident.severity))
    data = {"incidents": [as_data(envelope, incident) for incident in incidents]}
    if len({incident.run_id or incident.incident_id for incident in incidents}) > 1:
        facts = {
            "What": most_common(Counter(headline(incident.kind) for incident in incidents)),
            "Where": most_common(
                Counter(workflow(each.workflow_name) or "No workflow" for each in incidents)
            ),
        }
        title = f"{len(incidents):,} new incidents in {brief(envelope.project, 50)}"
        items = [as_line(envelope, incident) for incident in incidents]
        return Message(envelope, worst.severity, title, envelope.inbox, items, facts=facts, data=data)

    title = f"{workflow(worst.workflow_name) or brief(envelope.project, 50)}: {headline(worst.kind)}"
    items = [Item(_summary(incident, 500), _quotes(incident)) for incident in incidents]
    facts = {"Status": worst.severity}
    if worst.run_id:
        facts |= {"Tools": _tools(worst.tools), "Execution": brief(worst.execution_id or "", 40) or "unknown"}
    facts["Incident"] = ", ".join(str(incident.incident_id) for incident in incidents[:10])
    return Message(
        envelope, worst.severity, title, envelope.page(worst.run_id), items, facts=facts, data=data
    )


def bare(envelope: Envelope, incident_ids: Sequence[int]) -> Message:
    """For when the full message cannot go, as when a service refuses a word in it."""
    title = wording.plural(len(incident_ids), "new incident") if incident_ids else "The daily digest"
    items = [Item("The full message could not be delivered. The details are in Flightlog.")]
    data = {"incidents": [{"incident_id": incident_id} for incident_id in incident_ids]}
    return Message(envelope, "unchecked", title, envelope.inbox, items, data=data)


def greeting(envelope: Envelope) -> Message:
    items = [Item(f"Alerts for the project {brief(envelope.project, 50)} will arrive here.")]
    return Message(envelope, "clean", "A test from Flightlog", envelope.inbox, items)


def as_line(envelope: Envelope, incident: Incident) -> Item:
    text = ": ".join(filter(None, [workflow(incident.workflow_name), _summary(incident, 160)]))
    return Item(text, link=envelope.page(incident.run_id) if incident.run_id else None)


def as_data(envelope: Envelope, incident: Incident) -> dict[str, object]:
    return {
        "incident_id": incident.incident_id,
        "state": incident.state,
        "kind": incident.kind,
        "severity": incident.severity,
        "summary": _summary(incident, 500),
        "quotes": _quotes(incident),
        "workflow_name": incident.workflow_name and brief(incident.workflow_name, 200),
        "tools": None if incident.tools is None else _distinct(incident.tools)[:20],
        "run_id": incident.run_id,
        "execution_id": incident.execution_id and incident.execution_id[:200],
        "logged_at": incident.logged_at,
        "url": envelope.page(incident.run_id),
    }


def headline(kind: str) -> str:
    return brief(wording.kind(kind), 40)


def workflow(name: str | None) -> str:
    return brief(name or "", 50)


def most_common(counts: Counter[str]) -> str:
    named = [f"{name} ({count:,})" for name, count in counts.most_common(5)]
    return ", ".join(named) + (f" and {len(counts) - 5:,} more" if len(counts) > 5 else "")


def _summary(incident: Incident, limit: int) -> str:
    text = wording.ERASED if incident.summary is None else incident.summary[: limit * 3]
    # Away from the answer, a piece of a phone or card number no longer looks like one.
    for passage in incident.passages:
        if mask := mask_at(passage.text, passage.start, passage.end):
            piece = re.escape(passage.text[passage.start : passage.end])
            text = re.sub(rf"(?<!\d)(?<!\d[ .,-]){piece}(?![ .,-]?\d)", mask, text)
    since = "" if incident.state == "open" else f" (Since {incident.state}.)"
    return (brief(text, limit) or headline(incident.kind)) + since


def _quotes(incident: Incident) -> list[str]:
    """A number that an earlier quote shows gets none of its own."""
    quotes: list[str] = []
    for passage in incident.passages:
        number = passage.text[passage.start : passage.end]
        shown = mask_at(passage.text, passage.start, passage.end) or number
        if len(quotes) < QUOTES and not any(shown in quote for quote in quotes):
            quotes.append(around(passage.text, passage.start, passage.end))
    return quotes


def _tools(tools: Sequence[str] | None) -> str:
    if tools is None:
        return "not reported"
    names = _distinct(tools)
    return (", ".join(names[:5]) or "none") + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def _distinct(tools: Iterable[str]) -> list[str]:
    return [brief(tool, 50) for tool in dict.fromkeys(tools)]
