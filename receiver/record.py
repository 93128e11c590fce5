"""The one path that every run takes: mask, check, price, store."""

import hashlib
from collections.abc import Sequence
from typing import Any

import msgspec
from uuid_utils import uuid7

from receiver import pricing
from receiver.checks import check
from receiver.jsontext import storable
from receiver.masking import mask_run
from receiver.run import Finding, Run, Turn, Verdict
from receiver.store import runs
from receiver.store.database import Database, Session
from receiver.store.projects import Project
from receiver.store.runs import Receipt

# The faults that are one incident for a whole workflow. Any other finding is one for its run.
_LASTING = frozenset({"agent_error", "tool_failed", "tool_loop", "steps_missing"})


def record(db: Database | Session, project: Project, run: Run, *, live: bool = True) -> Receipt:
    """Store a run once. History is not `live`: it alerts nobody. Raises runs.Stale if `project` is out of date."""
    run = mask_run(run)
    run_id = str(uuid7())
    document = _assess(db, project, run_id, run, live)
    document["revision"] = project.revision
    document["run"] = {
        "id": run_id,
        "duplicate_key": duplicate_key(project, run),
        "project_id": project.id,
        **{name: getattr(run, name) for name in runs.HEADER},
    }
    return runs.insert(db, document)


def reassess(
    db: Database | Session, project: Project, run_id: str, stored: Run, run: Run, *, live: bool
) -> None:
    """Check a stored run again, now that more is known of it. Its earlier assessments stay on record."""
    run = mask_run(run)
    document = _assess(db, project, run_id, run, live)
    if document["content"] == _content(project, stored):
        del document["content"]
    runs.reassess(db, run_id, document)


def duplicate_key(project: Project, run: Run) -> str:
    steps = run.tool_calls and [(call.tool, call.input, call.observation) for call in run.tool_calls]
    place = (run.execution_id, run.node, run.node_run, run.node_output, run.item_index)
    return _key(project.id, _workflow(run), place, run.question, run.output, run.error, steps)


def _assess(db: Database | Session, project: Project, run_id: str, run: Run, live: bool) -> dict[str, Any]:
    content = _content(project, run)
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
        "model_calls": [
            {
                **msgspec.to_builtins(call),
                "call_index": index,
                "model": call.model and pricing.model_name(call.model, call.provider),
                "reported_model": call.model,
                "listed_cost": pricing.listed_cost(call, run.logged_at),
            }
            for index, call in enumerate(run.model_calls, 1)
        ],
        "findings": [
            {
                "incident": _incident_key(project, run_id, run, finding, id(finding) in own),
                "own": id(finding) in own,
                "kind": finding.kind,
                "severity": finding.severity,
                "message": storable(finding.message),
            }
            for finding in verdict.findings
        ],
    }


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


def _content(project: Project, run: Run) -> dict[str, Any]:
    steps = [(call.input, call.observation) for call in run.tool_calls or ()]
    read_later = (run.question, run.output, run.context, *(text for step in steps for text in step))
    return {
        **{name: getattr(run, name) for name in runs.CONTENT},
        "conversation": _key(project.id, _workflow(run), run.session_id) if run.session_id else None,
        "size": sum(map(len, filter(None, read_later))),
        "steps": steps,
    }


def _incident_key(project: Project, run_id: str, run: Run, finding: Finding, own: bool) -> str:
    if not own and finding.kind == "check_failed":
        return _key(project.id, finding.kind, finding.subject)
    if not own and finding.kind in _LASTING:
        return _key(project.id, _workflow(run), finding.kind, storable(finding.subject or ""))
    return _key(run_id, finding.kind)


def _workflow(run: Run) -> str | None:
    return run.workflow_id or run.workflow_name


def _key(*parts: object) -> str:
    """128 bits, which Postgres keeps as a uuid."""
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:32]
