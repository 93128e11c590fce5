"""A project's own prices, in dollars per million tokens. The views apply them to every run, past ones too."""

from decimal import Decimal

from receiver.store import tally
from receiver.store.database import Row, Session


def names_for(session: Session, project_id: int, spellings: list[str]) -> list[str]:
    """Those of `spellings` under which the project has calls of a model."""
    rows = session.all(
        "SELECT DISTINCT name FROM totals WHERE dimension = 'model' AND project_id = %s AND name = ANY (%s)",
        [project_id, spellings],
    )
    return [row["name"] for row in rows]


def put(
    session: Session, project_id: int, model: str, input: Decimal, cached: Decimal, output: Decimal
) -> None:
    session.run(
        """INSERT INTO price VALUES (%s, %s, %s, %s, %s) ON CONFLICT (project_id, model)
           DO UPDATE SET input = excluded.input, cached = excluded.cached, output = excluded.output""",
        [project_id, model, input, cached, output],
    )
    tally.reprice(session, project_id, [model])


def remove(session: Session, project_id: int, models: list[str]) -> bool:
    if not session.run("DELETE FROM price WHERE project_id = %s AND model = ANY (%s)", [project_id, models]):
        return False
    tally.reprice(session, project_id, models)
    return True


def listed(session: Session, project: str | None) -> list[Row]:
    return session.all(
        """SELECT p.name AS project, model, input, cached, output FROM price JOIN project p ON p.id = project_id
           WHERE p.name = coalesce(%s, p.name) ORDER BY p.name, model""",
        [project],
    )
