"""The stored runs of an execution, for matching posts with what sync finds."""

from dataclasses import dataclass

from receiver.run import Run, ToolCall
from receiver.store.database import Session
from receiver.store.runs import HEADER


@dataclass(slots=True)
class Stored:
    id: str
    run: Run  # only what matching reads
    keys: list[str]  # each duplicate key that it has arrived under
    erased: bool

    @property
    def matched(self) -> bool:
        return len(self.keys) > 1


def lock(session: Session, project_id: int, execution_ids: list[str]) -> dict[str, list[Stored]]:
    """Until the transaction ends, no run of these executions is added or erased."""
    scope = {"project": project_id, "ids": execution_ids}
    session.run(
        """SELECT pg_advisory_xact_lock(lock)
           FROM unnest(%(ids)s::text[]) id, execution_lock(%(project)s, id) lock ORDER BY lock""",
        scope,
    )
    locked = session.all(
        """SELECT r.id FROM unnest(%(ids)s::text[]) wanted CROSS JOIN LATERAL (
               SELECT id FROM run WHERE execution_id = wanted AND project_id = %(project)s FOR UPDATE) r""",
        scope,
    )
    stored: dict[str, list[Stored]] = {execution_id: [] for execution_id in execution_ids}
    if not locked:
        return stored
    # A statement of its own, so that it sees an erasure that the one above had to wait for.
    rows = session.all(
        """SELECT r.*, a.tools, c.question, c.output, c.error,
                  (SELECT duplicate_key FROM run_alias WHERE run_id = r.id) AS alias,
                  EXISTS (SELECT FROM erasure WHERE run_id = r.id) AS erased
           FROM run r
           CROSS JOIN LATERAL (SELECT * FROM assessment WHERE run_id = r.id ORDER BY version DESC LIMIT 1) a
           LEFT JOIN LATERAL (
               SELECT * FROM content WHERE (run_id, version) = (r.id, a.content_version) LIMIT 1) c ON true
           WHERE r.id = ANY (%s) ORDER BY r.id""",
        [[row["id"] for row in locked]],
    )
    for row in rows:
        run = Run(**{name: row[name] for name in (*HEADER, "question", "output", "error")})
        run.tool_calls = [ToolCall(tool, "", "") for tool in row["tools"] or ()]
        keys = [key.hex for key in (row["duplicate_key"], row["alias"]) if key]
        stored[run.execution_id].append(Stored(str(row["id"]), run, keys, row["erased"]))
    return stored


def add(session: Session, run_id: str, duplicate_key: str) -> None:
    session.run("INSERT INTO run_alias VALUES (%s, %s)", [duplicate_key, run_id])
