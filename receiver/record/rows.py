"""A masked run, checked and priced, as the rows that the functions in sql/003_record.sql take."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from uuid_utils import uuid7

from receiver import pricing
from receiver.checks import check
from receiver.jsontext import dump
from receiver.record.identity import conversation_key, incident_key
from receiver.run import Run, Turn, Verdict
from receiver.store import runs
from receiver.store.database import Database, Session
from receiver.store.projects import Project
from receiver.store.runs import Rows

_header, _content = attrgetter(*runs.HEADER), attrgetter(*runs.CONTENT)


def new_run(db: Database | Session, project: Project, run: Run, key: str, live: bool) -> Rows:
    run_id, conversation = str(uuid7()), conversation_key(project, run)
    return {
        "run": [dict(zip(runs.HEADER, _header(run), strict=True), id=run_id, duplicate_key=key)],
        **text_of(run_id, run, conversation),
        **assessment(db, project, run_id, run, conversation, live),
    }


def text_of(run_id: str, run: Run, conversation: str | None) -> Rows:
    steps, size = [], len(run.question or "") + len(run.output or "") + len(run.context or "")
    for index, call in enumerate(run.tool_calls or (), 1):
        steps.append(
            {"run_id": run_id, "step_index": index, "input": call.input, "observation": call.observation}
        )
        size += len(call.input) + len(call.observation)
    content = dict(zip(runs.CONTENT, _content(run), strict=True))
    content.update(run_id=run_id, logged_at=run.logged_at, conversation=conversation, size=size)
    return {"content": [content], "step": steps}


def assessment(
    db: Database | Session, project: Project, run_id: str, run: Run, conversation: str | None, live: bool
) -> Rows:
    verdict, calls = _check(db, project, run_id, run, conversation), run.tool_calls
    ours = len(verdict.findings) - len(run.own_findings)  # the workflow's own come last
    return {
        "assessment": [
            {
                "run_id": run_id,
                "status": verdict.status,
                "usage": run.usage,
                "model": run.model,
                "tools": calls and [call.tool for call in calls],
                "failed": verdict.failed,
                "durations_ms": calls and [call.duration_ms for call in calls],
                "audit_note": verdict.audit_note,
                "flight_log": verdict.flight_log,
                "numbers": dump(verdict.numbers),
            }
        ],
        "model_call": priced_calls(run_id, run),
        "finding": [
            {
                "run_id": run_id,
                "logged_at": run.logged_at,
                "workflow_name": run.workflow_name,
                "live": live,
                "incident": incident_key(project, run_id, run, finding, index >= ours),
                "own": index >= ours,
                "kind": finding.kind,
                "severity": finding.severity,
                "message": finding.message,
            }
            for index, finding in enumerate(verdict.findings)
        ],
    }


def priced_calls(run_id: str, run: Run) -> list[dict[str, Any]]:
    return [
        {
            "run_id": run_id,
            "call_index": index,
            "model": call.model and pricing.model_name(call.model, call.provider),
            "reported_model": call.model,
            "provider": call.provider,
            "input_tokens": call.input_tokens,
            "cached_tokens": call.cached_tokens,
            "cache_write_tokens": call.cache_write_tokens,
            "output_tokens": call.output_tokens,
            "reasoning_tokens": call.reasoning_tokens,
            "estimated": call.estimated,
            "reported_cost": call.reported_cost,
            "listed_cost": pricing.listed_cost(call, run.logged_at),
        }
        for index, call in enumerate(run.model_calls, 1)
    ]


def _check(
    db: Database | Session, project: Project, run_id: str, run: Run, conversation: str | None
) -> Verdict:
    turns: Sequence[Turn] | None = None if conversation else ()
    failure: Exception | None = None

    def earlier() -> Sequence[Turn]:
        nonlocal turns, failure
        if turns is None:
            try:
                turns = runs.earlier_turns(db, conversation, run.logged_at, run_id)
            except Exception as error:
                turns, failure = (), error
        return turns

    verdict = check(run, project.rules_for(run), earlier)
    if failure:  # no check's fault, and no verdict without those turns is right
        raise failure
    return verdict
