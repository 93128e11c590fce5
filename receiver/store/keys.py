"""API keys. Only their hashes are stored."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Literal

from psycopg.errors import UniqueViolation

from receiver.run import Problem
from receiver.store.database import Row, Session

Role = Literal["ingest", "read", "admin"]


@dataclass(frozen=True, slots=True)
class Key:
    id: int
    name: str
    role: Role
    project: str


def fingerprint(secret: str) -> bytes:
    # A fast hash will do: the keys that we make are 256 random bits.
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def find(session: Session, secret: str) -> Key | None:
    row = session.one(
        """SELECT k.id, k.name, k.role, p.name AS project FROM api_key k JOIN project p ON p.id = k.project_id
           WHERE k.hash = %s AND k.revoked_at IS NULL""",
        [fingerprint(secret)],
    )
    return Key(**row) if row else None


def add(session: Session, project_id: int, name: str, role: Role, secret: str | None = None) -> str:
    secret = secret or f"flk_{secrets.token_urlsafe(32)}"
    try:
        session.run(
            "INSERT INTO api_key (project_id, name, role, hash) VALUES (%s, %s, %s, %s)",
            [project_id, name, role, fingerprint(secret)],
        )
    except UniqueViolation:
        raise Problem(
            f"There is already a key called {name!r}. Choose another name, or revoke that key."
        ) from None
    return secret


def provide(session: Session, project_id: int, name: str, role: Role, given: str | None) -> str | None:
    """See to a key that `serve` starts with. Returns it if it was made just now.

    A key given in the environment takes the place of the one before. One that was revoked stays revoked.
    """
    session.run("LOCK TABLE api_key IN EXCLUSIVE MODE")
    if given is None:
        ever = session.one("SELECT 1 FROM api_key WHERE project_id = %s AND name = %s", [project_id, name])
        return None if ever else add(session, project_id, name, role)
    known = session.one("SELECT role FROM api_key WHERE hash = %s", [fingerprint(given)])
    if known and known["role"] != role:
        raise Problem(
            f"The {role} key in the environment is already a key for {known['role']}. Choose another."
        )
    if not known:
        session.run(
            "DELETE FROM api_key WHERE project_id = %s AND name = %s AND revoked_at IS NULL",
            [project_id, name],
        )
        add(session, project_id, name, role, given)
    return None


def listed(session: Session, project: str | None) -> list[Row]:
    return session.all(
        """SELECT k.name, k.role, p.name AS project, k.created_at, k.revoked_at
           FROM api_key k JOIN project p ON p.id = k.project_id
           WHERE p.name = coalesce(%s, p.name) ORDER BY k.id""",
        [project],
    )


def revoke(session: Session, project_id: int, name: str) -> bool:
    query = "UPDATE api_key SET revoked_at = now() WHERE project_id = %s AND name = %s AND revoked_at IS NULL"
    return session.run(query, [project_id, name]) > 0
