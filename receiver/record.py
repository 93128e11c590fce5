"""The one path that every run takes: mask, check, price, store."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import msgspec
from uuid_utils import uuid7

from receiver import pricing
from receiver.checks import check
from receiver.intake import matching
from receiver.jsontext import storable
from receiver.masking import mask_run
from receiver.run import Finding, Run, Turn, Verdict
from receiver.store import matches, runs
from receiver.store.database import Database, Session
from receiver.store.matches import Stored
from receiver.store.projects import Project
from receiver.store.runs import Receipt

# The faults that are one incident for a whole workflow. Any other finding is one for its run.
_LASTING = frozenset({"agent_error", "tool_failed", "tool_loop", "steps_missing"})


def record(db: Database | Session, project: Project, run: Run, *, live: bool = True) -> Receipt:
    """Store a run once. History is not `live`: it alerts nobody. Raises runs.Stale if `project` is out of date."""
    run = mask_run(run)
    key = duplicate_key(project, run)
    document = _document(db, project, run, key, live)
    try:
        return runs.insert(db, document)
    except runs.Synced:
        pass
    with db.transaction() if isinstance(db, Database) else nullcontext(db) as session:
        stored = matches.lock(session, project.id, [run.execution_id])[run.execution_id]
        if not any(key in each.keys for each in stored):
            free = [each for each in stored if each.run.origin == "sync" and not each.matched]
            for index in matching.pair([run], [each.run for each in free], _erased(free)):
                _join(session, project, free[index], run, key, live)
        return runs.insert(session, document | {"unmatched": True})


def record_executions(
    session: Session, project: Project, executions: Mapping[str, Sequence[Run]], live: Mapping[str, bool]
) -> tuple[int, int]:
    """Take in the runs found in each execution. Returns how many were new, and how many had been posted."""
    recorded = completed = 0
    locked = matches.lock(session, project.id, list(executions))
    with runs.inserting(session) as insert:
        for execution_id, stored in locked.items():
            known = {key for each in stored for key in each.keys}
            found = [
                mask_run(run) for run in executions[execution_id] if _sync_key(project, run) not in known
            ]
            free = [each for each in stored if each.run.origin == "post" and not each.matched]
            pairs = matching.pair([each.run for each in free], found, _erased(free)) if free else {}
            for index, run in enumerate(found):
                key = _sync_key(project, run)
                if index in pairs:
                    _join(session, project, free[pairs[index]], run, key, live[execution_id])
                else:
                    insert(_document(session, project, run, key, live[execution_id]))
            recorded, completed = recorded + len(found) - len(pairs), completed + len(pairs)
    return recorded, completed


def _erased(stored: Sequence[Stored]) -> set[int]:
    return {id(each.run) for each in stored if each.erased}


def _join(session: Session, project: Project, first: Stored, second: Run, key: str, live: bool) -> None:
    """A stored run has arrived again, by the other way in."""
    matches.add(session, first.id, key)
    stored = runs.load(session, first.id)
    assert stored is not None
    post, found = (stored, second) if stored.origin == "post" else (second, stored)
    run = replace(matching.merged(post, found), **{name: getattr(stored, name) for name in runs.HEADER})
    if not first.erased:
        if run != stored:
            reassess(session, project, first.id, stored, run, live=live)
    elif (run.usage, run.model_calls) != (stored.usage, stored.model_calls):
        runs.recount(session, first.id, run.usage, _model_calls(run))


def _document(db: Database | Session, project: Project, run: Run, key: str, live: bool) -> dict[str, Any]:
    run_id = str(uuid7())
    document = _assess(db, project, run_id, run, live)
    document["revision"] = project.revision
    document["run"] = {
        "id": run_id,
        "duplicate_key": key,
        "project_id": project.id,
        **{name: getattr(run, name) for name in runs.HEADER},
    }
    return document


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
    calls = run.tool_calls
    steps = None if calls is None else [(call.tool, call.input, call.observation) for call in calls]
    place = (run.execution_id, run.node, run.node_run, run.node_output, run.item_index)
    return _key(project.id, _workflow(run), place, run.question, run.output, run.error, steps)


def _sync_key(project: Project, run: Run) -> str:
    """The time tells apart two instances that count their executions alike."""
    place = (run.execution_id, run.node, run.node_run, run.node_output, run.item_index)
    return _key(project.id, run.workflow_id, place, round(run.logged_at.timestamp() * 1000))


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
        "model_calls": _model_calls(run),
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


def _model_calls(run: Run) -> list[dict[str, Any]]:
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
