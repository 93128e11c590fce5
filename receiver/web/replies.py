"""JSON replies."""

from http import HTTPStatus

import msgspec
from flask import Response

_encode = msgspec.json.Encoder(decimal_format="number").encode


def reply(body: object, status: int = 200) -> Response:
    return Response(_encode(body), status, content_type="application/json")


def problem(status: int, detail: str) -> Response:
    """RFC 9457."""
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return Response(_encode(body), status, content_type="application/problem+json")
