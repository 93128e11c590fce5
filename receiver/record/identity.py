"""What makes two runs, two conversations or two incidents the same."""

import hashlib

import msgspec

from receiver.jsontext import storable
from receiver.run import Finding, Run
from receiver.store.projects import Project

# The faults that are one incident for a whole workflow. Any other finding is one for its run.
_LASTING = frozenset({"agent_error", "tool_failed", "tool_loop", "steps_missing"})


def duplicate_key(project: Project, run: Run) -> str:
    calls = run.tool_calls
    steps = None if calls is None else [(call.tool, call.input, call.observation) for call in calls]
    return _key(project.id, _workflow(run), _place(run), run.question, run.output, run.error, steps)


def sync_key(project: Project, run: Run) -> str:
    """The time tells apart two instances that count their executions alike."""
    return _key(project.id, run.workflow_id, _place(run), round(run.logged_at.timestamp() * 1000))


def incident_key(project: Project, run_id: str, run: Run, finding: Finding, own: bool) -> str:
    if not own and finding.kind == "check_failed":
        return _key(project.id, finding.kind, finding.subject)
    if not own and finding.kind in _LASTING:
        return _key(project.id, _workflow(run), finding.kind, storable(finding.subject or ""))
    return _key(run_id, finding.kind)


def conversation_key(project: Project, run: Run) -> str | None:
    return _key(project.id, _workflow(run), run.session_id) if run.session_id else None


def _place(run: Run) -> tuple[object, ...]:
    return run.execution_id, run.node, run.node_run, run.node_output, run.item_index


def _workflow(run: Run) -> str | None:
    return run.workflow_id or run.workflow_name


def _key(*parts: object) -> str:
    """128 bits, which Postgres keeps as a uuid."""
    return hashlib.blake2b(msgspec.json.encode(parts), digest_size=16).hexdigest()
