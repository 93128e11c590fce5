"""Writing a run, and reading it back as it was stored."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from typing import Any

import msgspec

from receiver.jsontext import dump
from receiver.run import TURN_WINDOW, Finding, ModelCall, Number, Run, Status, ToolCall, Turn, Usage
from receiver.store.database import Database, Session
from receiver.store.projects import Project

Rows = dict[str, list[dict[str, Any]]]  # of one run, by table

# The fields of a Run that are columns of run and of content.
HEADER = (
    "logged_at", "origin", "execution_id", "execution_mode", "workflow_id", "workflow_name", "instance_url",
    "node", "node_run", "node_output", "item_index",
)  # fmt: skip
CONTENT = ("session_id", "question", "output", "error", "system_message", "context", "metadata")
WINDOW_SIZE = 16_000_000  # characters of earlier turns that one run may bring into memory


class Stale(Exception):
    """The project's keys or rules changed after they were read. Read them again, and try again."""


class Receipt(msgspec.Struct):
    """The verdict on a run, as it is stored."""

    run_id: str
    status: Status
    usage: Usage
    audit_note: str | None  # None once erased
    flight_log: str | None
    numbers: list[Number]  # only of a flagged run, as no other has one that is unsupported
    findings: list[Finding]
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: Decimal | None
    duplicate: bool


_receipts = msgspec.json.Decoder(list[Receipt | None]).decode
_turns = msgspec.json.Decoder(list[Turn]).decode
_RECORD = "SELECT agent_audit_log.record_runs(%s, %s, %s, %s)::text AS receipts"


def insert(
    db: Database | Session, project: Project, runs: Sequence[Rows], *, unmatched: bool = False
) -> list[Receipt | None]:
    """All or none. None for a post that may be a run that sync has recorded, unless it is `unmatched`."""
    rows = {table: [row for run in runs for row in run[table]] for table in runs[0]}
    receipts = db.call(_RECORD, [project.id, project.revision, dump(rows), unmatched])["receipts"]
    if receipts is None:
        raise Stale
    return _receipts(receipts)


@contextmanager
def inserting(session: Session, project: Project) -> Iterator[Callable[[Rows], None]]:
    """Insert runs without waiting for each, so that Postgres stores one while the next is checked."""
    connection, sent = session.connection, []

    def insert(rows: Rows) -> None:
        sent.append(connection.execute(_RECORD, [project.id, project.revision, dump(rows), False]))

    with connection.pipeline():
        yield insert
    if any(row["receipts"] is None for cursor in sent for row in cursor):
        raise Stale


def reassess(session: Session, run_id: str, rows: Rows) -> None:
    session.run("SELECT reassess_run(%s, %s)", [run_id, dump(rows)])


def recount(session: Session, run_id: str, usage: Usage, model_calls: list[dict[str, Any]]) -> None:
    session.run("SELECT recount_run(%s, %s, %s)", [run_id, usage, dump(model_calls)])


def earlier_turns(
    db: Database | Session, conversation: str | None, until: datetime, run_id: str
) -> list[Turn]:
    row = db.call(
        "SELECT agent_audit_log.earlier_turns(%s, %s, %s, %s, %s)::text AS turns",
        [conversation, until, run_id, TURN_WINDOW, WINDOW_SIZE],
    )
    return _turns(row["turns"])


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
