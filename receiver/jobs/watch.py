"""Looks for the faults that no run reports. Each is an incident for as long as its cause lasts."""

from collections.abc import Iterator
from datetime import timedelta

from receiver.store import watches
from receiver.store.database import Database, Session
from receiver.store.watches import Fault
from receiver.wording import dollars, plural

REFUSALS_LAST = timedelta(hours=25)  # a daily workflow that is always refused stays one incident
SYNC_GRACE = timedelta(minutes=1)  # a restart of n8n is no incident


def watch(db: Database) -> None:
    with db.transaction() as session:
        if not watches.take_turn(session):
            return
        faults = [fault for look in (_refused, _sync, _budget, _silence) for fault in look(session)]
        for fault in faults:
            watches.report(session, fault)
        watches.resolve_all_but(session, faults)


def _refused(session: Session) -> Iterator[Fault]:
    # Not even the reason is told, since it may quote the body.
    for row in watches.refusals(session, REFUSALS_LAST):
        message = (
            f"Posts are being refused, so their runs are not in the log. The last was at "
            f"{row['latest']:%H:%M on %d %b}. The view rejected_payloads has each one's reason and fix."
        )
        yield Fault(row["project_id"], "payloads_refused", message, row["latest"])


def _sync(session: Session) -> Iterator[Fault]:
    for row in watches.failing_syncs(session, SYNC_GRACE):
        message = f"Sync has been failing since {row['failing_since']:%H:%M on %d %b}. {row['problem'] or ''}"
        yield Fault(row["project_id"], "sync_failing", message.strip(), row["failing_since"])


def _budget(session: Session) -> Iterator[Fault]:
    for row in watches.passed_budgets(session):
        message = (
            f"{row['workflow'] or 'This project'} has cost {dollars(row['spent'])} in {row['month']:%B %Y}, "
            f"which is over its budget of {dollars(row['budget'])}."
        )
        if row["incomplete_runs"]:
            message += f" The cost of {plural(row['incomplete_runs'], 'run')} is not fully known."
        subject = f"{row['month']} {row['budget'].normalize()}"
        yield Fault(row["project_id"], "budget_passed", message, None, row["workflow"], subject)


def _silence(session: Session) -> Iterator[Fault]:
    for row in watches.silences(session):
        message = (
            f"{row['workflow'] or 'This project'} has sent no run for more than {row['duration']}. "
            "Check that n8n is running, the workflow is active, and its key still works."
        )
        yield Fault(row["project_id"], "workflow_silent", message, row["since"], row["workflow"])
