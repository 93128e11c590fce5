"""Find the time zones that a text names."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

# People write EST in summer too, so each of these stands for a place.
COMMON_NAMES = {
    "America/New_York": "ET EST EDT Eastern",
    "America/Chicago": "CT CST CDT Central",
    "America/Denver": "MT MST MDT Mountain",
    "America/Los_Angeles": "PT PST PDT Pacific",
    "America/Sao_Paulo": "BRT Brasília",
    "Europe/London": "BST UK",
    "Europe/Berlin": "CET CEST MEZ MESZ",
    "Europe/Athens": "EET EEST",
    "Europe/Moscow": "MSK",
    "Asia/Dubai": "GST",
    "Asia/Kolkata": "IST India",
    "Asia/Singapore": "SGT HKT Beijing China",
    "Asia/Tokyo": "JST KST Japan",
    "Australia/Sydney": "AEST AEDT AET",
    "Pacific/Auckland": "NZST NZDT NZT",
}
NAME = re.compile(
    r"(UTC|GMT)(?: ?([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?)?|[A-Z][^\W\d_]+(?:(?=[ _]([A-Z]\w+)))?"
)


@cache
def _places() -> dict[str, str]:
    cities = {key.rpartition("/")[2]: key for key in sorted(available_timezones()) if "/" in key}
    return cities | {name: key for key, names in COMMON_NAMES.items() for name in names.split()}


def zones_in(text: str) -> list[tzinfo]:
    zones: list[tzinfo] = []
    for name in NAME.finditer(text):
        if name[2]:
            offset = timedelta(hours=int(name[3]), minutes=int(name[4] or 0))
            zones.append(timezone(offset if name[2] == "+" else -offset))
        elif name[1]:
            zones.append(UTC)
        elif key := _places().get(f"{name[0]}_{name[5]}") or _places().get(name[0]):
            zones.append(ZoneInfo(key))
    return list(dict.fromkeys(zones))
