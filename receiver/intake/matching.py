"""Which posted run is which run of the execution, and what the two know together."""

from collections.abc import Sequence, Set

from msgspec.structs import replace

from receiver.intake import usage
from receiver.intake.body import usage_of
from receiver.jsontext import dump
from receiver.run import INPUT_UNKNOWN, ModelCall, Run, Usage


def pair(posted: Sequence[Run], found: Sequence[Run], erased: Set[int] = frozenset()) -> dict[int, int]:
    """For each run found in the execution that was also posted, its place among the posts.

    `erased` holds the id() of each run, on either side, whose text is gone.
    """
    exact = {_identity(run): index for index, run in enumerate(posted)}
    pairs = {index: exact[_identity(run)] for index, run in enumerate(found) if _identity(run) in exact}
    taken, agents = set(pairs.values()), {run.node for run in found}
    posts = [(place, post) for place, post in enumerate(posted) if place not in taken]
    ranked = sorted(
        (
            (likeness, -index, -place)
            for index, run in enumerate(found)
            if index not in pairs
            for place, post in posts
            if (likeness := _likeness(post, run, agents, id(post) in erased or id(run) in erased))
        ),
        reverse=True,
    )
    for _, index, place in ranked:
        if -index not in pairs and -place not in taken:
            pairs[-index] = -place
            taken.add(-place)
    return pairs


def _identity(run: Run) -> tuple[object, ...]:
    place = run.workflow_id, run.node, run.node_run, run.node_output, run.item_index
    return *place, run.question, run.output, run.error


def _likeness(post: Run, run: Run, agents: Set[str | None], erased: bool) -> tuple[bool, ...] | None:
    """Its evidence, strongest first. The post's node and indexes are those of whichever node came before it."""
    if post.workflow_id and run.workflow_id and post.workflow_id != run.workflow_id:
        return None
    node, same_pass = post.node == run.node, post.node_run == run.node_run
    if post.node in agents and not node:
        return None
    question = bool(post.question) and post.question == run.question
    tools = bool(post.tool_calls) and _tools(post) == _tools(run)
    agree = not erased and (post.output is None) == (run.output is None)
    if post.output is None:
        same = bool(post.error and run.error and (run.error in post.error or post.error in run.error))
        part = False
    else:
        same = post.output == run.output
        part = bool(post.output and run.output and (run.output in post.output or post.output in run.output))
    could_be = post.node is None or (node and post.node_run is None)
    if not (erased or same or (node and same_pass) or (agree and (part or question or tools or could_be))):
        return None
    place = post.node_output in (None, run.node_output), post.item_index == run.item_index
    return same, node and same_pass, agree, question, part, node, tools, same_pass, *place


def _tools(run: Run) -> list[str]:
    return [call.tool for call in run.tool_calls or ()]


def merged(post: Run, found: Run) -> Run:
    """The post has the last word on what was said, and the execution on what was done."""
    run = replace(
        post,
        session_id=post.session_id or found.session_id,
        system_message=found.system_message or post.system_message,
        error=post.error or (found.error if post.output is None else None),
        output=found.output if post.output is None and post.error is None else post.output,
        model=post.model or found.model,
    )
    run.model_calls, run.usage = merged_usage(post, found)
    if found.tool_calls or post.tool_calls is None:
        run.tool_calls = found.tool_calls
    if found.question:
        run.own_findings = [finding for finding in post.own_findings if finding.kind != INPUT_UNKNOWN]
        if not run.question or "{{" in run.question:
            run.question = found.question
        elif run.context is None and found.question not in run.question:
            run.context = dump({"prompt": found.question})  # the agent was given more than was posted
    return run


def merged_usage(post: Run, found: Run) -> tuple[Sequence[ModelCall], Usage]:
    if found.usage == "unknown" and post.model_calls:
        return post.model_calls, post.usage
    if post.usage == "complete" and (
        found.usage != "complete"
        or all(call.reported_cost is not None for call in post.model_calls)
        or (len(post.model_calls) != len(found.model_calls) and _tokens(post) == _tokens(found))
    ):
        return post.model_calls, post.usage
    calls = usage.combined(found.model_calls, post.model_calls)
    return calls, usage_of(calls) if calls else found.usage


def _tokens(run: Run) -> int:
    return sum((call.input_tokens or 0) + (call.output_tokens or 0) for call in run.model_calls)
