"""The first page: runs, cost and failing tools over the last days."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from receiver.store import incidents, overview, settings
from receiver.store.database import Row
from receiver.store.filters import read_choice
from receiver.web import access
from receiver.web.pages import frame

PERIODS = ("7", "30", "90", "365")

blueprint = Blueprint("overview", __name__)


@dataclass(slots=True)
class Total:
    statuses: Counter[str] = field(default_factory=Counter)
    runs: int = 0
    cost: Decimal | None = None
    incomplete: int = 0


@blueprint.get("/")
def show() -> ResponseReturnValue:
    period = read_choice("days", request.args.get("days"), PERIODS) or "30"
    with access.transaction() as session:
        heard = overview.with_runs(session, frame.in_view(session))
        if not heard:
            return redirect(frame.link("setup.show"), 303)
        projects = overview.without_demo(heard)
        today = datetime.now(settings.timezone(session)).date()
        first = today - timedelta(int(period) - 1)
        sums = overview.sums(session, projects, first, today)
        open_incidents = incidents.count_open(session, projects, frame.MOST_COUNTED)
    by_day: dict[date, list[Row]] = {first + timedelta(n): [] for n in range(int(period))}
    for row in sums["statuses"]:
        by_day[row["day"]].append(row)
    days = {day: _total(rows) for day, rows in by_day.items()}
    return render_template(
        "overview.html",
        **sums,
        period=period,
        periods=PERIODS,
        first=first,
        days=days,
        total=_total(sums["statuses"]),
        most_runs=_axis_top(max(2, *(day.runs for day in days.values()))),
        most_cost=_axis_top(max(day.cost or 0 for day in days.values())),
        open_incidents=frame.count_label(open_incidents),
        counted=projects,
        demo_left_out=projects != heard,
    )


def _total(rows: Iterable[Row]) -> Total:
    total = Total()
    for row in rows:
        total.statuses[row["status"]] += row["count"]
        total.runs += row["count"]
        total.incomplete += row["incomplete"]
        if row["cost"] is not None:
            total.cost = (total.cost or 0) + row["cost"]
    return total


def _axis_top(most: Decimal | int) -> Decimal:
    """A round number, with a round half, that is at least `most`."""
    unit = Decimal(10) ** Decimal(most or 1).adjusted()
    return next(unit * step for step in (1, 2, 4, 6, 8, 10) if unit * step >= most)
