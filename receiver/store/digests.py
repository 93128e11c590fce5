"""The figures of the daily digest, and which channels are owed one."""

from datetime import UTC, datetime, timedelta

import msgspec

from receiver.store.database import Row, Session

DAY = timedelta(hours=24)
LISTED = 15

_RUNS = """
    run r CROSS JOIN LATERAL (
        SELECT * FROM assessment WHERE run_id = r.id ORDER BY version DESC LIMIT 1) a
"""
_IN_DAY = "r.project_id = %(project)s AND r.logged_at >= %(since)s AND r.logged_at < %(until)s"


def projects_due(session: Session, morning: datetime) -> list[int]:
    rows = session.all(
        "SELECT DISTINCT project_id FROM channel WHERE digested_at < %s AND NOT broken", [morning]
    )
    return [row["project_id"] for row in rows]


def owe_daily(session: Session, project_id: int, morning: datetime, figures: Row) -> None:
    """Of two receivers, only the first finds a row to update."""
    session.run(
        """WITH due AS (
               UPDATE channel SET digested_at = %(morning)s
               WHERE project_id = %(project)s AND digested_at < %(morning)s AND NOT broken RETURNING id)
           INSERT INTO alert (channel_id, digest) SELECT id, %(figures)s FROM due""",
        {"project": project_id, "morning": morning, "figures": msgspec.json.encode(figures).decode()},
    )


def owe_extra(session: Session, project_id: int, figures: Row) -> list[int]:
    """One more for each channel that works, besides the daily one. Returns the alerts' ids."""
    rows = session.all(
        """INSERT INTO alert (channel_id, digest)
           SELECT id, %s FROM channel WHERE project_id = %s AND NOT broken RETURNING id""",
        [msgspec.json.encode(figures).decode(), project_id],
    )
    return [row["id"] for row in rows]


def figures(session: Session, project_id: int, until: datetime) -> Row:
    end = until.astimezone(UTC)  # in a zone, taking 24 hours away would count by the wall clock
    day = {"project": project_id, "since": end - DAY, "until": end}
    tools = session.all(
        f"""SELECT left(coalesce(r.workflow_name, r.workflow_id), 500) AS workflow_name, left(t.tool, 500) AS tool,
                   count(*) FILTER (WHERE t.failed) AS failures, count(*) AS calls,
                   (sum(count(*) FILTER (WHERE t.failed IS NULL)) OVER ())::bigint AS unknown_outcomes
            FROM {_RUNS}, unnest(a.tools, a.failed) t (tool, failed) WHERE {_IN_DAY}
            GROUP BY 1, 2 ORDER BY failures DESC, 1, 2 LIMIT {LISTED}""",
        day,
    )
    return {
        "until": until,
        "day": _day(session, day),
        "day_before": _day(session, {**day, "since": end - 2 * DAY, "until": end - DAY}),
        "failing_tools": [tool for tool in tools if tool["failures"]],
        "unknown_outcomes": tools[0]["unknown_outcomes"] if tools else 0,
    }


def _day(session: Session, day: Row) -> Row:
    rows = session.all(
        f"""SELECT a.status, count(*) AS runs, sum(u.total_cost) AS cost,
                   count(*) FILTER (WHERE u.incomplete) AS incomplete
            FROM {_RUNS} CROSS JOIN LATERAL (
                SELECT total_cost, incomplete FROM assessment_cost u
                WHERE (u.run_id, u.version) = (a.run_id, a.version) OFFSET 0) u
            WHERE {_IN_DAY} GROUP BY a.status""",
        day,
    )
    costs = [row["cost"] for row in rows if row["cost"] is not None]
    return {
        "runs": sum(row["runs"] for row in rows),
        "statuses": {row["status"]: row["runs"] for row in rows},
        "cost_usd": sum(costs) if costs else None,
        "incomplete_runs": sum(row["incomplete"] for row in rows),
    }


def open_incidents(session: Session, project: str) -> tuple[dict[str, int], list[int]]:
    """How many are open of each kind, and the latest finding of a few: first those that no alert told of."""
    still_open = "incident i WHERE state = 'open' AND project_id = (SELECT id FROM project WHERE name = %s)"
    kinds = session.all(f"SELECT kind, count(*) FROM {still_open} GROUP BY kind", [project])
    listed = session.all(
        f"""SELECT (SELECT f.id FROM finding f WHERE f.incident_id = i.id ORDER BY logged_at DESC, id DESC LIMIT 1)
            FROM {still_open} ORDER BY i.announced, i.id DESC LIMIT {LISTED}""",
        [project],
    )
    return {row["kind"]: row["count"] for row in kinds}, [row["id"] for row in listed]
