"""The FLIGHTLOG_ environment variables."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from zoneinfo import available_timezones

import platformdirs

from receiver.run import Problem

_PACKAGE = Path(__file__).parent
# Holds sql/ and n8n_workflows/: the package itself in a wheel, the project's root in a checkout.
BUNDLED = _PACKAGE if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent


@dataclass(frozen=True)
class Settings:
    database_url: str | None
    home: Path
    bind: str
    url: str
    workflow_url: str
    api_key: str | None
    admin_key: str | None
    timezone: str | None


def load() -> Settings:
    host, port = _bind()
    # Node may resolve localhost to ::1, where nothing listens.
    local = "127.0.0.1" if host in ("0.0.0.0", "[::]", "localhost") else host
    url = _address("URL") or f"http://{local}:{port}"
    return Settings(
        database_url=_variable("DATABASE_URL"),
        home=Path(_variable("HOME") or platformdirs.user_data_dir("flightlog")).expanduser().resolve(),
        bind=f"{host}:{port}",
        url=url,
        workflow_url=_address("WORKFLOW_URL") or url,
        api_key=_variable("API_KEY"),
        admin_key=_variable("ADMIN_KEY"),
        timezone=_timezone(),
    )


def _variable(name: str) -> str | None:
    return os.environ.get(f"FLIGHTLOG_{name}", "").strip() or None


def _bind() -> tuple[str, str]:
    bind = _variable("BIND") or "127.0.0.1:8480"
    host, _, port = bind.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 65536):
        raise Problem(f"FLIGHTLOG_BIND is {bind!r}. Give a host and a port, such as 0.0.0.0:8480.")
    return host, port


def _address(name: str) -> str | None:
    url = _variable(name)
    if url and urlsplit(url).scheme not in ("http", "https"):
        raise Problem(f"FLIGHTLOG_{name} is {url!r}. Give a whole address, such as https://log.example.com.")
    return url and url.rstrip("/")


def _timezone() -> str | None:
    name = _variable("TIMEZONE")
    if name is None:
        return None
    for known in available_timezones():
        if known.lower() == name.lower().replace(" ", "_"):
            return known
    raise Problem(f"FLIGHTLOG_TIMEZONE is {name!r}. Give a name such as Europe/Berlin or America/New_York.")
