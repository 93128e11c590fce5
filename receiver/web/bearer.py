"""Who is calling the API."""

from flask import request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from receiver.store import keys
from receiver.store.database import Session
from receiver.store.keys import Key, Role


def secret() -> str:
    scheme, _, value = request.environ.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
    if scheme.lower() != "bearer" or not value.strip():
        raise _unauthorized(
            "Send a key as `Authorization: Bearer KEY`. In n8n, that is a Bearer Auth credential."
        )
    return str(value.strip())


def authorize(session: Session, secret: str, role: Role) -> Key:
    """The key, if it has this role or is an admin's."""
    key = keys.find(session, secret)
    if key is None:
        raise _unauthorized("This key is unknown or revoked. `flightlog keys add` makes a new one.")
    if key.role not in (role, "admin"):
        raise Forbidden(
            f"This key's role is {key.role}. Make one with `flightlog keys add NAME --role {role}`."
        )
    return key


def _unauthorized(detail: str) -> Unauthorized:
    return Unauthorized(detail, www_authenticate=WWWAuthenticate("bearer"))
