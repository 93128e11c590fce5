"""A masked run, checked and priced, as the functions in sql/003_record.sql take it."""

from collections.abc import Sequence
from typing import Any

import msgspec
from uuid_utils import uuid7

from receiver import pricing
from receiver.checks import check
from receiver.jsontext import storable
from receiver.record.identity import conversation_key, incident_key
from receiver.run import Run, Turn, Verdict
from receiver.store import runs
from receiver.store.database import Database, Session
from receiver.store.projects import Project


def new_run(db: Database | Session, project: Project, run: Run, key: str, live: bool) -> dict[str, Any]:
    run_id = str(uuid7())
    document = assessment(db, project, run_id, run, live)
    document["revision"] = project.revision
    document["run"] = {
        "id": run_id,
        "duplicate_key": key,
        "project_id": project.id,
        **{name: getattr(run, name) for name in runs.HEADER},
    }
    return document


def assessment(db: Database | Session, project: Project, run_id: str, run: Run, live: bool) -> dict[str, Any]:
    content = content_of(project, run)
    verdict = _check(db, project, run_id, run, content["conversation"])
    calls = run.tool_calls
    own = {id(finding) for finding in run.own_findings}
    return {
        "live": live,
        "content": content,
        "assessment": {
            "status": verdict.status,
            "usage": run.usage,
            "model": run.model,
            "tools": calls and [call.tool for call in calls],
            "failed": verdict.failed,
            "durations_ms": calls and [call.duration_ms for call in calls],
            "audit_note": storable(verdict.audit_note),
            "flight_log": storable(verdict.flight_log),
            "numbers": runs.encode_numbers(verdict.numbers),
        },
        "model_calls": priced_calls(run),
        "findings": [
            {
                "incident": incident_key(project, run_id, run, finding, id(finding) in own),
                "own": id(finding) in own,
                "kind": finding.kind,
                "severity": finding.severity,
                "message": storable(finding.message),
            }
            for finding in verdict.findings
        ],
    }


def priced_calls(run: Run) -> list[dict[str, Any]]:
    return [
        {
            **msgspec.to_builtins(call),
            "call_index": index,
            "model": call.model and pricing.model_name(call.model, call.provider),
            "reported_model": call.model,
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


def content_of(project: Project, run: Run) -> dict[str, Any]:
    steps = [(call.input, call.observation) for call in run.tool_calls or ()]
    read_later = (run.question, run.output, run.context, *(text for step in steps for text in step))
    return {
        **{name: getattr(run, name) for name in runs.CONTENT},
        "conversation": conversation_key(project, run),
        "size": sum(map(len, filter(None, read_later))),
        "steps": steps,
    }
