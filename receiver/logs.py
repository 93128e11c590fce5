"""Our own log: one JSON line an event on standard error, never with a run's content or a secret."""

import logging
import os
import traceback
from datetime import UTC, datetime

import msgspec


def event(**fields: object) -> None:
    # One write, so that the lines of several processes do not mix. This runs on every request.
    os.write(2, msgspec.json.encode({"time": datetime.now(UTC), **fields}) + b"\n")


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, object] = {"level": record.levelname.lower(), "message": record.getMessage()}
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own message may quote a run, so only its kind and place are told.
            frames = traceback.extract_tb(error.__traceback__)
            fields |= {"exception": type(error).__name__, "at": [f"{f.filename}:{f.lineno}" for f in frames]}
        event(**fields)


def configure() -> None:
    # Libraries log addresses and payloads, so only our own logger and gunicorn's are heard.
    logging.basicConfig(handlers=[logging.NullHandler()], force=True)
    for name in ("flightlog", "gunicorn.error"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [_Handler()], False
        logger.setLevel(logging.WARNING)
