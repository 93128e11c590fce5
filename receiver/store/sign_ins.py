"""Sign-ins to the pages. Each stands for a key, and ends when that key is revoked."""

import secrets
from datetime import timedelta
from typing import Literal

from receiver.store import settings
from receiver.store.database import Session
from receiver.store.keys import Key, fingerprint

Kind = Literal["cookie", "link"]
LIFETIME: dict[Kind, timedelta] = {"cookie": timedelta(days=14), "link": timedelta(days=1)}


def add(session: Session, key_id: int, kind: Kind) -> str:
    token = secrets.token_urlsafe(32)
    session.run("DELETE FROM sign_in WHERE expires_at < now()")
    session.run(
        "INSERT INTO sign_in VALUES (%s, %s, %s, now() + %s)",
        [fingerprint(token), key_id, kind, LIFETIME[kind]],
    )
    return token


def find(session: Session, token: str, kind: Kind) -> Key | None:
    row = session.one(
        """SELECT k.id, k.name, k.role, p.name AS project
           FROM sign_in s JOIN api_key k ON k.id = s.key_id JOIN project p ON p.id = k.project_id
           WHERE s.hash = %s AND s.kind = %s AND s.expires_at > now() AND k.revoked_at IS NULL""",
        [fingerprint(token), kind],
    )
    return Key(**row) if row else None


def end(session: Session, token: str) -> bool:
    return session.run("DELETE FROM sign_in WHERE hash = %s", [fingerprint(token)]) > 0


def use_link(session: Session, token: str) -> Key | None:
    key = find(session, token, "link")
    return key if key and end(session, token) else None


def first_link(session: Session) -> str | None:
    """The token of a link that signs in as the admin, if this log has never given one out."""
    ours = secrets.token_hex(8)
    if settings.keep(session, "first_start", ours) != ours:
        return None
    key = session.one("SELECT id FROM api_key WHERE role = 'admin' AND revoked_at IS NULL ORDER BY id")
    return add(session, key["id"], "link") if key else None
