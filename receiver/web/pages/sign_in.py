"""Signing in with a key or a link, and signing out."""

import hmac
import re
from typing import Any

from flask import Blueprint, abort, current_app, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from receiver.store import keys, sign_ins
from receiver.store.database import Session
from receiver.store.keys import Key
from receiver.web import access, bearer

COOKIE = "flightlog"

blueprint = Blueprint("sign_in", __name__)


def require() -> ResponseReturnValue | None:
    """Let through a signed-in browser, or a script that sends a key as it would to the API."""
    token = request.cookies.get(COOKIE, "")
    with access.transaction() as session:
        key = sign_ins.find(session, token, "cookie")
        # A proxy in front may add Basic credentials of its own.
        if key is None and request.headers.get("Authorization", "").lower().startswith("bearer"):
            g.key = bearer.authorize(session, bearer.secret(), "read")
            return None
    if key is None:
        back = request.full_path.rstrip("?") if request.method == "GET" else "/"
        return redirect(url_for("pages.sign_in.form", next=None if back == "/" else back), 303)
    g.key, g.csrf = key, hmac.new(token.encode(), b"csrf", "sha256").hexdigest()
    if request.method == "POST" and not hmac.compare_digest(
        request.form.get("csrf", "").encode(), g.csrf.encode()
    ):
        abort(403, "This form is from an earlier sign-in. Load the page again, and send it once more.")
    return None


@blueprint.get("/sign-in")
def form() -> str:
    return render_template("sign_in.html")


@blueprint.post("/sign-in")
def with_key() -> ResponseReturnValue:
    secret = request.form.get("key", "").strip()
    with access.transaction() as session:
        key = keys.find(session, secret)
        if key and key.role != "ingest":
            return _signed_in(session, key)
    if key:
        return render_template("sign_in.html", problem="That is an ingest key, which only posts runs."), 403
    return render_template("sign_in.html", problem="That key is unknown or revoked."), 401


@blueprint.get("/sign-in/<token>")
def with_link(token: str) -> ResponseReturnValue:
    if request.method == "HEAD":  # a link checker must not use it up
        return ""
    with access.transaction() as session:
        if key := sign_ins.use_link(session, token):
            return _signed_in(session, key)
    return render_template("sign_in.html", problem="That link has been used, or is over a day old."), 401


def sign_out() -> ResponseReturnValue:
    with access.transaction() as session:
        sign_ins.end(session, request.cookies.get(COOKIE, ""))
    response = redirect(url_for("pages.sign_in.form"), 303)
    response.delete_cookie(COOKIE, **_cookie_flags())
    return response


def local_path(path: str | None, otherwise: str) -> str:
    """A path that a form sent back to us. Browsers read //host and /\\host as another site."""
    is_ours = path and re.fullmatch(r"/(?![/\\])[^\0-\x1f\x7f]*", path)
    return request.script_root + (path if path and is_ours else otherwise)


def _signed_in(session: Session, key: Key) -> ResponseReturnValue:
    response = redirect(local_path(request.args.get("next"), "/"), 303)
    token = sign_ins.add(session, key.id, "cookie")
    response.set_cookie(COOKIE, token, max_age=sign_ins.LIFETIME["cookie"], **_cookie_flags())
    return response


def _cookie_flags() -> dict[str, Any]:
    schemes = (request.scheme, request.headers.get("X-Forwarded-Proto", ""), current_app.config["URL"])
    # Lax, and not Strict, so that the link in an alert opens signed in.
    return {
        "httponly": True,
        "samesite": "Lax",
        "secure": any(s.lower().startswith("https") for s in schemes),
    }
