"""Sums of the daily totals, and the state of all that feeds the log. Each takes the projects to include."""

from collections.abc import Sequence
from datetime import date

from receiver.store import projects as all_projects
from receiver.store.database import Row, Session

_WORKFLOW = "coalesce(workflow_name, workflow_id)"
_COST = "CASE WHEN sum(priced) > 0 THEN trim_scale(sum(cost)) END AS cost"
_SUMS = f"sum(count)::bigint AS count, sum(incomplete)::bigint AS incomplete, {_COST}"
_CHOSEN = "project = ANY (%(projects)s) AND day BETWEEN %(first)s AND %(last)s"
MOST_CHOICES = 200


def with_runs(session: Session, projects: Sequence[str]) -> list[str]:
    rows = session.all(
        """SELECT name FROM project p WHERE name = ANY (%s)
           AND (SELECT true FROM totals WHERE project_id = p.id AND dimension = 'status' LIMIT 1) ORDER BY id""",
        [list(projects)],
    )
    return [row["name"] for row in rows]


def without_demo(projects: Sequence[str]) -> list[str]:
    """Sample runs count only where there are no others."""
    return [name for name in projects if name != all_projects.DEMO] or list(projects)


def sums(session: Session, projects: Sequence[str], first: date, last: date) -> dict[str, list[Row]]:
    queries = {
        "statuses": f"""SELECT day, name AS status, {_SUMS} FROM totals
                        WHERE dimension = 'status' AND {_CHOSEN} GROUP BY day, name""",
        "workflows": f"""SELECT {_WORKFLOW} AS name, {_SUMS} FROM totals
                         WHERE dimension = 'status' AND {_CHOSEN}
                         GROUP BY 1 HAVING sum(count) > 0 ORDER BY cost DESC NULLS LAST, count DESC""",
        "models": f"""SELECT name, {_SUMS} FROM totals WHERE dimension = 'model' AND {_CHOSEN}
                      GROUP BY 1 HAVING sum(count) > 0 ORDER BY cost DESC NULLS LAST, count DESC""",
        "tools": f"""SELECT name, sum(failures)::bigint AS failures, {_SUMS} FROM totals
                     WHERE dimension = 'tool' AND {_CHOSEN}
                     GROUP BY 1 HAVING sum(count) > 0 ORDER BY sum(failures) / sum(count) DESC, count DESC""",
    }
    values = {"projects": list(projects), "first": first, "last": last}
    return {name: session.all(query, values) for name, query in queries.items()}


def choices(session: Session, projects: Sequence[str]) -> dict[str, list[str]]:
    """The workflows and tools to offer as filters: those heard from last."""
    rows = session.all(
        f"""SELECT dimension, CASE dimension WHEN 'tool' THEN name ELSE {_WORKFLOW} END AS choice FROM totals
            WHERE dimension IN ('status', 'tool') AND project = ANY (%s)
            GROUP BY 1, 2 ORDER BY max(last_seen) DESC""",
        [list(projects)],
    )

    def named(dimension: str) -> list[str]:
        names = [row["choice"] for row in rows if row["dimension"] == dimension and row["choice"]]
        return sorted(names[:MOST_CHOICES], key=str.casefold)

    return {"workflow": named("status"), "tool": named("tool")}


def last_heard(session: Session, projects: Sequence[str]) -> list[Row]:
    return session.all(
        f"""SELECT project, {_WORKFLOW} AS workflow, max(last_seen) AS last_seen, sum(count)::bigint AS runs
            FROM totals WHERE dimension = 'status' AND project = ANY (%s)
            GROUP BY 1, 2 ORDER BY last_seen DESC LIMIT {MOST_CHOICES}""",
        [list(projects)],
    )


def refusals(session: Session, projects: Sequence[str], most: int, characters: int) -> list[Row]:
    return session.all(
        """SELECT project, received_at, reason, left(body, %s) AS body FROM (
               SELECT * FROM rejected_payloads WHERE project = ANY (%s) ORDER BY received_at DESC LIMIT %s) latest
           ORDER BY received_at DESC""",
        [characters, list(projects), most],
    )


def syncs(session: Session, projects: Sequence[str]) -> list[Row]:
    return session.all(
        "SELECT * FROM sync_status WHERE project = ANY (%s) ORDER BY project", [list(projects)]
    )


def channels(session: Session, projects: Sequence[str]) -> list[Row]:
    query = "SELECT * FROM channel_status WHERE project = ANY (%s) ORDER BY project, channel_id"
    return session.all(query, [list(projects)])
