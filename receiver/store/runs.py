"""Writing a run, and reading it back as it was stored."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

import msgspec

from receiver.jsontext import dump, storable
from receiver.run import TURN_WINDOW, Finding, ModelCall, Number, Run, Status, ToolCall, Turn, Usage
from receiver.store.database import Database, Session

# The fields of a Run that are columns of run and of content.
HEADER = (
    "logged_at", "origin", "execution_id", "execution_mode", "workflow_id", "workflow_name", "instance_url",
    "node", "node_run", "node_output", "item_index",
)  # fmt: skip
CONTENT = ("session_id", "question", "output", "error", "system_message", "context", "metadata")
WINDOW_SIZE = 16_000_000  # characters of earlier turns that one run may bring into memory


class Stale(Exception):
    """The project's keys or rules changed after they were read. Read them again, and try again."""


class Synced(Exception):
    """Sync has recorded runs of this post's execution, and the post may be one of them."""


@dataclass(slots=True)
class Receipt:
    """The verdict on a run, as it is stored."""

    run_id: str
    status: Status
    usage: Usage
    audit_note: str | None  # None once erased
    flight_log: str | None
    numbers: list[Number]
    findings: list[Finding]
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: Decimal | None
    duplicate: bool = False


def insert(db: Database | Session, document: dict[str, Any]) -> Receipt:
    row = db.call("SELECT outcome, verdict::text FROM agent_audit_log.record_run(%s)", [dump(document)])
    if row["outcome"] == "stale":
        raise Stale
    if row["outcome"] == "synced":
        raise Synced
    receipt = msgspec.json.decode(row["verdict"], type=Receipt)
    receipt.duplicate = row["outcome"] == "duplicate"
    return receipt


@contextmanager
def inserting(session: Session) -> Iterator[Callable[[dict[str, Any]], None]]:
    """Insert runs without waiting for each, so that Postgres stores one while the next is checked."""
    connection, sent = session.connection, []

    def insert(document: dict[str, Any]) -> None:
        sent.append(connection.execute("SELECT outcome FROM record_run(%s)", [dump(document)]))

    with connection.pipeline():
        yield insert
    if any(row["outcome"] == "stale" for cursor in sent for row in cursor):
        raise Stale


def reassess(session: Session, run_id: str, document: dict[str, Any]) -> None:
    session.run("SELECT reassess_run(%s, %s)", [run_id, dump(document)])


def recount(session: Session, run_id: str, usage: Usage, model_calls: list[dict[str, Any]]) -> None:
    session.run("SELECT recount_run(%s, %s, %s)", [run_id, usage, dump(model_calls)])


def earlier_turns(
    db: Database | Session, conversation: str | None, until: datetime, run_id: str
) -> list[Turn]:
    row = db.call(
        "SELECT agent_audit_log.earlier_turns(%s, %s, %s, %s, %s)::text AS turns",
        [conversation, until, run_id, TURN_WINDOW, WINDOW_SIZE],
    )
    return msgspec.json.decode(row["turns"], type=list[Turn])


def encode_numbers(numbers: Sequence[Number]) -> str:
    known = [
        {
            name: storable(value) if type(value) is str else value
            for name in Number.__slots__
            if (value := getattr(number, name)) is not None
        }
        for number in numbers
    ]
    return dump(known)


def load(session: Session, run_id: str) -> Run | None:
    """A run as its latest assessment knows it. An erased one has no text."""
    row = session.one(
        f"""SELECT a.*, {", ".join(f"c.{name}::text" for name in CONTENT)}
            FROM current_assessment a LEFT JOIN content c ON (c.run_id, c.version) = (a.run_id, a.content_version)
            WHERE a.run_id = %s""",
        [run_id],
    )
    if row is None:
        return None
    run = Run(**{name: row[name] for name in (*HEADER, *CONTENT, "model", "usage")})
    if row["tools"] is not None:
        steps = session.all(
            "SELECT input, observation FROM step WHERE run_id = %s AND version = %s ORDER BY step_index",
            [run_id, row["content_version"]],
        ) or [{"input": "", "observation": ""}] * len(row["tools"])
        run.tool_calls = [
            ToolCall(tool, step["input"], step["observation"], failed, duration)
            for tool, step, failed, duration in zip(
                row["tools"], steps, row["failed"], row["durations_ms"], strict=True
            )
        ]
    assessment = [run_id, row["version"]]
    calls = session.all(
        """SELECT reported_model AS model, provider, input_tokens, cached_tokens, cache_write_tokens, output_tokens,
                  reasoning_tokens, reported_cost, estimated
           FROM model_call WHERE run_id = %s AND version = %s ORDER BY call_index""",
        assessment,
    )
    findings = session.all(
        """SELECT kind, severity, coalesce(message, '') AS message FROM finding
           WHERE run_id = %s AND version = %s AND own ORDER BY id""",
        assessment,
    )
    run.model_calls = [ModelCall(**call) for call in calls]
    run.own_findings = [Finding(**finding) for finding in findings]
    return run
