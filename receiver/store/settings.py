"""What all receivers of one log must agree on."""

from zoneinfo import ZoneInfo

from receiver.store import tally
from receiver.store.database import Session


def get(session: Session, name: str) -> str | None:
    row = session.one("SELECT value FROM setting WHERE name = %s", [name])
    return row["value"] if row else None


def put(session: Session, name: str, value: str) -> None:
    session.run(
        "INSERT INTO setting VALUES (%s, %s) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        [name, value],
    )


def keep(session: Session, name: str, value: str) -> str:
    """The stored value, which becomes `value` if there is none yet."""
    session.run("INSERT INTO setting VALUES (%s, %s) ON CONFLICT DO NOTHING", [name, value])
    return get(session, name) or value


def timezone(session: Session) -> ZoneInfo:
    return ZoneInfo(get(session, "timezone") or "UTC")


def set_timezone(session: Session, name: str) -> None:
    if get(session, "timezone") != name:
        session.run("SELECT now() AT TIME ZONE %s", [name])  # Postgres must know it too
        put(session, "timezone", name)
        tally.rebuild(session)
