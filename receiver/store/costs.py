"""What runs have cost, summed by month, workflow, model or session."""

from dataclasses import asdict, dataclass
from datetime import date

from receiver.store.database import Row, Session
from receiver.store.projects import DEMO

_SCOPE = f"""
    coalesce(project = %(project)s, project <> '{DEMO}')
    AND (%(workflow)s::text IS NULL OR %(workflow)s IN (workflow_name, workflow_id))
    AND (%(month)s::date IS NULL OR {{time}} >= %(month)s::date AND {{time}} < %(month)s::date + interval '1 month')
"""
_ADVICE = "cost_advice(sum(incomplete - estimated - unpriced) > 0, sum(estimated) > 0, sum(unpriced) > 0)"
# What each sum shows, and its order.
_GROUPS = {
    "month": (
        "project, date_trunc('month', day::timestamp)::date AS month, workflow_id, workflow_name",
        "GROUP BY 1, 2, 3, 4 HAVING sum(count) > 0 ORDER BY month DESC, total_cost DESC NULLS LAST, 1, 4",
    ),
    "workflow": (
        "project, workflow_id, workflow_name",
        "GROUP BY 1, 2, 3 HAVING sum(count) > 0 ORDER BY total_cost DESC NULLS LAST, 1, 3",
    ),
    "model": ("name AS model", "GROUP BY 1 HAVING sum(count) > 0 ORDER BY total_cost DESC NULLS LAST, 1"),
}


@dataclass(frozen=True, slots=True)
class Scope:
    project: str | None = None  # None: all but the demo
    workflow: str | None = None
    month: date | None = None


def _sums(dimension: str) -> str:
    unit = "calls" if dimension == "model" else "runs"
    return f"""
        sum(count)::bigint AS {unit},
        CASE WHEN sum(counted) > 0 THEN sum(input_tokens)::bigint END AS input_tokens,
        CASE WHEN sum(counted) > 0 THEN sum(output_tokens)::bigint END AS output_tokens,
        CASE WHEN sum(priced) > 0 THEN trim_scale(sum(cost)) END AS total_cost,
        sum(incomplete)::bigint AS incomplete_{unit}, {_ADVICE} AS advice
        FROM totals WHERE dimension = '{dimension}' AND {_SCOPE.format(time="day")}
    """


def total(session: Session, scope: Scope) -> Row:
    return session.call(f"SELECT {_sums('status')}", asdict(scope))


def summed(session: Session, scope: Scope, by: str) -> list[Row]:
    columns, grouping = _GROUPS[by]
    return session.all(
        f"SELECT {columns}, {_sums('model' if by == 'model' else 'status')} {grouping}", asdict(scope)
    )


def latest_sessions(session: Session, scope: Scope, limit: int) -> list[str]:
    found: dict[str, None] = {}
    query = f"""
        SELECT c.session_id FROM run_header r
        CROSS JOIN LATERAL (SELECT session_id FROM content WHERE run_id = r.run_id ORDER BY version DESC LIMIT 1) c
        WHERE c.session_id IS NOT NULL AND {_SCOPE.format(time="logged_at")} ORDER BY logged_at DESC"""
    for row in session.stream(query, asdict(scope)):
        found[row["session_id"]] = None
        if len(found) == limit:
            break
    return list(found)


def of_sessions(session: Session, scope: Scope, session_ids: list[str]) -> list[Row]:
    """The costliest first."""
    return session.all(
        f"""SELECT project, session_id, count(*) AS runs, sum(input_tokens)::bigint AS input_tokens,
                   sum(output_tokens)::bigint AS output_tokens, trim_scale(sum(total_cost)) AS total_cost,
                   count(*) FILTER (WHERE incomplete) AS incomplete_runs,
                   cost_advice(bool_or(usage IN ('partial', 'unknown')), bool_or(usage = 'estimated'),
                               bool_or(unpriced)) AS advice
            FROM unnest(%(sessions)s::text[]) wanted (session_id)
            CROSS JOIN LATERAL (SELECT run_id, version FROM content c WHERE c.session_id = wanted.session_id OFFSET 0) c
            CROSS JOIN LATERAL (
                SELECT * FROM current_assessment WHERE (run_id, content_version) = (c.run_id, c.version) OFFSET 0) a
            CROSS JOIN LATERAL (
                SELECT input_tokens, output_tokens, total_cost, incomplete, unpriced FROM assessment_cost
                WHERE (run_id, version) = (a.run_id, a.version) OFFSET 0) u
            WHERE {_SCOPE.format(time="logged_at")}
            GROUP BY 1, 2 ORDER BY total_cost DESC NULLS LAST, 1, 2""",
        asdict(scope) | {"sessions": session_ids},
    )
