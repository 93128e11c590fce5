"""An execution, from n8n's API, to the runs of its agents. Nothing else in it is kept."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from marshmallow import ValidationError

from receiver.intake import steps, usage
from receiver.intake.body import usage_of
from receiver.intake.execution.answers import Answer, read_answers
from receiver.intake.execution.graph import Graph, Pass
from receiver.intake.execution.prompt import resolve
from receiver.intake.execution.shapes import Execution, Node, Unreadable, members, message
from receiver.intake.execution.tools import with_outcomes
from receiver.jsontext import TooDeep, storable
from receiver.run import Run

_SESSION_FIELDS = ("sessionId", "session_id", "body.sessionId", "body.session_id", "message.chat.id")


def read_runs(execution: Execution, instance_url: str) -> list[Run]:
    """In the order that they ended. Raises Unreadable."""
    data, workflow = execution.data, execution.workflow_data
    if data is None or workflow is None:
        raise Unreadable("n8n sent it without its data.")
    graph = Graph(execution, workflow, data.result_data)
    passes = graph.passes()
    if passes and data.redaction_info and data.redaction_info.is_redacted:
        raise Unreadable("n8n redacts its data. Turn that off in the workflow's settings, or post its runs.")
    runs = []
    try:
        interruption = message(data.result_data.error) or "The execution ended before the agent answered."
        chat = members(execution.custom_data)
        for ours in passes:
            memory = graph.memory(ours.agent)
            answers = read_answers(ours, graph.inputs(ours), memory is not None, interruption)
            for answer in answers:
                run = Run(
                    execution_id=str(execution.id),
                    logged_at=_ended_at(execution, ours),
                    origin="sync",
                    session_id=_session(answer.given, memory, chat),
                    workflow_id=_name(execution.workflow_id or workflow.id),
                    workflow_name=_name(workflow.name),
                    instance_url=instance_url,
                    execution_mode=_name(execution.mode),
                    node=_name(ours.agent.name),
                    node_run=ours.index,
                    node_output=answer.node_output,
                    item_index=answer.item_index,
                    question=answer.question,
                    output=answer.output,
                    error=answer.output if answer.output and steps.gave_up(answer.output) else answer.error,
                    system_message=answer.system_message,
                )
                _add_calls(run, answer, ours, alone=len(answers) == 1)
                runs.append(run)
    except TooDeep as error:
        raise Unreadable(f"An agent's data cannot be stored: {error}.") from None
    return runs


def _add_calls(run: Run, answer: Answer, ours: Pass, *, alone: bool) -> None:
    run.model = next((model.configured for model in answer.models if model.inside is None), None)
    run.model_calls = [model.model_call() for model in answer.models if not model.failed]
    run.tool_calls = answer.tools
    # With several items, Agent 3 reports one item's steps as another's.
    if answer.steps is not None and (alone or ours.agent.type_version < 3):
        with suppress(steps.Unreadable, ValidationError):
            reported = steps.read_steps(answer.steps)
            run.tool_calls = with_outcomes(list(map(steps.tool_call, reported)), answer.tools)
            run.model_calls = usage.combined(run.model_calls, usage.model_calls(reported, run.model))
    if ours.models or run.output is None:
        run.usage = usage_of(run.model_calls)
    elif answer.steps is None and not ours.tools:  # an answer, and no sign of how it came about
        run.tool_calls = None


def _ended_at(execution: Execution, ours: Pass) -> datetime:
    task = ours.task or max((call.task for call in ours.models + ours.tools), key=lambda task: task.end_time)
    ended = task.end_time / 1000
    # In queue mode a worker's clock times the tasks.
    if execution.started_at:
        ended = max(ended, execution.started_at.timestamp())
    if execution.stopped_at:
        ended = min(ended, execution.stopped_at.timestamp())
    return datetime.fromtimestamp(ended, UTC)


def _session(given: dict[str, Any], memory: Node | None, chat: dict[str, Any]) -> str | None:
    found = [resolve(f"={{{{ $json.{path} }}}}", given) for path in _SESSION_FIELDS]
    found.append(resolve("={{ $json.session_id }}", chat))
    if memory:
        found.append(resolve(memory.settings.get("sessionKey"), given))
    return _name(next(filter(None, found), None))


def _name(name: str | int | None) -> str | None:
    return None if name is None else storable(str(name)).strip() or None
