"""Owes each channel a digest at 08:00, or as soon after as a receiver runs. The deliver job sends it."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from receiver.store import digests, settings
from receiver.store.database import Database

MORNING = time(8)


def digest(db: Database, now: datetime | None = None) -> None:
    with db.transaction() as session:
        morning = _last_morning(now or datetime.now(UTC), settings.timezone(session))
        due = digests.projects_due(session, morning)
    for project_id in due:
        with db.transaction() as session:
            digests.owe_daily(session, project_id, morning, digests.figures(session, project_id, morning))


def _last_morning(now: datetime, zone: ZoneInfo) -> datetime:
    local = now.astimezone(zone)
    return datetime.combine(local.date() - timedelta(days=local.time() < MORNING), MORNING, zone)
