"""Finding runs, newest first, without reading the whole log.

Postgres misjudges how many rows a LIKE or a join finds, and then reads a million. So each query
here leaves it one way to go, and `find` tries them from the cheapest on.
"""

import json
import re
import unicodedata
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any
from uuid import UUID

from receiver.store.database import Session
from receiver.store.filters import Filters, Place

RunPlace = Place[UUID]

STRIDE = 2000  # runs that one query reads through
_NEWEST_FIRST = "ORDER BY r.logged_at DESC, r.id DESC"
_TEXT = "searchable(c.question, c.output, c.error, c.metadata)"


def page(
    session: Session, filters: Filters, after: RunPlace | None, size: int
) -> tuple[list[RunPlace], RunPlace | None]:
    """The runs of one page, and the place that the next page starts after, if there is one."""
    found = find(session, filters, after, size + 1)
    return found[:size], found[size - 1] if len(found) > size else None


def find(session: Session, filters: Filters, after: RunPlace | None, limit: int) -> list[RunPlace]:
    found = _among_newest(session, filters, after, limit)
    if len(found) == limit or (after := _stride_end(session, filters, after)) is None:
        return found
    further = _by_text if filters.q else _by_day
    if not filters.q and filters.tool and filters.status not in (None, "clean") and len(found) < 5:
        further = _by_verdict  # the two seldom meet
    return found + further(session, filters, after, limit - len(found))


def like_patterns(text: str) -> list[str]:
    """Patterns for LIKE. Folding case by itself takes neither ß for SS, nor ς for Σ, nor e and ´ for é."""
    spellings = {text, json.dumps(text, ensure_ascii=False)[1:-1]}  # metadata is JSON
    if not text.isascii():
        spellings |= {text.lower(), text.upper(), text.title(), text.capitalize()}
        spellings |= {unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)}
    return ["%" + re.sub(r"[\\%_]", r"\\\g<0>", spelling) + "%" for spelling in sorted(spellings)]


def merge_index(session: Session) -> None:
    """New text is found at once, in a list that grows until it is merged. Only the index's owner may do that."""
    session.run(
        """SELECT gin_clean_pending_list(oid) FROM pg_class
           WHERE oid = 'content_search'::regclass AND pg_has_role(relowner, 'USAGE')"""
    )


def _among_newest(session: Session, filters: Filters, after: RunPlace | None, limit: int) -> list[RunPlace]:
    return _places(
        session,
        f"""SELECT r.logged_at, r.id
            FROM (SELECT * FROM run r WHERE {_in_time(filters, after)} {_NEWEST_FIRST} LIMIT {STRIDE}) r
            WHERE {_chosen(filters)} AND {_mentions(filters)} {_NEWEST_FIRST} LIMIT {limit}""",
        _values(filters, after),
    )


def _stride_end(session: Session, filters: Filters, after: RunPlace | None) -> RunPlace | None:
    last = _places(
        session,
        f"""SELECT r.logged_at, r.id FROM run r WHERE {_in_time(filters, after)}
            {_NEWEST_FIRST} OFFSET {STRIDE - 1} LIMIT 1""",
        _values(filters, after),
    )
    return last[0] if last else None


def _by_day(session: Session, filters: Filters, after: RunPlace, limit: int) -> list[RunPlace]:
    """The totals say which days hold such runs, how many at most, and when the last of them was."""
    values = _values(filters, after)
    days = session.all(
        """SELECT day, min(count) AS count, min(last_seen) AS last_seen
           FROM (
               SELECT day, sum(count)::bigint AS count, max(last_seen) AS last_seen FROM totals
               WHERE (dimension = 'status' AND name = coalesce(%(status)s, name)
                      OR dimension = 'tool' AND name = %(tool)s)
                 AND project = coalesce(%(project)s, project)
                 AND (%(workflow)s::text IS NULL OR %(workflow)s IN (workflow_name, workflow_id))
                 AND day BETWEEN coalesce(%(since)s::date, '-infinity') AND %(after_time)s::date
               GROUP BY day, dimension HAVING sum(count) > 0) parts
           GROUP BY day HAVING count(*) = CASE WHEN %(tool)s::text IS NULL THEN 1 ELSE 2 END
           ORDER BY day DESC""",
        values,
    )
    # This adds nothing to the meaning, but it offers the index on a rare status.
    indexed = (
        "true"
        if filters.status in (None, "clean")
        else "r.id IN (SELECT run_id FROM assessment WHERE status = %(status)s)"
    )
    found: list[RunPlace] = []
    for day in days:
        # Where clocks go back at midnight, a day begins an hour before Postgres puts its start.
        found += _places(
            session,
            f"""SELECT r.logged_at, r.id FROM run r
                WHERE r.logged_at BETWEEN %(day)s::timestamptz - interval '1 hour' AND %(last_seen)s
                  AND r.logged_at::date = %(day)s AND {_in_time(filters, after)} AND {indexed}
                  AND {_chosen(filters)}
                {_NEWEST_FIRST} LIMIT {min(day["count"], limit - len(found))}""",
            values | day,
        )
        if len(found) == limit:
            break
    return found


def _by_verdict(session: Session, filters: Filters, after: RunPlace, limit: int) -> list[RunPlace]:
    """The totals cannot tell on which days a status and a tool met, but few runs are not clean."""
    query = "SELECT run_id FROM assessment WHERE status = %(status)s AND %(tool)s = ANY (tools)"
    return _among(session, filters, after, limit, f"ARRAY({query})")


def _by_text(session: Session, filters: Filters, after: RunPlace, limit: int) -> list[RunPlace]:
    """The index is quick for a rare word, and reading on is for a common one."""
    hits = _hits(session, filters, 2 * STRIDE)
    found: list[RunPlace] = []
    if hits is None:
        for size in (STRIDE // 20 + 1, STRIDE // 4 + 1, *[STRIDE] * 8):
            runs = find(session, replace(filters, q=None), after, size)
            found += _mentioning(session, filters, runs)
            if len(found) >= limit or len(runs) < size:
                return found[:limit]
            after = runs[-1]
        hits = _hits(session, filters, None)  # it is common, but not lately or not in such runs
    return found + _among(session, filters, after, limit - len(found), "%(ids)s::uuid[]", ids=hits)


def _mentioning(session: Session, filters: Filters, runs: list[RunPlace]) -> list[RunPlace]:
    return _places(
        session,
        f"""SELECT r.logged_at, r.id FROM run r
            WHERE r.id = ANY (%(ids)b::uuid[]) AND {_mentions(filters)} {_NEWEST_FIRST}""",
        _values(filters, None) | {"ids": [run.id for run in runs]},
    )


def _hits(session: Session, filters: Filters, most: int | None) -> str | None:
    """The runs that hold the text, as an array for Postgres. None if they are `most` or more."""
    text, indexed = (filters.q or "").replace(" ", ""), "true"
    # With no trigram in the text, the table is quicker than the index.
    if len(text) >= 3 or any(unicodedata.east_asian_width(letter) == "W" for letter in text):
        operator = "ILIKE" if _has_case(filters) else "LIKE"
        indexed = f"run_together({_TEXT}) {operator} ANY ({_patterns('run_together')})"
        # With the default memory, many hits are noted only by page, and every run on those pages is read.
        session.run("SET LOCAL enable_seqscan = off; SET LOCAL work_mem = '16MB'")
    hits = session.call(
        f"""SELECT count(*), array_agg(run_id)::text AS ids FROM (
                SELECT %(run_id)s::uuid AS run_id
                UNION ALL SELECT id FROM run WHERE execution_id = %(q)s
                UNION ALL SELECT run_id FROM content WHERE session_id = %(q)s
                UNION ALL SELECT run_id FROM content c WHERE {indexed} AND {_like(filters)}
                LIMIT %(most)s) hits""",
        _values(filters, None) | {"most": most},
    )
    session.run("SET LOCAL enable_seqscan TO DEFAULT")
    return None if hits["count"] == most else str(hits["ids"])


def _among(
    session: Session, filters: Filters, after: RunPlace, limit: int, array: str, **values: object
) -> list[RunPlace]:
    return _places(
        session,
        f"""SELECT r.logged_at, r.id
            FROM (SELECT logged_at, id, project_id, workflow_id, workflow_name FROM run r
                  WHERE id = ANY ({array}) {_NEWEST_FIRST} OFFSET 0) r
            WHERE {_in_time(filters, after)} AND {_chosen(filters)} {_NEWEST_FIRST} LIMIT {limit}""",
        _values(filters, after) | values,
    )


def _in_time(filters: Filters, after: RunPlace | None) -> str:
    return _all_of(
        filters.since and "r.logged_at >= %(since)s::timestamptz",
        filters.until and "r.logged_at < %(until)s::timestamptz",
        after and "r.logged_at <= %(after_time)s AND (r.logged_at < %(after_time)s OR r.id < %(after_id)s)",
    )


def _chosen(filters: Filters) -> str:
    verdict = _all_of(filters.status and "status = %(status)s", filters.tool and "%(tool)s = ANY (tools)")
    return _all_of(
        filters.project and "r.project_id = (SELECT id FROM project WHERE name = %(project)s)",
        filters.workflow and "%(workflow)s IN (r.workflow_name, r.workflow_id)",
        (filters.status or filters.tool)
        and f"(SELECT {verdict} FROM assessment WHERE run_id = r.id ORDER BY version DESC LIMIT 1)",
    )


def _mentions(filters: Filters) -> str:
    return _all_of(
        filters.q
        and f"""(r.id = %(run_id)s::uuid OR r.execution_id = %(q)s OR (
                     SELECT bool_or(c.session_id = %(q)s OR {_like(filters)})
                     FROM content c WHERE c.run_id = r.id))"""
    )


def _like(filters: Filters) -> str:
    """Folding case is most of the work, and ILIKE would do it again for each pattern."""
    fold = "lower" if _has_case(filters) else ""
    return f"{fold}({_TEXT}) LIKE ANY ({_patterns(fold)})"


def _has_case(filters: Filters) -> bool:
    text = filters.q or ""
    return text.lower() != text.upper()


def _patterns(form: str) -> str:
    return f"ARRAY(SELECT DISTINCT {form}(unnest(%(patterns)s::text[])))"


def _all_of(*conditions: object) -> str:
    return " AND ".join(str(condition) for condition in conditions if condition) or "true"


def _values(filters: Filters, after: RunPlace | None) -> dict[str, Any]:
    values = asdict(filters) | {"run_id": None, "patterns": like_patterns(filters.q or "")}
    with suppress(ValueError):
        values["run_id"] = UUID(filters.q or "")
    return values | ({"after_time": after.time, "after_id": after.id} if after else {})


def _places(session: Session, query: str, values: dict[str, Any]) -> list[RunPlace]:
    return [Place(row["logged_at"], row["id"]) for row in session.all(query, values)]
