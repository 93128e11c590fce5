"""What builders have set for their workflows."""

from receiver.store.database import Row, Session


def add(
    session: Session, project_id: int, workflow: str | None, kind: str, value: str, topic: str | None = None
) -> int:
    """Returns the rule's id. `workflow` is a name or an id, and None means all of the project's."""
    rule = [project_id, workflow, kind, value, topic]
    row = session.one(
        "SELECT id FROM rule WHERE (project_id, workflow, kind, value, topic) IS NOT DISTINCT FROM (%s, %s, %s, %s, %s)",
        rule,
    ) or session.call(
        "INSERT INTO rule (project_id, workflow, kind, value, topic) VALUES (%s, %s, %s, %s, %s) RETURNING id",
        rule,
    )
    return int(row["id"])


def listed(session: Session, project: str | None) -> list[Row]:
    return session.all(
        """SELECT r.id, p.name AS project, r.workflow, r.kind, r.topic, r.value
           FROM rule r JOIN project p ON p.id = r.project_id
           WHERE p.name = coalesce(%s, p.name) ORDER BY r.id""",
        [project],
    )


def remove(session: Session, rule_id: int) -> bool:
    return session.run("DELETE FROM rule WHERE id = %s", [rule_id]) > 0
