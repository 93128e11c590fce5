"""The values that every other module passes around. This module imports nothing of ours."""

from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Literal

from msgspec import Struct

Severity = Literal["flagged", "review", "unchecked"]
Status = Literal["flagged", "review", "unchecked", "clean"]
Usage = Literal["complete", "partial", "estimated", "unknown"]
Origin = Literal["post", "sync"]

WORST_FIRST: tuple[Status, ...] = ("flagged", "review", "unchecked", "clean")
# The finding that the bundled workflows post when they cannot work out the agent's prompt.
INPUT_UNKNOWN = "input_unknown"


class ToolCall(Struct):
    tool: str
    input: str  # JSON text, unless the agent passed plain text
    observation: str
    failed: bool | None = None  # None where n8n does not say
    duration_ms: int | None = None


class ModelCall(Struct):
    model: str | None = None
    provider: str | None = None
    input_tokens: int | None = None  # includes cached_tokens and cache_write_tokens
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None  # includes reasoning_tokens
    reasoning_tokens: int | None = None
    reported_cost: Decimal | None = None  # dollars, as the provider gave them
    estimated: bool = False  # n8n guessed the counts


class Finding(Struct):
    kind: str
    severity: Severity
    message: str  # for the builder: it may quote a source
    # What the finding is about, where that decides its incident: the tool for tool_failed and
    # tool_loop, the kind of error for agent_error, the check for check_failed.
    subject: str | None = None


class Run(Struct):
    """One answer of one agent."""

    execution_id: str
    logged_at: datetime  # aware, in the offset that the sender gave
    origin: Origin = "post"
    session_id: str | None = None
    workflow_id: str | None = None
    workflow_name: str | None = None
    instance_url: str | None = None
    execution_mode: str | None = None
    node: str | None = None
    node_run: int | None = None
    node_output: int | None = None
    item_index: int | None = None
    question: str | None = None
    output: str | None = None  # JSON text where an output parser made an object
    error: str | None = None  # with neither this nor output, the agent returned nothing
    system_message: str | None = None
    context: str | None = None  # JSON text
    metadata: str | None = None  # JSON text of an object
    model: str | None = None
    tool_calls: Sequence[ToolCall] | None = None  # None: steps were not reported
    steps_problem: str | None = None  # why steps that were sent could not be read, with the fix
    model_calls: Sequence[ModelCall] = ()
    usage: Usage = "unknown"
    own_findings: Sequence[Finding] = ()  # from the workflow's own judge or guardrail


Source = Literal[
    "question",
    "system_message",
    "context",
    "result",  # of the tool call `step`
    "input",  # of the tool call `step`
    "answer",  # other numbers of this answer, or a supported number of an earlier one
    "date",  # the run's own date
    "known_fact",
]
Way = Literal["exact", "reformatted", "rounded", "count", "arithmetic"]


class Number(Struct, omit_defaults=True, gc=False):
    """A number in an answer, and where it came from. Offsets count code points."""

    text: str
    start: int
    end: int
    source: Source | None = None  # None: no source supports it
    way: Way | None = None
    step: int | None = None  # from 1
    earlier_run: str | None = None  # the run that holds the source, if an earlier turn does
    source_start: int | None = None  # its place in that source's stored text
    source_end: int | None = None
    working: str | None = None  # "59.97 = 3 × 19.99"
    near: str | None = None  # for an unsupported number: "Order_Lookup returned 4,520"


class Turn(Struct):
    """An earlier run of the same conversation."""

    run_id: str
    run: Run
    numbers: Sequence[Number]


TURN_WINDOW = 50
# Gives the last TURN_WINDOW turns, newest first. The first call reads the database.
EarlierTurns = Callable[[], Sequence[Turn]]


class RequiredTool(Struct, frozen=True):
    topic: str  # a word or phrase, looked for in the question
    tool: str


class Rules(Struct, frozen=True):
    """What a builder has set for one workflow."""

    required_tools: tuple[RequiredTool, ...] = ()
    known_facts: tuple[str, ...] = ()  # as typed: "+44 20 7946 0958"
    checks_off: frozenset[str] = frozenset()  # kinds of finding


class Verdict(Struct):
    status: Status
    findings: Sequence[Finding]
    numbers: Sequence[Number]  # every number that the answer claims, in order
    failed: Sequence[bool | None]  # one per tool call; None where n8n hides it
    # These two may be shown in the chat, so they quote no source that the answer did not.
    audit_note: str
    flight_log: str


class Problem(Exception):
    """Something that the user can put right. The message names the cause and the fix."""
