"""One pass of an agent, split by item. n8n links no model call or tool call to its item: only the prompts do."""

from bisect import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from receiver.intake.execution.graph import Pass
from receiver.intake.execution.models import ModelTask
from receiver.intake.execution.prompt import Prompt, read_prompt, requested, resolve
from receiver.intake.execution.shapes import Item, Task, members
from receiver.intake.execution.tools import counterparts, tool_call
from receiver.intake.usage import at
from receiver.jsontext import as_text
from receiver.run import ToolCall


@dataclass(slots=True, eq=False)
class Answer:
    """What an agent made of one item."""

    node_output: int
    item_index: int
    input_index: int
    given: dict[str, Any]
    output: str | None = None
    error: str | None = None
    steps: Any = None
    question: str | None = None
    system_message: str | None = None
    models: list[ModelTask] = field(default_factory=list)
    tools: list[ToolCall] = field(default_factory=list)


def read_answers(ours: Pass, inputs: list[Item], has_memory: bool, interruption: str) -> list[Answer]:
    settings = ours.agent.settings
    answers = _outcomes(ours.task, inputs, interruption)
    if not answers:
        return []
    template = at(settings, ("options", "systemMessage"))
    for answer in answers:
        answer.question = resolve(_question_parameter(settings), answer.given)
        answer.system_message = resolve(template, answer.given)

    models = [ModelTask(call) for call in ours.models]
    questions, template = {answer.question for answer in answers}, template if type(template) is str else ""
    prompts = {
        model: read_prompt(model.given.get("messages"), template, questions, has_memory)
        for model in models
        if model.inside is None
    }
    tools = {call.task: tool_call(call, ours.agent) for call in ours.tools}
    owners = _owners(answers, prompts, tools) if len(answers) > 1 else {}
    for task, call in tools.items():
        owners.get(task, answers[0]).tools.append(call)
    latest = answers[0]
    for model in models:
        latest = owners.get(model.inside or model.task, latest)
        latest.models.append(model)
    for answer in answers:
        # The last, as an agent that stops its workflow has one answer for all its items.
        if prompt := next((prompts[model] for model in reversed(answer.models) if model in prompts), None):
            answer.question = answer.question or prompt.question
            answer.system_message = answer.system_message or prompt.system_message
    return answers


def _question_parameter(settings: dict[str, Any]) -> Any:
    if settings.get("promptType") == "guardrails":
        return "={{ $json.guardrailsInput }}"
    return "={{ $json.chatInput }}" if settings.get("promptType") == "auto" else settings.get("text")


def _outcomes(task: Task | None, inputs: list[Item], interruption: str) -> list[Answer]:
    failure = task.failure if task else interruption
    if task is None or not (task.results("main") or task.results("main", 1)):
        return [Answer(0, 0, 0, members(inputs[0].json) if len(inputs) == 1 else {}, error=failure)]
    answers: list[Answer] = []
    for output in (0, 1):
        for index, item in enumerate(task.results("main", output)):
            result = members(item.json)
            if result.get("isArtificialRecoveredEventItem"):  # n8n's filler for data lost in a crash
                continue
            place = len(answers) if item.input_index is None else item.input_index
            answer = Answer(
                output, index, place, members(inputs[place].json) if 0 <= place < len(inputs) else {}
            )
            if failure:  # the agent could not start, and handed its input on
                answer.error = failure
            elif output == 0 and result.get("output") is not None:
                answer.output, answer.steps = as_text(result["output"]), result.get("intermediateSteps")
            elif result.get("error") is not None:
                answer.error = as_text(result["error"])
            answers.append(answer)
    return sorted(answers, key=lambda answer: answer.input_index)


def _owners(
    answers: list[Answer], prompts: dict[ModelTask, Prompt], tools: dict[Task, ToolCall]
) -> dict[Task, Answer]:
    owners = _model_owners(answers, prompts)
    # Agent 3 shows an item's steps to other items too, but always to its own first.
    asked: list[ToolCall] = []
    askers: list[Answer] = []
    seen: set[str] = set()
    for model, prompt in prompts.items():
        for request in prompt.requests():
            if request not in seen:
                seen.add(request)
                for tool, given in requested(request):
                    asked.append(ToolCall(tool, given, ""))
                    askers.append(owners[model.task])
    found = counterparts(list(tools.values()), asked)
    calls = [model.task for model in prompts]
    for index, task in enumerate(tools):
        if index in found:
            owners[task] = askers[found[index]]
        elif before := bisect(calls, task.order, key=lambda call: call.order):
            owners[task] = owners[calls[before - 1]]
    return owners


def _model_owners(answers: list[Answer], prompts: dict[ModelTask, Prompt]) -> dict[Task, Answer]:
    threads = defaultdict[tuple[str | None, str | None], list[ModelTask]](list)
    for model, prompt in prompts.items():
        threads[prompt.question, prompt.system_message].append(model)
    by_question = defaultdict[str | None, list[Answer]](list)
    for answer in answers:
        by_question[answer.question].append(answer)

    owners: dict[Task, Answer] = {}
    served: set[Answer] = set()
    for left, ((question, system), thread) in zip(range(len(threads), 0, -1), threads.items(), strict=True):
        fits = by_question.get(question) or by_question.get(None) or answers
        fits = [answer for answer in fits if answer not in served] or fits
        fits = [answer for answer in fits if answer.system_message == system] or fits
        said = {model.text for model in thread if isinstance(model.text, str)}
        failed = any(model.failed for model in thread)
        fits = [a for a in fits if a.output in said or (failed and a.output is None)] or fits
        # Items with the very same prompt share a thread. Each gets one call from each of its rounds.
        openings = sum(prompts[model].depth == 0 for model in thread)
        fits = fits[: max(1, min(openings, len(answers) - len(served) - left + 1))]
        served.update(fits)
        dealt = Counter[int]()
        for model in thread:
            depth = prompts[model].depth
            owners[model.task] = fits[dealt[depth] % len(fits)]
            dealt[depth] += 1
    return owners
