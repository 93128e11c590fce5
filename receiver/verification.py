"""Holds the log against its ledger."""

from collections.abc import Iterator
from dataclasses import dataclass

from receiver.store import ledger
from receiver.store.database import Session


@dataclass
class Verification:
    """The counts and the head are whole once `faults` has been read to its end."""

    runs: int = 0
    erased: int = 0
    head: bytes = ledger.GENESIS

    def faults(self, session: Session, old_head: bytes | None = None) -> Iterator[str]:
        recorded = ledger.head(session)  # read first: the chain may grow while we walk it
        sought = {recorded.hash, old_head or recorded.hash} - {ledger.GENESIS}
        last = 0
        for entry in ledger.entries(session):
            position, run_id, version, facts, content, digest, fault = entry.values()
            if position != last + 1:
                yield f"The ledger lacks its entries {last + 1} to {position - 1}."
            elif digest != ledger.link(self.head, position, run_id, version, facts, content):
                yield f"The ledger was changed at entry {position}, which is for run {run_id}."
            if fault:
                yield f"Run {run_id} was {fault}." if version else f"The erasure of run {run_id} was {fault}."
            last, self.head = position, digest
            sought.discard(digest)
            self.runs += version == 1
            self.erased += version == 0
        if recorded.hash in sought or last < recorded.position:
            yield f"The ledger should reach entry {recorded.position}: its end was removed or changed."
        if old_head in sought:
            yield "The head that you gave is not in the ledger: it was rewritten or shortened since."
        for run_id in ledger.unaccounted(session):
            yield f"Run {run_id} is not as the ledger has it: a part was added, or removed before it was sealed."
