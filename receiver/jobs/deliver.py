"""Sends what channels are owed, each channel in a thread of its own so that a stuck one delays no other."""

import logging
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from threading import Thread
from uuid import UUID, uuid4

import msgspec

from receiver import channels, settings
from receiver.channels import alert, digest
from receiver.channels.failure import Failure
from receiver.channels.message import Channel, Envelope, Message, Subject
from receiver.store import alerts, digests, ledger
from receiver.store import settings as stored
from receiver.store.database import UNAVAILABLE, Database, Row, Session

log = logging.getLogger("flightlog.jobs")
_sending: dict[int, Thread] = {}


def deliver(db: Database) -> None:
    for channel_id in alerts.due(db):
        start_sending(db, channel_id)


def start_sending(db: Database, channel_id: int) -> None:
    if channel_id not in _sending or not _sending[channel_id].is_alive():
        thread = Thread(target=_send_or_log, args=(db, channel_id), daemon=True)
        thread.start()
        _sending[channel_id] = thread


def finish_sending(seconds: float) -> None:
    """Wait for the sends under way. One that is cut off before it is recorded will be repeated."""
    deadline = time.monotonic() + seconds
    for thread in list(_sending.values()):
        thread.join(max(0, deadline - time.monotonic()))


def send_test(db: Database, channel: Channel) -> Failure | None:
    """Send a greeting now. If it arrives, a broken channel is mended and gets what it is owed."""
    with db.transaction() as session:
        message = alert.greeting(envelope(session, uuid4(), "test", channel.project, datetime.now(UTC)))
        attempt = alerts.begin(session, channel.id, message.envelope.id, "test", [])
    return _attempt(db, channel, message, attempt)


def envelope(session: Session, message_id: UUID, subject: Subject, project: str, at: datetime) -> Envelope:
    return Envelope(message_id, subject, project, at, stored.get(session, "url") or settings.load().url)


def compose_digest(session: Session, envelope: Envelope, figures: Row) -> Message:
    kinds, finding_ids = digests.open_incidents(session, envelope.project)
    listed, head = _incidents(session, finding_ids), ledger.head(session).hash.hex()
    return digest.compose(envelope, msgspec.convert(figures, digest.Figures), kinds, listed, head)


def _send_or_log(db: Database, channel_id: int) -> None:
    try:
        _send_next(db, channel_id)
    except UNAVAILABLE:
        log.warning("deliver is waiting for Postgres")
    except Exception:
        log.exception("deliver failed")
        time.sleep(5)


def _send_next(db: Database, channel_id: int) -> None:
    with db.transaction() as session:
        if not (address := alerts.claim(session, channel_id)):
            return
        if not (owed := alerts.next_message(session, channel_id)):
            return
        channel = Channel(**address)
        message, incident_ids = _compose(session, channel, owed)
        subject, until = message.envelope.subject, alerts.lease(session, channel_id)
        attempt = alerts.begin(session, channel_id, message.envelope.id, subject, incident_ids, until)
    if failure := _attempt(db, channel, message, attempt):
        log.warning("channel %d: %s", channel_id, failure.problem)


def _compose(session: Session, channel: Channel, owed: Sequence[Row]) -> tuple[Message, list[int]]:
    first, ids = owed[0], [row["incident_id"] for row in owed if row["incident_id"]]
    subject: Subject = "digest" if first["digest"] else "incidents"
    cover = envelope(session, first["message_id"], subject, channel.project, first["owed_at"])
    if not first["refused"]:
        try:
            with session.connection.transaction():
                if first["digest"]:
                    return compose_digest(session, cover, first["digest"]), ids
                return alert.compose(cover, _incidents(session, [row["finding_id"] for row in owed])), ids
        except UNAVAILABLE:
            raise
        except Exception:  # or one message that we cannot put into words would hold up all that follow
            log.exception("a message could not be composed")
    return alert.bare(cover, ids), ids


def _incidents(session: Session, finding_ids: list[int]) -> list[alert.Incident]:
    return msgspec.convert(alerts.incidents(session, finding_ids), list[alert.Incident])


def _attempt(db: Database, channel: Channel, message: Message, attempt: alerts.Attempt) -> Failure | None:
    failure = channels.send(channel, message)
    give_up = time.monotonic() + alerts.LEASE
    while True:  # to outlast a restart of Postgres, after which an unrecorded message would go again
        try:
            with db.transaction() as session:
                if failure:
                    alerts.record_failed(
                        session, attempt, failure.problem, failure.nature, failure.retry_after
                    )
                else:
                    alerts.record_sent(session, attempt)
            return failure
        except UNAVAILABLE:
            if time.monotonic() > give_up:
                raise
            time.sleep(0.25)
