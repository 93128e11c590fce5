"""Finds the executions that sync has yet to read. With nothing new, that takes three requests at most."""

from receiver.intake.execution.shapes import Summary
from receiver.jobs.n8n_api import Api, Rejected
from receiver.store import n8n
from receiver.store.database import Database
from receiver.store.n8n import Lease, Unread

_GAPS_TRIED = 50


def note_unread(db: Database, lease: Lease, api: Api) -> None:
    with db.transaction() as session:
        unended = n8n.unended(session, lease)
    newest, floor = api.newest(), lease.newest_id or 0
    if newest and _counts_anew(lease, newest):
        lease.newest_id, floor = None, 0
    if newest and newest.id > floor:
        unread = _new(lease, api, floor, newest.id)
        with db.transaction() as session:
            n8n.add_unread(session, lease, unread, newest.id, newest.started_at)
    elif lease.newest_id is None:
        with db.transaction() as session:
            n8n.add_unread(session, lease, [], 0, None)
    for status in ("running", "waiting"):
        if unended:
            unended -= _with_status(api, status) or set()
    if unended:
        with db.transaction() as session:
            n8n.set_ended(session, lease, list(unended), True)


def _counts_anew(lease: Lease, newest: Summary) -> bool:
    """After n8n's database was emptied or restored, new executions have old ids."""
    before, now = lease.newest_started_at, newest.started_at
    return bool(before and now and now > before and newest.id < (lease.newest_id or 0))


def _new(lease: Lease, api: Api, floor: int, top: int) -> list[Unread]:
    found: dict[int, Unread] = {}

    def look() -> None:
        for page, each in api.listed():
            if each.id <= floor:
                return
            if each.id <= top:
                past = lease.newest_id is None and each.ended and _before(each, lease)
                found[each.id] = Unread(each.id, each.ended, not past, page)

    look()
    if len(found) < top - floor:
        # A missing id is running, or was not saved. One that ends between these two lists is in neither
        # of them, so look once more.
        running = _with_status(api, "running")
        if running is None:
            running = set(range(max(floor, top - _GAPS_TRIED) + 1, top))
        found |= {each: Unread(each, False, True) for each in running - found.keys() if floor < each <= top}
        look()
    return list(found.values())


def _before(execution: Summary, lease: Lease) -> bool:
    return execution.stopped_at is None or execution.stopped_at.timestamp() < lease.connected_at.timestamp()


def _with_status(api: Api, status: str) -> set[int] | None:
    """None if this n8n is too old to list them."""
    try:
        return {each.id for _, each in api.listed(status) if not each.ended}
    except Rejected as error:
        if error.status != 400:
            raise
        return None
